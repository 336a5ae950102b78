package cli

import (
	"context"
	"iter"

	"golang.org/x/sync/semaphore"
)

const (
	batchItems     = 8192
	readAheadBytes = 16 << 20
)

// batches reads items ahead on another goroutine and yields all that are
// waiting. So a fast source gives large batches, and a caller that waits for
// each answer gets it at once. An error comes last, after the items before it.
//
// size gives the memory that an item holds. A batch is valid until the next.
func batches[T any](items iter.Seq2[T, error], size func(T) int) iter.Seq2[[]T, error] {
	weight := func(item T) int64 { return min(int64(size(item)), readAheadBytes) }
	return func(yield func([]T, error) bool) {
		// The reader is not waited for, since it may be blocked on stdin.
		ctx, abandon := context.WithCancel(context.Background())
		defer abandon()
		waiting := make(chan T, batchItems)
		memory := semaphore.NewWeighted(readAheadBytes)
		var failure error
		go func() {
			defer close(waiting)
			for item, err := range items {
				if failure = err; err != nil || memory.Acquire(ctx, weight(item)) != nil {
					return
				}
				select {
				case waiting <- item:
				case <-ctx.Done():
					return
				}
			}
		}()

		var batch []T
		for first := range waiting {
			batch = append(batch[:0], first)
			held := weight(first)
			// Half the memory is left for reading the next batch meanwhile.
			for len(waiting) > 0 && len(batch) < batchItems && held < readAheadBytes/2 {
				item := <-waiting
				batch = append(batch, item)
				held += weight(item)
			}
			if !yield(batch, nil) {
				return
			}
			clear(batch)
			memory.Release(held)
		}
		if failure != nil {
			yield(nil, failure)
		}
	}
}
