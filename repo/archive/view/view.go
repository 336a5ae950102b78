// Package view says what an audit, an export and an import read: a selection
// of a repository, or an archive of one. It has the types alone.
package view

import (
	"context"
	"fmt"
	"io"
	"iter"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/run"
)

// View is read-only, does not change, and is safe for concurrent use. Nothing
// that it gives has been verified, but for each object against its ID.
type View interface {
	// Manifest is what the view claims to hold. Callers must not change it.
	Manifest() *Manifest
	// GetObjects is a graph.Getter.
	GetObjects(ctx context.Context, ids []codec.ID, visit func(i int, envelope []byte, err error) error) error
	// Runs yields the ended runs in the order of their events, and then the
	// running ones. It goes on after an *UnreadableRun, and ends at any other error.
	Runs(ctx context.Context) iter.Seq2[Run, error]
	// OpenChain streams the OER document of one of the manifest's chains. It is
	// fault.NotFound if an archive has lost it.
	OpenChain(ctx context.Context, chain Chain) (io.ReadCloser, error)
	// Flaws says where an archive's entries disagree with its end.json or its
	// manifest. A repository has none.
	Flaws() []string
}

// Run is a run, and where its receipt is said to be. As JSON it is one flat object.
type Run struct {
	Run *run.Run `json:",embed"`
	// Chain and ReceiptNumber, which counts from 1, are empty with no receipt.
	Chain         string `json:"receipt_chain,omitzero"`
	ReceiptNumber uint64 `json:"receipt_number,omitzero"`
	// Event is 0 while the run runs. Of archives, only a backup has it.
	Event uint64 `json:"event,omitzero"`
}

// Links returns the objects that a run names: its outcome, inputs and outputs.
func (r Run) Links() []codec.ID {
	links := make([]codec.ID, 0, 1+len(r.Run.Inputs)+len(r.Run.Outputs))
	if r.Run.Outcome != nil {
		links = append(links, *r.Run.Outcome)
	}
	return append(append(links, r.Run.Inputs...), r.Run.Outputs...)
}

// UnreadableRun is a line of an archive that is no run. It is fault.Invalid.
type UnreadableRun struct {
	File  string
	Line  int // from 1
	Cause error
}

func (e *UnreadableRun) Error() string {
	return fmt.Sprintf("line %d of %s is not a run: %v", e.Line, e.File, e.Cause)
}

func (e *UnreadableRun) Unwrap() error { return fault.Invalid }
