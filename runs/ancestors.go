package runs

import (
	"context"
	"encoding/base64"
	"errors"
	"iter"
	"math"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store"
)

// Ancestor is a run on the line of parents above another.
type Ancestor struct {
	Stored
	place linePlace
}

// linePlace is where a walk up a line stands.
//
// A run whose pass index is below all before it is no repeat, which settles a
// line that was recorded in order. Otherwise only a walk from the start can tell
// where a cycle closes. Each such walk goes lookAhead times as far as the listing
// has come, so that together they cost in step with its length, however it is paged.
type linePlace struct {
	depth      uint64 // how many ancestors have been listed
	sure       uint64 // how many a walk has found not to repeat
	lowestPass uint64
	next       string // the name of the first that has not been listed
}

const (
	lookAhead      = 4
	firstLookAhead = 16
)

// Cursor is the after of the ancestors that follow this one.
func (a Ancestor) Cursor() string {
	p := a.place
	return base64.RawURLEncoding.EncodeToString([]byte(store.Ordinal(p.depth) + store.Ordinal(p.sure) + store.Ordinal(p.lowestPass) + p.next))
}

func parseLinePlace(cursor string) (p linePlace, _ error) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	p.next = string(text)
	for _, number := range []*uint64{&p.depth, &p.sure, &p.lowestPass} {
		if err == nil {
			*number, p.next, err = store.CutOrdinal(p.next)
		}
	}
	if err != nil || p.depth > math.MaxUint32 {
		return p, fault.Errorf(fault.Invalid, "after: %.80q is not the next of a page of ancestors", cursor)
	}
	return p, nil
}

// Ancestors yields a run's parent, that run's parent, and so on, from the start
// or after a Cursor. It stops at one that is not stored or has come before, and
// yields none if there is no such run.
func (k *Keeper) Ancestors(ctx context.Context, key run.Key, after string) iter.Seq2[Ancestor, error] {
	return func(yield func(Ancestor, error) bool) {
		place, err := k.placeAfter(ctx, key, after)
		for err == nil && place.next != "" {
			var stored Stored
			if stored, err = k.Find(ctx, run.Key{Context: key.Context, Run: place.next}); err != nil {
				break
			}
			if pass := uint64(stored.Run.Lineage.Pass()); pass < place.lowestPass {
				place.lowestPass = pass
			} else if place.depth >= place.sure {
				place.sure, err = k.countAncestors(ctx, key, max(firstLookAhead, lookAhead*place.depth))
				if err != nil || place.depth >= place.sure {
					break
				}
			}
			place.depth, place.next = place.depth+1, stored.Run.Lineage.Parent
			if !yield(Ancestor{stored, place}, nil) {
				return
			}
		}
		if err != nil && !errors.Is(err, fault.NotFound) {
			yield(Ancestor{}, err)
		}
	}
}

func (k *Keeper) placeAfter(ctx context.Context, key run.Key, after string) (linePlace, error) {
	if err := key.Check(); err != nil {
		return linePlace{}, err
	}
	if after != "" {
		return parseLinePlace(after)
	}
	start, err := k.findBare(ctx, key)
	if start == nil {
		return linePlace{}, err
	}
	return linePlace{lowestPass: uint64(start.Lineage.Pass()), next: start.Lineage.Parent}, nil
}

// countAncestors stops counting at most.
func (k *Keeper) countAncestors(ctx context.Context, key run.Key, most uint64) (uint64, error) {
	seen := map[string]bool{} // the run itself too
	for key.Run != "" && !seen[key.Run] && uint64(len(seen)) <= most {
		found, err := k.findBare(ctx, key)
		if err != nil {
			return 0, err
		}
		if found == nil {
			break
		}
		seen[key.Run], key.Run = true, found.Lineage.Parent
	}
	return uint64(max(0, len(seen)-1)), nil
}

func (k *Keeper) findBare(ctx context.Context, key run.Key) (*run.Run, error) {
	return store.Read(ctx, k.repo, func(snapshot store.Snapshot) (*run.Run, error) {
		return readBare(snapshot, key)
	}, store.Needs{Records: []string{runKey(key)}})
}
