package runs

import (
	"fmt"
	"iter"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store"
)

// MissingError is a fault.MissingLinks that lists a run's absent objects.
type MissingError struct {
	Member  string // "inputs" or "outputs"
	Missing []codec.ID
}

func (e *MissingError) Error() string {
	if more := len(e.Missing) - 1; more > 0 {
		return fmt.Sprintf("%s: %s and %d more are not stored; add or put them first", e.Member, e.Missing[0], more)
	}
	return fmt.Sprintf("%s: %s is not stored; add or put it first", e.Member, e.Missing[0])
}

func (e *MissingError) Unwrap() error { return fault.MissingLinks }

func requireStored(snapshot store.Snapshot, member string, ids []codec.ID) error {
	infos, err := snapshot.Stat(ids...)
	var missing []codec.ID
	for _, info := range infos {
		if !info.Stored {
			missing = append(missing, info.ID)
		}
	}
	if missing != nil {
		return &MissingError{member, missing}
	}
	return err
}

// Holding lists the running runs that have an object among their inputs. An
// ended run is found through its outcome, which is one of the object's referrers.
func Holding(snapshot store.Snapshot, input codec.ID) iter.Seq2[run.Key, error] {
	prefix := inputPrefix(input)
	return store.Converted(snapshot.Records(prefix, ""), func(record store.Record) (run.Key, error) {
		return parseName(record.Key[len(prefix):])
	})
}

// EndedWith reports whether there is such a run, and it ended with that outcome.
func EndedWith(snapshot store.Snapshot, key run.Key, outcome codec.ID) (bool, error) {
	if possible := key.Check() == nil; !possible {
		return false, nil
	}
	r, err := readBare(snapshot, key)
	return r != nil && r.Outcome != nil && *r.Outcome == outcome, err
}
