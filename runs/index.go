package runs

import (
	"slices"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store"
)

// indexChange is the entries that a write takes from the indexes and adds.
type indexChange struct{ dropped, added []string }

// reindex compares a run before a write, or nil, with the run after it.
func reindex(before, after *run.Run) indexChange {
	var change indexChange
	switch {
	case before == nil:
		change.added = append(listKeys(after), contextTable+after.Context)
	case before.Status != after.Status:
		change.dropped, change.added = listKeys(before), listKeys(after)
	}
	change.dropped = appendInputKeys(change.dropped, after.Key(), heldInputs(before), heldInputs(after))
	change.added = appendInputKeys(change.added, after.Key(), heldInputs(after), heldInputs(before))
	return change
}

// heldInputs are those that the index must name. Once a run has ended, its
// outcome links to them.
func heldInputs(r *run.Run) []codec.ID {
	if r == nil || r.Ended() {
		return nil
	}
	return r.Inputs
}

func appendInputKeys(keys []string, key run.Key, inputs, except []codec.ID) []string {
	for _, input := range inputs {
		if _, found := slices.BinarySearchFunc(except, input, codec.ID.Compare); !found {
			keys = append(keys, inputPrefix(input)+nameOf(key))
		}
	}
	return keys
}

func (c indexChange) apply(tx store.Tx) error {
	for _, key := range c.dropped {
		if err := tx.DeleteRecord(key); err != nil {
			return err
		}
	}
	for _, key := range c.added {
		if err := tx.SetRecord(key, nil); err != nil {
			return err
		}
	}
	return nil
}
