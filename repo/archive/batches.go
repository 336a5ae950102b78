package archive

import (
	"context"
	"iter"
	"runtime"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/cairn/cairn/codec"
)

const (
	// A batch ends at either bound.
	batchObjects = 4096
	batchBytes   = 2 << 20
	// readAhead bounds the bytes of the batches under way. A larger one goes alone.
	readAhead = 16 << 20
)

// Batch is objects that one goroutine gets ready, while those before are used.
type Batch struct {
	IDs  []codec.ID
	Size int // of their envelopes
}

func (b Batch) weight() int64 { return int64(min(b.Size, readAhead)) }

func batches(objects iter.Seq2[codec.ID, int]) iter.Seq[Batch] {
	return func(yield func(Batch) bool) {
		var b Batch
		for id, size := range objects {
			if b.IDs, b.Size = append(b.IDs, id), b.Size+size; len(b.IDs) < batchObjects && b.Size < batchBytes {
				continue
			}
			if !yield(b) {
				return
			}
			b = Batch{}
		}
		if len(b.IDs) > 0 {
			yield(b)
		}
	}
}

// InBatches cuts objects, given with their sizes, into batches. It calls prepare
// on all cores and then use in order, in bounded memory. Of several errors it
// returns the earliest batch's.
func InBatches[T any](ctx context.Context, objects iter.Seq2[codec.ID, int], prepare func(context.Context, Batch) (T, error), use func(T) error) error {
	type job struct {
		weight int64
		result T
		ready  chan error
	}
	group, ctx := errgroup.WithContext(ctx)
	queue, memory := make(chan *job, runtime.GOMAXPROCS(0)+1), semaphore.NewWeighted(readAhead)
	group.Go(func() error {
		defer close(queue)
		for b := range batches(objects) {
			j := &job{weight: b.weight(), ready: make(chan error, 1)}
			if err := memory.Acquire(ctx, j.weight); err != nil {
				return err
			}
			group.Go(func() error {
				var err error
				j.result, err = prepare(ctx, b)
				j.ready <- err
				return nil
			})
			select {
			case queue <- j:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	group.Go(func() error {
		for j := range queue {
			if err := <-j.ready; err != nil {
				return err
			}
			if err := use(j.result); err != nil {
				return err
			}
			memory.Release(j.weight)
		}
		return nil
	})
	return group.Wait()
}
