package transfer

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"runtime"
	"slices"
	"unique"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/store"
)

const (
	// A batch ends at either bound.
	batchObjects = 4096
	batchBytes   = 2 << 20
	// readAhead bounds the bytes of the batches under way. A larger one goes alone.
	readAhead = 16 << 20
)

// batch is objects that one goroutine gets ready, while those before are used.
type batch struct {
	ids      []codec.ID
	size     int
	prepared []store.Prepared
	ready    chan error
}

func (b *batch) weight() int64 { return int64(min(b.size, readAhead)) }

func (i *importer) batches() iter.Seq[*batch] {
	return func(yield func(*batch) bool) {
		b := new(batch)
		for id, size := range i.archive.Objects() {
			if b.ids, b.size = append(b.ids, id), b.size+size; len(b.ids) < batchObjects && b.size < batchBytes {
				continue
			}
			if !yield(b) {
				return
			}
			b = new(batch)
		}
		if len(b.ids) > 0 {
			yield(b)
		}
	}
}

// eachBatch calls prepare on all cores, and then use in the archive's order.
func (i *importer) eachBatch(ctx context.Context, prepare func(context.Context, *batch) error, use func(*batch) error) error {
	group, ctx := errgroup.WithContext(ctx)
	queue, memory := make(chan *batch, runtime.GOMAXPROCS(0)+1), semaphore.NewWeighted(readAhead)
	group.Go(func() error {
		defer close(queue)
		for b := range i.batches() {
			if err := memory.Acquire(ctx, b.weight()); err != nil {
				return err
			}
			b.ready = make(chan error, 1)
			group.Go(func() error {
				b.ready <- prepare(ctx, b)
				return nil // reported in order, so that the first fault is the one named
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
			if err := <-b.ready; err != nil {
				return err
			}
			if err := use(b); err != nil {
				return err
			}
			memory.Release(b.weight())
		}
		return nil
	})
	return group.Wait()
}

// read checks a batch's objects. keep takes over an envelope that dies with the call.
func (i *importer) read(ctx context.Context, b *batch, keep func([]byte) []byte) ([]codec.Object, error) {
	objects := make([]codec.Object, len(b.ids))
	return objects, i.archive.GetObjects(ctx, b.ids, func(n int, envelope []byte, err error) error {
		if err != nil {
			return errUnsound("%s", err.Error())
		}
		if objects[n], err = codec.Inspect(b.ids[n], keep(envelope)); err != nil {
			return errUnsound("object %s: %s", b.ids[n], err.Error())
		}
		return nil
	})
}

// checkObjects finds what store.Put would refuse, and counts unresolved links.
func (i *importer) checkObjects(ctx context.Context) error {
	rehearsed := &rehearsal{earlier: map[codec.ID]kind{}}
	unresolved := map[codec.ID]struct{}{}
	err := i.eachBatch(ctx, func(ctx context.Context, b *batch) error {
		// Only the length of an envelope is looked at again.
		objects, err := i.read(ctx, b, func(envelope []byte) []byte { return envelope })
		for n := range objects {
			b.prepared = append(b.prepared, (*unprepared)(&objects[n]))
		}
		return err
	}, func(b *batch) error {
		return i.repo.View(ctx, func(snapshot store.Snapshot) error {
			rehearsed.snapshot = snapshot
			put, err := store.Put(rehearsed, b.prepared, false)
			if put.Refusal != nil {
				return errUnsound("%s", put.Refusal.Error())
			}
			for _, prepared := range b.prepared {
				if object := prepared.Object(); err == nil && !codec.IsCairnType(object.Type) {
					for _, link := range object.Links {
						absent, statErr := i.absent(snapshot, link.ID)
						if err = cmp.Or(err, statErr); absent {
							unresolved[link.ID] = struct{}{}
						}
					}
				}
			}
			return err
		})
	})
	i.result.Unresolved = uint64(len(unresolved))
	if err != nil {
		return err
	}
	return inSlices(ctx, i.repo, each(i.archive.Manifest().Roots), i.require)
}

func (i *importer) absent(snapshot store.Snapshot, id codec.ID) (bool, error) {
	if i.archive.Has(id) {
		return false, nil
	}
	infos, err := snapshot.Stat(id)
	return err == nil && !infos[0].Stored, err
}

// require refuses an archive that names an object which will not be stored.
func (i *importer) require(snapshot store.Snapshot, id codec.ID) error {
	absent, err := i.absent(snapshot, id)
	if absent {
		return errUnsound("it names the object %s, which is neither in it nor in the repository", id)
	}
	return err
}

// rehearsal is as much of a transaction as store.Put uses. It stores nothing,
// but remembers what it was given.
type rehearsal struct {
	store.Tx
	snapshot store.Snapshot
	earlier  map[codec.ID]kind
}

type kind struct {
	objectType unique.Handle[string]
	size       int
}

func (r *rehearsal) Stat(ids ...codec.ID) ([]store.Info, error) {
	infos, err := r.snapshot.Stat(ids...)
	for n := range infos {
		if found, ok := r.earlier[infos[n].ID]; ok {
			infos[n].Stored, infos[n].Type, infos[n].Size = true, found.objectType.Value(), found.size
		}
	}
	return infos, err
}

func (r *rehearsal) PutObjects(objects []store.Prepared, _ bool) ([]bool, error) {
	for _, prepared := range objects {
		object := prepared.Object()
		r.earlier[object.ID] = kind{unique.Make(object.Type), len(object.Bytes)}
	}
	return nil, nil
}

type unprepared codec.Object

func (u *unprepared) Object() *codec.Object { return (*codec.Object)(u) }

func (i *importer) storeObjects(ctx context.Context) error {
	return i.eachBatch(ctx, func(ctx context.Context, b *batch) error {
		objects, err := i.read(ctx, b, bytes.Clone)
		if err == nil {
			b.prepared, err = i.repo.Prepare(ctx, objects)
		}
		return err
	}, func(b *batch) error {
		var put store.PutResult
		err := i.repo.Update(ctx, func(tx store.Tx) (err error) {
			put, err = store.Put(tx, b.prepared, false)
			return cmp.Or(err, put.Refusal)
		})
		for n, created := range put.Created {
			if created {
				i.result.Objects++
				i.result.ObjectBytes += uint64(len(b.prepared[n].Object().Bytes))
			} else {
				i.result.KnownObjects++
			}
		}
		return err
	})
}

func (i *importer) pinRoots(ctx context.Context) error {
	for ids := range slices.Chunk(i.archive.Manifest().Roots, batchObjects) {
		err := i.repo.Update(ctx, func(tx store.Tx) error {
			infos, err := tx.Stat(ids...)
			for _, info := range infos {
				if err == nil && !info.Pinned {
					err = tx.SetPinned(info.ID, true)
					i.result.Pinned++
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
