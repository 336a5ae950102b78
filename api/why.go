package api

import (
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/runs/run"
)

// Bounds on the walk behind a Why. A step is about one link.
const (
	DefaultSteps = 50_000
	MaxSteps     = 500_000
)

// WhyQuery asks for one page of a Why. The zero value is the first, with the defaults.
type WhyQuery struct {
	MaxSteps int
	Limit    int
	After    string
}

// Why is a page of the runs, refs and pins that reach an object.
type Why struct {
	ID      codec.ID `json:"id"`
	Stored  bool     `json:"stored"`
	Reasons []Reason `json:"reasons"`
	// Cut says, on the last page, that the steps ran out, so there may be more reasons.
	Cut  bool   `json:"cut"`
	Next string `json:"next,omitzero"`
}

// Reason is one root that reaches an object.
type Reason struct {
	// Kind is read, wrote, ended or linked for a run, ref or ref_log for a ref, or pin.
	Kind    string     `json:"kind"`
	Ref     string     `json:"ref,omitzero"`
	Context string     `json:"context,omitzero"`
	Run     string     `json:"run,omitzero"`
	Status  run.Status `json:"status,omitzero"`
	// Root is what is pinned or named, or the run's input, output or outcome.
	Root codec.ID `json:"root"`
	// Path leads from Tree, the highest state on the way, to the object.
	Tree    *codec.ID `json:"tree,omitzero"`
	Path    string    `json:"path,omitzero"`
	PathCut bool      `json:"path_cut,omitzero"` // Path is only the start
	// Stream is stdout or stderr if Root is evidence of a command that printed the object.
	Stream string `json:"stream,omitzero"`
}
