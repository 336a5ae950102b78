package receipts

import (
	"context"
	"iter"

	"github.com/cairn/cairn/store"
)

// A slice is read in one snapshot, and ends at either bound.
const (
	sliceItems = 1024
	sliceBytes = 1 << 20
)

// cursor lists what follows last, or everything if last is nil.
type cursor[T any] func(snapshot store.Snapshot, last *T) iter.Seq2[T, error]

// sliced yields a listing without holding a snapshot while the caller works,
// so that the caller may wait on a socket.
func sliced[T any](ctx context.Context, repo store.Repository, list cursor[T], size func(T) int) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var last *T
		for more := true; more; {
			var slice []T
			more = false
			err := repo.View(ctx, func(snapshot store.Snapshot) error {
				bytes := 0
				for item, err := range list(snapshot, last) {
					if err != nil {
						return err
					}
					slice, bytes = append(slice, item), bytes+size(item)
					if more = len(slice) == sliceItems || bytes >= sliceBytes; more {
						break
					}
				}
				return ctx.Err()
			})
			if err != nil {
				yield(*new(T), err)
				return
			}
			for i := range slice {
				if last = &slice[i]; !yield(slice[i], nil) {
					return
				}
			}
		}
	}
}

// entries yields a log's entries with numbers above after, up to through.
func (k *Keeper) entries(ctx context.Context, log string, after, through uint64) iter.Seq2[store.Entry, error] {
	return sliced(ctx, k.repo, func(snapshot store.Snapshot, last *store.Entry) iter.Seq2[store.Entry, error] {
		from := after
		if last != nil {
			from = last.Number
		}
		return func(yield func(store.Entry, error) bool) {
			for entry, err := range snapshot.Entries(log, from) {
				if err == nil && entry.Number > through || !yield(entry, err) {
					return
				}
			}
		}
	}, func(entry store.Entry) int { return len(entry.Value) })
}

// records yields the records under a prefix whose keys, less the prefix, sort
// above after. The keys come without the prefix.
func (k *Keeper) records(ctx context.Context, prefix, after string) iter.Seq2[store.Record, error] {
	return sliced(ctx, k.repo, func(snapshot store.Snapshot, last *store.Record) iter.Seq2[store.Record, error] {
		from := after
		if last != nil {
			from = last.Key
		}
		return func(yield func(store.Record, error) bool) {
			for record, err := range snapshot.Records(prefix, prefix+from+"\x00") {
				if err == nil {
					record.Key = record.Key[len(prefix):]
				}
				if !yield(record, err) {
					return
				}
			}
		}
	}, func(record store.Record) int { return len(record.Key) + len(record.Value) })
}

// view returns what read finds in a snapshot.
func view[T any](ctx context.Context, repo store.Repository, read func(store.Snapshot) (T, error)) (found T, err error) {
	err = repo.View(ctx, func(snapshot store.Snapshot) (err error) {
		found, err = read(snapshot)
		return err
	})
	return found, err
}

// entryAt returns an entry that an index or a head says is there.
func entryAt(snapshot store.Snapshot, log string, number uint64) ([]byte, error) {
	for entry, err := range snapshot.Entries(log, number-1) {
		if err != nil || entry.Number == number {
			return entry.Value, err
		}
		break
	}
	return nil, errLost(log, number)
}

// converted maps a listing, and ends it at the first error.
func converted[In, Out any](items iter.Seq2[In, error], convert func(In) (Out, error)) iter.Seq2[Out, error] {
	return func(yield func(Out, error) bool) {
		for item, err := range items {
			var out Out
			if err == nil {
				out, err = convert(item)
			}
			if !yield(out, err) || err != nil {
				return
			}
		}
	}
}
