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
// Only a walk from the start can tell where a cycle closes. Each such walk goes
// lookAhead times as far as the listing has come, so that all of them together
// cost in step with its length, however it is paged.
type linePlace struct {
	depth uint64 // how many ancestors have been listed
	sure  uint64 // how many are known to be stored and not to repeat
	next  string // the name of the first that has not been listed
}

const (
	lookAhead      = 4
	firstLookAhead = 16
)

// Cursor is the after of the ancestors that follow this one.
func (a Ancestor) Cursor() string {
	return base64.RawURLEncoding.EncodeToString([]byte(store.Ordinal(a.place.depth) + store.Ordinal(a.place.sure) + a.place.next))
}

func parseLinePlace(cursor string) (p linePlace, _ error) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err == nil {
		p.depth, p.next, err = store.CutOrdinal(string(text))
	}
	if err == nil {
		p.sure, p.next, err = store.CutOrdinal(p.next)
	}
	if err != nil || p.depth > p.sure || p.sure > math.MaxUint32 {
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
			if place.depth == place.sure {
				place.sure, err = k.countAncestors(ctx, key, max(firstLookAhead, lookAhead*place.depth))
			}
			if err != nil || place.depth >= place.sure {
				break
			}
			var stored Stored
			if stored, err = k.Find(ctx, run.Key{Context: key.Context, Run: place.next}); err != nil {
				break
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

func (k *Keeper) placeAfter(ctx context.Context, key run.Key, after string) (place linePlace, err error) {
	if err := key.Check(); err != nil {
		return place, err
	}
	if after != "" {
		return parseLinePlace(after)
	}
	place.next, _, err = k.parentOf(ctx, key)
	return place, err
}

// countAncestors stops counting at most.
func (k *Keeper) countAncestors(ctx context.Context, key run.Key, most uint64) (uint64, error) {
	seen := map[string]bool{} // the run itself too
	for key.Run != "" && !seen[key.Run] && uint64(len(seen)) <= most {
		parent, found, err := k.parentOf(ctx, key)
		if err != nil {
			return 0, err
		}
		if !found {
			break
		}
		seen[key.Run], key.Run = true, parent
	}
	return uint64(max(0, len(seen)-1)), nil
}

func (k *Keeper) parentOf(ctx context.Context, key run.Key) (parent string, found bool, _ error) {
	bare, err := store.Read(ctx, k.repo, func(snapshot store.Snapshot) (*run.Run, error) {
		return readBare(snapshot, key)
	}, store.Needs{Records: []string{runKey(key)}})
	if bare == nil {
		return "", false, err
	}
	return bare.Lineage.Parent, true, err
}
