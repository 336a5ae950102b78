package audit

import (
	"context"
	"errors"
	"iter"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/repo/audit/verdict"
)

// record is what is kept of a run.
type record struct {
	receipt *receipt
	tokens  tokens
	running bool
	faulty  bool // it has a finding of its own, or reaches an object with one
}

func (r *record) standing() verdict.Standing {
	switch {
	case r.faulty || r.receipt != nil && !r.receipt.chain.OK:
		return verdict.Faulty
	case r.running:
		return verdict.Running
	case r.receipt == nil:
		return verdict.Unsigned
	}
	return verdict.Proved
}

// A batch ends at so many runs, or at so many items of their lists, which bounds its memory.
const (
	batchRuns  = 128
	batchItems = 4096
)

type batch struct {
	runs       []examined
	unreadable *view.UnreadableRun // the line after them
	done       chan struct{}
}

// checkRuns examines the runs on all cores, and records them in order.
func (a *auditor) checkRuns(ctx context.Context) error {
	ordered := make(chan *batch, 2*runtime.GOMAXPROCS(0))
	var reader errgroup.Group
	reader.Go(func() error {
		defer close(ordered)
		return readBatches(a.view.Runs(ctx), func(b *batch) {
			ordered <- b
			go func() {
				defer close(b.done)
				for i := range b.runs {
					a.examine(&b.runs[i])
				}
			}()
		})
	})
	for b := range ordered {
		<-b.done
		for i := range b.runs {
			a.record(&b.runs[i])
		}
		if b.unreadable != nil {
			a.findings.add(verdict.Finding{Code: verdict.RunInvalid, Detail: b.unreadable.Error()})
		}
	}
	return reader.Wait()
}

func readBatches(runs iter.Seq2[view.Run, error], send func(*batch)) error {
	var held []examined
	items := 0
	flush := func(unreadable *view.UnreadableRun) {
		send(&batch{runs: held, unreadable: unreadable, done: make(chan struct{})})
		held, items = nil, 0
	}
	for listed, err := range runs {
		if unreadable, ok := errors.AsType[*view.UnreadableRun](err); ok {
			flush(unreadable)
			continue
		}
		if err != nil {
			return err
		}
		r := listed.Run
		held, items = append(held, examined{Run: listed}), items+len(r.Invocations)+len(r.Inputs)+len(r.Outputs)
		if r.Command != nil {
			items += len(r.Command.Argv) + len(r.Command.Outputs)
		}
		if len(held) == batchRuns || items >= batchItems {
			flush(nil)
		}
	}
	flush(nil)
	return nil
}

func (a *auditor) record(e *examined) {
	if !a.Only.Covers(e.Run) {
		if e.receipt != nil && e.findings == nil { // an edit must not take a run out of the selection
			e.receipt.outside = true
		}
		return
	}
	if _, listed := a.byKey[e.key]; listed {
		e.fail(verdict.RunDuplicate, "it is listed more than once")
	} else {
		a.byKey[e.key] = len(a.records)
	}
	for _, finding := range e.findings {
		a.findings.add(finding)
	}
	if e.receipt != nil {
		e.receipt.claimed = true
	}
	r := e.Run.Run
	a.records = append(a.records, record{receipt: e.receipt, tokens: tokensOf(r), running: !r.Ended(), faulty: e.findings != nil})
	a.span.include(timeOf(r))
	if r.Outcome != nil && e.findings == nil {
		a.roots = append(a.roots, *r.Outcome) // which links to the rest
	} else {
		a.roots = append(a.roots, e.Links()...)
	}
}
