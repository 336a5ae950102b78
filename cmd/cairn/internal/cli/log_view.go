package cli

import (
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/graph/history"
)

// logView is a line of `log --json`.
type logView struct {
	ID        codec.ID          `json:"id"`
	Type      string            `json:"type"`
	Parents   []codec.ID        `json:"parents"`
	Goal      string            `json:"goal"`
	Author    string            `json:"author"`
	CreatedAt time.Time         `json:"created_at"`
	Intent    codec.ID          `json:"intent,omitzero"`
	Before    codec.ID          `json:"before,omitzero"`
	After     codec.ID          `json:"after,omitzero"`
	Effects   []difference      `json:"effects,omitzero"`
	Evidence  []logEvidenceView `json:"evidence"`
}

type logEvidenceView struct {
	ID       codec.ID     `json:"id"`
	At       time.Time    `json:"at"`
	Result   codec.Result `json:"result,omitzero"`
	Claim    string       `json:"claim,omitzero"`
	Reporter string       `json:"reporter,omitzero"`
	Argv     []string     `json:"argv,omitzero"`
	ExitCode *uint64      `json:"exit_code,omitzero"`
	TimedOut bool         `json:"timed_out,omitzero"`
}

func viewLogEntry(entry history.Entry, evidence []history.Evidence) logView {
	view := logView{
		ID: entry.ID, Type: codec.TypeIntent, Parents: entry.Parents(),
		Goal: entry.Intent.Goal, Author: entry.Intent.Author, CreatedAt: entry.Intent.CreatedAt,
	}
	if operation := entry.Operation; operation != nil {
		view.Type, view.Intent = codec.TypeOperation, operation.Intent
		view.Before, view.After = operation.Before, operation.After
		view.Effects = make([]difference, len(operation.Effects))
		for i, effect := range operation.Effects {
			view.Effects[i] = difference{graph.Change(effect), effect.Path, (*differenceSide)(effect.Before), (*differenceSide)(effect.After)}
		}
	}
	for _, next := range evidence {
		shown := logEvidenceView{ID: next.ID, At: next.At}
		if reported := next.Reported; reported != nil {
			shown.Result, shown.Claim, shown.Reporter = reported.Result, reported.Claim, reported.Reporter
		} else {
			shown.Argv, shown.ExitCode, shown.TimedOut = next.Executed.Argv, next.Executed.ExitCode, next.Executed.TimedOut
		}
		view.Evidence = append(view.Evidence, shown)
	}
	return view
}
