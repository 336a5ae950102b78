package archive

import (
	"bufio"
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/receipts"
	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/runs"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store"
)

// Repository is the view of a selection of a repository, as it was at one
// moment. It holds no snapshot and needs no closing: it notes how far the logs
// went and copies the running runs, and nothing below those marks ever changes.
type Repository struct {
	keepers
	options  Options
	manifest view.Manifest

	// The selected ended runs have events above afterEvent, up to lastEvent.
	afterEvent, lastEvent uint64
	running               []view.Run
	ranges                map[string]receipts.Stretch
	unpinned              []codec.ID // of a backup
	matched               bool
}

var _ view.View = (*Repository)(nil)

// keepers reads a store. They have no keys, since a view signs nothing.
type keepers struct {
	store    store.Repository
	receipts *receipts.Keeper
	runs     *runs.Keeper
}

func keepersOf(source store.Repository) keepers {
	chains := receipts.NewKeeper(source, nil)
	return keepers{source, chains, runs.NewKeeper(source, chains)}
}

// Manifest implements view.View.
func (v *Repository) Manifest() *view.Manifest { return &v.manifest }

// Flaws implements view.View.
func (v *Repository) Flaws() []string { return nil }

// Matched is false if the selection has a filter that no run or chain passes.
func (v *Repository) Matched() bool { return v.matched }

// GetObjects implements view.View. It gives any stored object, selected or not.
func (v *Repository) GetObjects(ctx context.Context, ids []codec.ID, visit func(i int, envelope []byte, err error) error) error {
	return v.store.GetObjects(ctx, ids, visit)
}

// Runs implements view.View.
func (v *Repository) Runs(ctx context.Context) iter.Seq2[view.Run, error] {
	return func(yield func(view.Run, error) bool) {
		for r, err := range v.candidates(ctx) {
			if err != nil {
				yield(r, err)
				return
			}
			if v.has(r) && !yield(r, nil) {
				return
			}
		}
		for _, r := range v.running {
			if !yield(r, nil) {
				return
			}
		}
	}
}

// has reports whether an ended run is in the view.
func (v *Repository) has(r view.Run) bool {
	return v.manifest.Selection.Covers(r) && !v.options.leavesOut(r)
}

// candidates yields every selected ended run, and perhaps others.
func (v *Repository) candidates(ctx context.Context) iter.Seq2[view.Run, error] {
	s := v.manifest.Selection
	return v.ended(ctx, v.afterEvent, v.lastEvent, run.Key{Context: s.Context, Run: s.Run})
}

var errEnough = errors.New("no more runs are wanted")

// ended yields the runs whose events are above after, up to through.
func (k keepers) ended(ctx context.Context, after, through uint64, filter run.Key) iter.Seq2[view.Run, error] {
	return func(yield func(view.Run, error) bool) {
		feed, err := k.runs.Feed(after, filter)
		if err == nil && after < through {
			err = feed.CatchUp(ctx, func(stored runs.Stored) error {
				if stored.Event > through || !yield(runOf(stored), nil) || stored.Event == through {
					return errEnough
				}
				return nil
			})
		}
		if err != nil && !errors.Is(err, errEnough) {
			yield(view.Run{}, err)
		}
	}
}

func runOf(stored runs.Stored) view.Run {
	return view.Run{Run: stored.Run, Chain: string(stored.Chain), ReceiptNumber: stored.ReceiptNumber, Event: stored.Event}
}

// OpenChain implements view.View.
func (v *Repository) OpenChain(ctx context.Context, chain view.Chain) (io.ReadCloser, error) {
	document, pipe := io.Pipe()
	go func() {
		out := bufio.NewWriterSize(pipe, 64<<10)
		err := v.writeChain(ctx, chain, out)
		if err == nil {
			err = out.Flush()
		}
		_ = pipe.CloseWithError(err) // never fails
	}()
	return document, nil
}

func (v *Repository) writeChain(ctx context.Context, chain view.Chain, out io.Writer) error {
	stretch, found := v.ranges[chain.Name]
	if !found {
		return fault.Errorf(fault.NotFound, "the chain %q is not selected", chain.Name)
	}
	return v.receipts.ExportStretch(ctx, stretch, out)
}

// Objects finds all that the roots and the runs reach, in the archive's order.
// A lost object is fault.Corrupt.
func (v *Repository) Objects(ctx context.Context) (*graph.Order, error) {
	roots := slices.Clone(v.manifest.Roots)
	for r, err := range v.Runs(ctx) {
		switch {
		case err != nil:
			return nil, err
		case r.Run.Outcome != nil: // which links to the rest
			roots = append(roots, *r.Run.Outcome)
		default:
			roots = append(roots, r.Links()...)
		}
	}
	order, err := graph.ChildrenFirst(ctx, v, append(roots, v.unpinned...), v.leaves)
	if fault.CodeOf(err) == fault.NotFound {
		err = fault.Errorf(fault.Corrupt, "%s, although a run, a ref or a pin names it", err.Error())
	}
	return order, err
}

// leaves is a graph.Leaves, so that content is read only once.
func (v *Repository) leaves(ctx context.Context, ids []codec.ID) ([]int, error) {
	infos, err := store.Stat(ctx, v.store, ids)
	sizes := make([]int, len(ids))
	for i, info := range infos {
		if info.Stored && info.Links == 0 {
			sizes[i] = info.Size
		}
	}
	return sizes, err
}
