package graph

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/cairn/cairn/codec"
)

// Bounds on the states that a diff fetches before it enters them.
const (
	aheadStates = 256
	aheadBytes  = 4 << 20
)

// statesAhead holds sibling directories that were fetched in one request. Each
// is asked for once, so what does not fit costs at most one more reading.
type statesAhead struct {
	envelopes map[codec.ID][]byte
	bytes     int
}

var errNoRoom = errors.New("no room for more states")

// fetch reads the directories of the first steps, and returns how many steps it covered.
func (a *statesAhead) fetch(ctx context.Context, getter Getter, steps []step, needed func(codec.ID) bool) (covered int, _ error) {
	var ids []codec.ID
	named := map[codec.ID]bool{}
	for ; covered < len(steps) && len(ids) < aheadStates; covered++ {
		if next := steps[covered]; strings.HasSuffix(next.name, "/") {
			for _, id := range []codec.ID{next.before.ID, next.after.ID} {
				if needed(id) && !named[id] && a.envelopes[id] == nil {
					ids, named[id] = append(ids, id), true
				}
			}
		}
	}
	if len(ids) < 2 || a.bytes > aheadBytes/2 {
		return covered, nil
	}
	err := getter.GetObjects(ctx, ids, func(i int, envelope []byte, err error) error {
		if a.bytes+len(envelope) > aheadBytes {
			return errNoRoom
		}
		if err == nil { // damage is reported when its turn comes
			a.envelopes[ids[i]], a.bytes = bytes.Clone(envelope), a.bytes+len(envelope)
		}
		return nil
	})
	if errors.Is(err, errNoRoom) {
		err = nil
	}
	return covered, err
}

// take gives up an envelope, or returns nil.
func (a *statesAhead) take(id codec.ID) []byte {
	envelope := a.envelopes[id]
	delete(a.envelopes, id)
	a.bytes -= len(envelope)
	return envelope
}
