package history

import (
	"bytes"
	"context"
	"errors"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph"
)

// Outliner answers as Outline does, and may fill in the evidence.
type Outliner func(ctx context.Context, head codec.ID, limit int) ([]Step, error)

// Reader reads a history from far away, many entries to a request. It is a
// graph.Getter for one goroutine: what it has not fetched ahead, it asks for.
type Reader struct {
	getter  graph.Getter
	outline Outliner

	steps     map[codec.ID]Step
	envelopes map[codec.ID][]byte
	bytes     int
	// credit is how many steps may be fetched ahead. Each entry that is read
	// earns more, so guessing wrong at most multiplies the work by a constant.
	credit int
}

const (
	firstCredit    = 16
	creditPerEntry = 2
	mostSteps      = 1000
	keptBytes      = 4 << 20
)

// NewReader returns a reader of what getter holds.
func NewReader(getter graph.Getter, outline Outliner) *Reader {
	return &Reader{getter: getter, outline: outline, steps: map[codec.ID]Step{}, envelopes: map[codec.ID][]byte{}, credit: firstCredit}
}

// Evidence returns the evidence that links to an entry just read, if its step said.
func (r *Reader) Evidence(id codec.ID) (candidates []codec.ID, known bool) {
	candidates = r.steps[id].Evidence
	return candidates, candidates != nil
}

// GetObjects implements graph.Getter.
func (r *Reader) GetObjects(ctx context.Context, ids []codec.ID, visit func(int, []byte, error) error) error {
	for i, id := range ids {
		envelope, held := r.envelopes[id]
		if !held {
			return r.getter.GetObjects(ctx, ids[i:], func(j int, envelope []byte, err error) error { return visit(i+j, envelope, err) })
		}
		if err := visit(i, envelope, nil); err != nil {
			return err
		}
	}
	return nil
}

var errEnough = errors.New("enough is fetched ahead")

// approach fetches an entry and those behind it, unless it is at hand.
func (r *Reader) approach(ctx context.Context, id codec.ID) error {
	r.credit += creditPerEntry
	if _, held := r.envelopes[id]; held {
		return nil
	}
	if r.bytes >= keptBytes {
		clear(r.steps)
		clear(r.envelopes)
		r.bytes = 0
	}
	steps, err := r.outline(ctx, id, min(max(1, r.credit/2), mostSteps))
	if err != nil {
		return err
	}
	r.credit -= len(steps)
	wanted := r.lacking(steps)
	err = r.getter.GetObjects(ctx, wanted, func(i int, envelope []byte, err error) error {
		if err == nil { // damage is reported when its turn comes
			r.envelopes[wanted[i]], r.bytes = bytes.Clone(envelope), r.bytes+len(envelope)
		}
		if r.bytes >= 2*keptBytes && i < len(wanted)-1 {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// lacking notes the steps, and returns those of their objects that are not at hand.
func (r *Reader) lacking(steps []Step) (wanted []codec.ID) {
	named := map[codec.ID]bool{{}: true} // an intent's step has no Intent
	for _, step := range steps {
		r.steps[step.ID] = step
		for _, id := range append([]codec.ID{step.ID, step.Intent}, step.Evidence...) {
			if _, held := r.envelopes[id]; !held && !named[id] {
				wanted, named[id] = append(wanted, id), true
			}
		}
	}
	return wanted
}
