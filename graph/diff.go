package graph

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

// Diff yields an effect for each file, symlink and empty directory in which two
// states differ, ascending by the bytes of the path. It reads as it goes and
// never enters equal directories. An error ends the sequence. The loop's body
// may use the getter.
func Diff(ctx context.Context, getter Getter, before, after codec.ID) iter.Seq2[codec.Effect, error] {
	d := newDiffer(getter)
	d.ahead.envelopes = map[codec.ID][]byte{}
	return d.diff(ctx, before, after)
}

// Change says in a word what an effect does: "added", "removed" or "changed".
func Change(effect codec.Effect) string {
	switch {
	case effect.Before == nil:
		return "added"
	case effect.After == nil:
		return "removed"
	}
	return "changed"
}

var emptyState = sync.OnceValue(func() codec.ID {
	state, _ := codec.State{}.Encode() // it has nothing to refuse
	return state.ID
})

// A differ keeps this many states and entries decoded, besides the last pair.
const (
	keptStates  = 1 << 11
	keptEntries = 1 << 16
)

// differ remembers the states it read last: an operation tends to start from
// the state in which another ended.
type differ struct {
	getter  Getter
	states  map[codec.ID][]codec.Entry
	entries int
	ahead   statesAhead // used if it has a map: a store that is at hand gains nothing
}

func newDiffer(getter Getter) *differ {
	return &differ{getter: getter, states: map[codec.ID][]codec.Entry{}}
}

// step is a difference within one directory. If name ends in a slash, which
// sorts it among whole paths, both sides are directories to enter.
type step struct {
	name          string
	before, after *codec.Side
}

func (d *differ) diff(ctx context.Context, before, after codec.ID) iter.Seq2[codec.Effect, error] {
	return func(yield func(codec.Effect, error) bool) {
		type level struct {
			steps  []step
			prefix int // how much of path names the directory
			ahead  int // how many of the steps have been fetched ahead
		}
		var path []byte
		steps, err := d.compare(ctx, before, after, nil)
		for stack := []level{{steps: steps}}; err == nil && len(stack) > 0; {
			top := &stack[len(stack)-1]
			if len(top.steps) == 0 {
				stack = stack[:len(stack)-1]
				continue
			}
			if top.ahead <= 0 && d.ahead.envelopes != nil {
				if top.ahead, err = d.ahead.fetch(ctx, d.getter, top.steps, d.lacks); err != nil {
					break
				}
			}
			next := top.steps[0]
			top.ahead--
			top.steps, path = top.steps[1:], append(path[:top.prefix], next.name...)
			if strings.HasSuffix(next.name, "/") {
				steps, err = d.compare(ctx, next.before.ID, next.after.ID, path)
				stack = append(stack, level{steps: steps, prefix: len(path)})
			} else if !yield(codec.Effect{Path: string(path), Before: next.before, After: next.after}, nil) {
				return
			}
		}
		if err != nil {
			yield(codec.Effect{}, err)
		}
	}
}

// compare returns the differences between two directories, in order.
func (d *differ) compare(ctx context.Context, beforeID, afterID codec.ID, path []byte) ([]step, error) {
	lists, err := d.read(ctx, [2]codec.ID{beforeID, afterID}, path)
	if err != nil {
		return nil, err
	}
	var steps []step
	for before, after := lists[0], lists[1]; len(before) > 0 || len(after) > 0; {
		switch {
		case len(after) == 0 || len(before) > 0 && before[0].Name < after[0].Name:
			steps = appendSteps(steps, before[0].Name, sideOf(before[0]), nil)
			before = before[1:]
		case len(before) == 0 || before[0].Name != after[0].Name:
			steps = appendSteps(steps, after[0].Name, nil, sideOf(after[0]))
			after = after[1:]
		default:
			if before[0] != after[0] {
				steps = appendSteps(steps, before[0].Name, sideOf(before[0]), sideOf(after[0]))
			}
			before, after = before[1:], after[1:]
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return strings.Compare(a.name, b.name) })
	return steps, nil
}

func sideOf(entry codec.Entry) *codec.Side { return &codec.Side{Kind: entry.Kind, ID: entry.ID} }

// appendSteps adds what differs at a name, and what differs below it.
func appendSteps(steps []step, name string, before, after *codec.Side) []step {
	beforeLeaf, beforeBelow := splitSide(before)
	afterLeaf, afterBelow := splitSide(after)
	if beforeLeaf != nil || afterLeaf != nil {
		steps = append(steps, step{name, beforeLeaf, afterLeaf})
	}
	if beforeBelow.ID != afterBelow.ID {
		steps = append(steps, step{name + "/", beforeBelow, afterBelow})
	}
	return steps
}

// splitSide returns what an effect would name, if anything, and the directory
// of all that lies below.
func splitSide(side *codec.Side) (leaf, below *codec.Side) {
	if side != nil && side.Kind == codec.KindDir && side.ID != emptyState() {
		return nil, side
	}
	return side, &codec.Side{Kind: codec.KindDir, ID: emptyState()}
}

func (d *differ) lacks(id codec.ID) bool {
	_, kept := d.states[id]
	return !kept && id != emptyState()
}

// read returns the entries of both directories at path, in at most one request.
func (d *differ) read(ctx context.Context, ids [2]codec.ID, path []byte) (lists [2][]codec.Entry, err error) {
	if err := ctx.Err(); err != nil {
		return lists, err
	}
	keep := func(id codec.ID, envelope []byte, err error) error {
		var state codec.State
		if err == nil {
			if state, err = codec.DecodeState(envelope); err != nil {
				err = fault.Errorf(fault.Invalid, "object %s is not a directory: %w", id, err)
			}
		}
		if err != nil && path != nil {
			err = fmt.Errorf("%q: %w", path, AbsenceIsDamage(id, err))
		}
		if err == nil {
			d.states[id] = state.Entries
			d.entries += len(state.Entries)
		}
		return err
	}
	var wanted []codec.ID
	for _, id := range ids {
		switch envelope := d.ahead.take(id); {
		case !d.lacks(id) || slices.Contains(wanted, id):
		case envelope == nil:
			wanted = append(wanted, id)
		default:
			if err := keep(id, envelope, nil); err != nil {
				return lists, err
			}
		}
	}
	if len(wanted) > 0 {
		err = d.getter.GetObjects(ctx, wanted, func(i int, envelope []byte, err error) error { return keep(wanted[i], envelope, err) })
	}
	lists = [2][]codec.Entry{d.states[ids[0]], d.states[ids[1]]}
	if pair := len(lists[0]) + len(lists[1]); err == nil && (d.entries > keptEntries+pair || len(d.states) > keptStates) {
		d.states, d.entries = map[codec.ID][]codec.Entry{ids[0]: lists[0], ids[1]: lists[1]}, pair
	}
	return lists, err
}
