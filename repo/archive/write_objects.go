package archive

import (
	"context"
	"iter"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph"
)

const (
	// A batch ends at either bound.
	batchObjects = 1024
	batchBytes   = 1 << 20
	// readAhead bounds the batches that wait to be written. A larger one goes alone.
	readAhead = 16 << 20
)

// batch is objects that one goroutine reads, while others are being written.
type batch struct {
	ids   []codec.ID
	size  int
	bytes []byte
	ends  []int // of each envelope in bytes
	read  chan error
}

func (b *batch) weight() int64 { return int64(min(b.size, readAhead)) }

func batches(order *graph.Order, leaveOut func(codec.ID) bool) iter.Seq[*batch] {
	return func(yield func(*batch) bool) {
		b := new(batch)
		for id, size := range order.Objects() {
			if leaveOut != nil && leaveOut(id) {
				continue
			}
			if b.ids, b.size = append(b.ids, id), b.size+size; len(b.ids) < batchObjects && b.size < batchBytes {
				continue
			}
			if !yield(b) {
				return
			}
			b = new(batch)
		}
		yield(b)
	}
}

func (b *batch) fill(ctx context.Context, getter graph.Getter) error {
	b.bytes = slices.Grow(b.bytes[:0], b.size)
	return getter.GetObjects(ctx, b.ids, func(i int, envelope []byte, err error) error {
		b.bytes = append(b.bytes, envelope...)
		b.ends = append(b.ends, len(b.bytes))
		return graph.AbsenceIsDamage(b.ids[i], err)
	})
}

// objects reads and checks on all cores, and writes in order.
func (w *writer) objects(ctx context.Context, order *graph.Order, leaveOut func(codec.ID) bool) error {
	group, ctx := errgroup.WithContext(ctx)
	queue, memory := make(chan *batch, min(runtime.GOMAXPROCS(0)+1, 8)), semaphore.NewWeighted(readAhead)
	spare := make(chan []byte, cap(queue))
	group.Go(func() error {
		defer close(queue)
		for b := range batches(order, leaveOut) {
			if err := memory.Acquire(ctx, b.weight()); err != nil {
				return err
			}
			if len(spare) > 0 {
				b.bytes = <-spare
			}
			b.read = make(chan error, 1)
			group.Go(func() error {
				b.read <- b.fill(ctx, w.from)
				return nil // the writer reports it, so that the first damage is the one named
			})
			select {
			case queue <- b:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	group.Go(func() error {
		for b := range queue {
			if err := w.batch(b); err != nil {
				return err
			}
			if len(spare) < cap(spare) && cap(b.bytes) <= readAhead/2 {
				spare <- b.bytes
			}
			memory.Release(b.weight())
		}
		return nil
	})
	return group.Wait()
}

func (w *writer) batch(b *batch) error {
	if err := <-b.read; err != nil {
		return err
	}
	start := 0
	for i, end := range b.ends {
		if err := w.file(ObjectsPrefix+b.ids[i].String(), b.bytes[start:end]); err != nil {
			return err
		}
		start = end
	}
	w.summary.Objects += uint64(len(b.ids))
	w.summary.ObjectBytes += uint64(len(b.bytes))
	return nil
}
