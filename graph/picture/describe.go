package picture

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/cairn/cairn/codec"
)

// describe sums an object up in a few words, and passes on its links by name.
func describe(object codec.Object, link func(name string, id codec.ID)) (string, error) {
	switch object.Type {
	case codec.TypeArtifact:
		return bytesText(uint64(codec.ArtifactContentSize(len(object.Bytes)))), nil
	case codec.TypeParts:
		list, err := codec.DecodeParts(object.Bytes)
		var size uint64
		for i, part := range list.Parts {
			size += part.Size
			link(fmt.Sprint("part ", i+1), part.ID)
		}
		return bytesText(size), err
	case codec.TypeState:
		state, err := codec.DecodeState(object.Bytes)
		for _, entry := range state.Entries {
			link(entry.Name, entry.ID)
		}
		return english.Plural(len(state.Entries), "entry", "entries"), err
	case codec.TypeOperation:
		// What the effects link to is drawn where it stands in the two states.
		operation, err := codec.DecodeOperation(object.Bytes)
		link("intent", operation.Intent)
		link("after", operation.After)
		link("before", operation.Before)
		for _, parent := range operation.Parents {
			link("parents", parent)
		}
		return english.Plural(len(operation.Effects), "effect", ""), err
	}
	if err := codec.FieldsLinking(object.Bytes, link); err != nil {
		return "", err
	}
	return summarize(object)
}

func summarize(object codec.Object) (string, error) {
	switch {
	case object.Type == codec.TypeIntent:
		intent, err := codec.DecodeIntent(object.Bytes)
		return intent.Goal, err
	case object.Type == codec.TypeEvidence && object.Version == 1:
		evidence, err := codec.DecodeReportedEvidence(object.Bytes)
		return string(evidence.Result) + ": " + evidence.Claim, err
	case object.Type == codec.TypeEvidence:
		evidence, err := codec.DecodeExecutedEvidence(object.Bytes)
		return "ran " + strings.Join(evidence.Argv, " "), err
	case object.Type == codec.TypeOutcome:
		outcome, err := codec.DecodeOutcome(object.Bytes)
		return outcome.Status + " " + outcome.Context + "/" + outcome.Run, err
	}
	return fmt.Sprint("version ", object.Version), nil
}

func bytesText(size uint64) string { return humanize.IBytes(size) }
