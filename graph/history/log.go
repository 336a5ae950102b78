// Package history reads lines of operations and intents, and the evidence
// about them.
package history

import (
	"context"
	"iter"
	"slices"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
)

// Entry is an operation with its intent, or an intent alone.
type Entry struct {
	ID        codec.ID
	Operation *codec.Operation // nil for an intent
	Intent    codec.Intent
}

// Parents returns the entries that this one follows.
func (e Entry) Parents() []codec.ID {
	if e.Operation != nil {
		return e.Operation.Parents
	}
	return e.Intent.Parents
}

// Log yields operations or intents and all their ancestors, each once and before
// its parents. It ends after it has yielded an error.
//
// At a merge it reads ahead, at least until the lines have met.
func (r *Reader) Log(ctx context.Context, heads ...codec.ID) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		// Effects may be large, so an entry that was read ahead is read again.
		var last Entry
		parentsOf := func(id codec.ID) (_ []codec.ID, err error) {
			if err := r.approach(ctx, id); err != nil {
				return nil, err
			}
			if last, err = readEntry(ctx, r, id); err != nil && !slices.Contains(heads, id) {
				err = graph.AbsenceIsDamage(id, err)
			}
			return last.Parents(), err
		}
		for id, err := range childrenFirst(heads, parentsOf) {
			if err == nil && last.ID != id {
				_, err = parentsOf(id)
			}
			if err == nil && last.Operation != nil {
				last.Intent, err = ReadIntent(ctx, r, last.Operation.Intent)
				err = graph.AbsenceIsDamage(last.Operation.Intent, err)
			}
			if err != nil {
				yield(Entry{}, err)
				return
			}
			if !yield(last, nil) {
				return
			}
		}
	}
}

// readEntry leaves an operation's intent unread.
func readEntry(ctx context.Context, getter graph.Getter, id codec.ID) (Entry, error) {
	return read(ctx, getter, id, func(envelope []byte) (Entry, error) {
		object, err := codec.Inspect(id, envelope)
		switch {
		case err != nil:
			return Entry{}, err
		case object.Type == codec.TypeOperation:
			operation, err := codec.DecodeOperation(envelope)
			return Entry{ID: id, Operation: &operation}, err
		case object.Type == codec.TypeIntent:
			intent, err := codec.DecodeIntent(envelope)
			return Entry{ID: id, Intent: intent}, err
		}
		return Entry{}, fault.Errorf(fault.Invalid, "a %q has no history: give an operation or an intent, or ask `cairn why`", object.Type)
	})
}
