package codec

import (
	"bytes"
	"strings"
	"time"
)

// Cairn's own types.
const (
	TypeArtifact  = "cairn.artifact"
	TypeParts     = "cairn.parts"
	TypeState     = "cairn.state"
	TypeIntent    = "cairn.intent"
	TypeOperation = "cairn.operation"
	TypeEvidence  = "cairn.evidence"
	TypeOutcome   = "cairn.outcome"
)

// IsCairnType reports whether a type's name is in Cairn's own namespace.
func IsCairnType(name string) bool { return strings.HasPrefix(name, "cairn.") }

// TimeLayout is the one spelling of a time, in UTC, inside an object.
const TimeLayout = "2006-01-02T15:04:05.000000000Z"

var (
	aNumber  = &shape{form: formUint}
	aBool    = &shape{form: formBool}
	anyBytes = &shape{form: formBytes}
	anyText  = &shape{form: formText}
	aKind    = &shape{form: formKind}
	aTime    = textThat(isTime, "a time in UTC of the form 2027-01-02T03:04:05.000000000Z, in the years 1 to 9999")
	aName    = textThat(isName, `a name: one is not empty, "." or "..", and has no "/" or NUL`)
	aPath    = textThat(isPath, `a path: names joined by "/", none empty, "." or "..", and no NUL`)
	aLink    = linkTo(0)
	aSide    = orNull(record(has("id", aLink), has("kind", aKind)))
)

var (
	artifactSchema = newSchema(TypeArtifact, 1, has("content", anyBytes))

	partsSchema = newSchema(TypeParts, 1,
		has("parts", listOf(2, record(
			has("id", linkTo(wantArtifact)),
			has("size", &shape{form: formPartSize}),
		))))

	stateSchema = newSchema(TypeState, 1,
		has("entries", setOf(record(
			field{name: "name", shape: aName, orders: true},
			has("id", aLink),
			has("kind", aKind),
		))))

	intentSchema = newSchema(TypeIntent, 1,
		has("goal", anyText),
		has("author", anyText),
		has("created_at", aTime),
		has("parents", setOf(linkTo(wantIntent))))

	operationSchema = newSchema(TypeOperation, 1,
		has("intent", linkTo(wantIntent)),
		has("parents", setOf(linkTo(wantOperation))),
		has("before", linkTo(wantState)),
		has("after", linkTo(wantState)),
		has("effects", setOf(record(
			field{name: "path", shape: aPath, orders: true},
			has("after", aSide),
			field{name: "before", shape: aSide, differs: true},
		))))

	reportedSchema = newSchema(TypeEvidence, 1,
		has("subject", aLink),
		has("claim", anyText),
		has("result", oneOf(string(ResultPass), string(ResultFail), string(ResultUnknown))),
		has("reporter", anyText),
		has("created_at", aTime),
		has("attachments", setOf(aLink)))

	executedSchema = newSchema(TypeEvidence, 2,
		has("subject", aLink),
		has("argv", listOf(1, anyText)),
		has("started_at", aTime),
		has("duration_ms", aNumber),
		has("timeout_ms", aNumber),
		has("output_limit_bytes", aNumber),
		has("exit_code", orNull(aNumber)),
		has("timed_out", aBool),
		has("truncated", aBool),
		has("stdout", linkTo(wantContent)),
		has("stderr", linkTo(wantContent)))

	outcomeSchema = newSchema(TypeOutcome, 1,
		has("context", anyText),
		has("run", anyText),
		has("status", oneOf("COMPLETED", "FAILED", "CANCELLED")),
		has("fingerprint", anyText),
		has("finished_at", aTime),
		has("inputs", setOf(aLink)),
		has("outputs", setOf(aLink)),
		has("run_json", anyBytes))

	schemas = []*schema{
		artifactSchema, partsSchema, stateSchema, intentSchema,
		operationSchema, reportedSchema, executedSchema, outcomeSchema,
	}
)

// schema is one version of one of Cairn's own types.
type schema struct {
	name    string
	version uint64
	data    *shape
	tail    []byte // what follows the data in every such envelope
}

func newSchema(name string, version uint64, fields ...field) *schema {
	tail := appendText(appendText(appendText(nil, "type"), name), "version")
	return &schema{name: name, version: version, data: record(fields...), tail: appendHead(tail, majorUint, version)}
}

// hasOrderRules reports whether a type is one of AIP's own five.
func hasOrderRules(name string) bool {
	switch name {
	case "artifact", "state", "intent", "operation", "evidence":
		return true
	}
	return false
}

func isName(name []byte) bool {
	for _, b := range name {
		if b == '/' || b == 0 {
			return false
		}
	}
	return len(name) > 0 && string(name) != "." && string(name) != ".."
}

func isPath(path []byte) bool {
	for more := true; more; {
		var name []byte
		if name, path, more = bytes.Cut(path, []byte("/")); !isName(name) {
			return false
		}
	}
	return true
}

func isTime(text []byte) bool {
	if len(text) != len(TimeLayout) {
		return false
	}
	// Parse accepts other spellings too, such as a comma before the fraction.
	t, err := time.Parse(TimeLayout, string(text))
	var spelled [len(TimeLayout)]byte
	return err == nil && t.Year() >= 1 && bytes.Equal(t.AppendFormat(spelled[:0], TimeLayout), text)
}
