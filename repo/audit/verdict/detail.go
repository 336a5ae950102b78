package verdict

import (
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/picture"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/runs/run"
)

// The bounds of a Detail, whatever the number of runs.
const (
	MaxBuckets   = 120
	MaxRuns      = 200
	MaxAncestors = 8
	MaxNodes     = 24 // of each run's graph
)

// Detail is what a page shows of the runs.
type Detail struct {
	// Timeline counts all runs, by the time they ended or else began. Its
	// buckets are of equal length and in order, with no gaps.
	Timeline []Bucket `json:"timeline"`
	// Runs has those with findings first, and then the latest.
	Runs []Run `json:"runs"`
}

// Bucket counts the runs from Start up to but not including End.
type Bucket struct {
	Start run.Time `json:"start"`
	End   run.Time `json:"end"`
	// By status.
	Completed int64 `json:"completed"`
	Failed    int64 `json:"failed"`
	Cancelled int64 `json:"cancelled"`
	Running   int64 `json:"running"`
	// How many of those have these standings.
	Unsigned int64 `json:"unsigned"`
	Faulty   int64 `json:"faulty"`
}

// Run is one run as its record has it, which is proved only if Standing says so.
type Run struct {
	run.Key    `json:",embed"`
	Standing   Standing    `json:"standing"`
	Codes      []Code      `json:"codes,omitempty"` // of its findings
	Status     run.Status  `json:"status"`
	StartedAt  run.Time    `json:"started_at,omitzero"`
	FinishedAt run.Time    `json:"finished_at,omitzero"`
	Outcome    *codec.ID   `json:"outcome,omitzero"`
	Inputs     int         `json:"inputs"`
	Outputs    int         `json:"outputs"`
	Receipt    *Place      `json:"receipt,omitzero"`
	Joules     string      `json:"joules,omitzero"`
	Grade      oer.Grade   `json:"grade,omitzero"` // with Joules
	Tokens     int64       `json:"tokens"`         // input and output
	Lineage    run.Lineage `json:"lineage,omitzero"`
	// Ancestors names its parent, that run's parent and so on, as far as the audit saw them.
	Ancestors []string `json:"ancestors,omitempty"`
	// Graph is the objects nearest to its outcome, breadth first from the outcome.
	Graph []*picture.Node `json:"graph,omitempty"`
}
