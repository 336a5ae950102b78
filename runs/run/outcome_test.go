package run_test

import (
	"bytes"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/runs/run"
)

// fullHeader has every member that a header can store, but for its start.
var fullHeader = strings.ReplaceAll(`{
	"lineage": {"parent": "p/1", "root": "é <&> \"\\ \u2028 \u001b\n😀", "supersedes": "r0", "pass_index": 2},
	"inputs": ["HEX"],
	"command": {"argv": ["sh", "-c", ""], "outputs": ["out/a b"]},
	"identity": {"version": "sha256-waza-c14n-v1", "canonical_digest": "HEX", "run": "run-HEX", "shard": "shard-HEX",
		"task": "task-HEX", "trial": "trial-HEX", "attempt": "attempt-HEX"},
	"profile": {"name": "invoices", "version": "3"},
	"source_revisions": [{"source_key": "z", "source_revision": "1"}, {"source_key": "a", "source_revision": "2"}],
	"fingerprints": {"prompt_template": "pt", "schema": "sc", "metamodel": "mm"},
	"runtime": {"extractor": "ex", "extractor_version": "1", "host_application": "ha", "runtime": "go", "runtime_version": "2"},
	"requested_model": {"model_role": "best", "requested_model": "m", "temperature": 0.70, "top_p": 1.0, "top_k": 40, "max_tokens": 100,
		"presence_penalty": -1e-7, "frequency_penalty": 0, "thinking_fingerprint": "tf", "selection_fingerprint": "sf", "timeout_ms": 5000},
	"refs": {"actor": "a", "request": "r", "session": "s", "personalization": "p", "deployment": "d", "experiment": "e", "cohort": "c:~._-"},
	"replay_fidelity": "METADATA",
	"counts": {"sources_read": 1, "chunks_processed": 2, "propositions_extracted": 3, "propositions_persisted": 4,
		"propositions_rejected": 5, "entities_resolved": 6},
	"failures": [{"code": "RATE_LIMITED", "at": "2027-01-02T03:04:06.5Z", "stage": "MODEL_CALL", "provider_status": 429,
		"measure": {"quantity": "RETRY_AFTER_SECONDS", "value": 0}}]
}`, "HEX", digitsA)

// Outcomes are signed and kept for ever, so a change to these bytes is a change of format.
func TestOutcomeIsPinned(t *testing.T) {
	r := must(record(must(save(nil, fullHeader)), 0, 1, `{"outcome": "SUCCEEDED", "configured_service": "svc",
		"started_at": "2027-01-02T03:04:05Z", "finished_at": "2027-01-02T03:04:06Z",
		"usage": {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15, "cached_input_tokens": 0, "reasoning_tokens": 1},
		"provider_response": {"response_model": "m1", "response_id": "id", "finish_reason": "stop", "system_fingerprint": "fp"}}`))
	got := must(finish(r, `{"status":"COMPLETED","finished_at":"2027-01-02T05:00:00.25+01:00","outputs":[`+idB+`]}`, now))
	if want := must(os.ReadFile("testdata/outcome.cbor")); !bytes.Equal(got.Outcome.Bytes, want) {
		t.Fatalf("the outcome is now\n%q\nand was\n%q", got.Outcome.Bytes, want)
	}
	if got.Result != run.Applied || *got.Run.Outcome != got.Outcome.ID || len(got.Outcome.Links) != 2 {
		t.Errorf("got %s, naming %s, with the links %v", got.Result, got.Run.Outcome, got.Outcome.Links)
	}

	var read run.Run
	if err := json.Unmarshal(must(codec.DecodeOutcome(got.Outcome.Bytes)).RunJSON, &read); err != nil {
		t.Fatal(err)
	}
	if read.Outcome = got.Run.Outcome; !reflect.DeepEqual(&read, got.Run) {
		t.Errorf("run_json reads back as %+v", read)
	}
	if read.Receipt = []byte(`{}`); must(read.OutcomeObject()).ID != got.Outcome.ID {
		t.Error("the outcome depends on the run's outcome or receipt")
	}
}

func TestFieldsAreDeclaredInJSONOrder(t *testing.T) {
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		switch {
		case typ.Kind() == reflect.Pointer || typ.Kind() == reflect.Slice:
			visit(typ.Elem())
		case typ.Kind() == reflect.Struct && typ != reflect.TypeFor[run.Time]():
			var names []string
			for field := range typ.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				names = append(names, name)
				visit(field.Type)
			}
			if !slices.IsSorted(names) || names[0] == "" {
				t.Errorf("%s has the members %q", typ, names)
			}
		}
	}
	visit(reflect.TypeFor[run.Run]())
}
