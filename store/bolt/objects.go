package bolt

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/journal"
)

// locateBatch is how many objects are looked up at once.
const locateBatch = 16384

// locateShare is the fewest that are worth another core.
const locateShare = 512

// located is what a snapshot said of an ID.
type located struct {
	object
	found bool
}

// locate looks IDs up, on all cores, in snapshots that end before any body is
// read. None of them is older than the epoch.
func (r *Repository) locate(ids []codec.ID) (_ []located, epoch uint64, err error) {
	all, epoch := make([]located, len(ids)), r.state.Load().epoch
	order, shares := inKeyOrder(ids), min(len(ids)/locateShare, runtime.GOMAXPROCS(0))
	if shares < 2 {
		return all, epoch, r.locateSome(ids, order, all)
	}
	errs := make([]error, shares)
	store.InParallel(shares, func(i int) {
		errs[i] = r.locateSome(ids, order[i*len(order)/shares:(i+1)*len(order)/shares], all)
	})
	return all, epoch, cmp.Or(errs...)
}

func (r *Repository) locateSome(ids []codec.ID, order []uint64, all []located) error {
	s, _, err := r.snapshot()
	if err != nil {
		return err
	}
	defer s.catalogue.close()
	for _, entry := range order {
		i := uint32(entry)
		if all[i].object, all[i].found, err = s.object(ids[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *Repository) locateOne(id codec.ID) (located, error) {
	all, _, err := r.locate([]codec.ID{id})
	if err != nil {
		return located{}, err
	}
	return all[0], nil
}

// inKeyOrder returns the indexes of ids, each in the low half of a number, in
// an order in which each search finds the pages of the last in the cache.
func inKeyOrder(ids []codec.ID) []uint64 {
	order := make([]uint64, len(ids))
	for i, id := range ids {
		order[i] = uint64(binary.BigEndian.Uint32(id[:]))<<32 | uint64(i)
	}
	slices.Sort(order)
	return order
}

type smallBuffer = [store.FreeSize + decodeSlack]byte

var smallBuffers = sync.Pool{New: func() any { return new(smallBuffer) }}

// GetObjects implements store.Repository.
func (r *Repository) GetObjects(ctx context.Context, ids []codec.ID, visit func(i int, envelope []byte, err error) error) error {
	if err := r.calls.Enter(ctx); err != nil {
		return err
	}
	defer r.calls.Leave()
	buffer := smallBuffers.Get().(*smallBuffer)
	defer smallBuffers.Put(buffer)
	ahead := window{journal: r.journal}
	defer ahead.release()

	get := func(i int, places []located) error {
		at, stored := places[0], ahead.source(places)
		if !at.found {
			return visit(i, nil, store.NotStored(ids[i]))
		}
		grant, err := r.memory.Admit(ctx, int(at.size))
		if err != nil {
			return err
		}
		defer grant.Release()
		into := buffer[:]
		if at.size > store.FreeSize && at.size <= codec.MaxSize {
			into = grant.Buffer(int(at.size))
		}
		envelope, err := r.bodies.read(ids[i], at.object, stored, into)
		if err != nil && !errors.Is(err, fault.Corrupt) && !errors.Is(err, fault.NotFound) {
			return err
		}
		return visit(i, envelope, err)
	}
	done := 0
	for batch := range slices.Chunk(ids, locateBatch) {
		if err := ctx.Err(); err != nil {
			return err
		}
		places, _, err := r.locate(batch)
		if err != nil {
			return err
		}
		for i := range places {
			if err := get(done, places[i:]); err != nil {
				return err
			}
			done++
		}
	}
	return nil
}

// prepared is the store.Prepared of this back end.
type prepared struct {
	object codec.Object
	body   journal.Body // empty if the object was stored and intact
	absent bool
	epoch  uint64 // in which it was looked up
}

func (p *prepared) Object() *codec.Object { return &p.object }

// Prepare implements store.Repository. It compresses the objects that are
// new, and compares the others with their stored bytes.
func (r *Repository) Prepare(ctx context.Context, objects []codec.Object) ([]store.Prepared, error) {
	if err := r.calls.Enter(ctx); err != nil {
		return nil, err
	}
	defer r.calls.Leave()
	ids := make([]codec.ID, len(objects))
	for i := range objects {
		ids[i] = objects[i].ID
	}
	places, epoch, err := r.locate(ids)
	if err != nil {
		return nil, err
	}
	all := make([]prepared, len(objects))
	results := make([]store.Prepared, len(objects))
	errs := make([]error, len(objects))
	store.InParallel(len(objects), func(i int) {
		all[i] = prepared{object: objects[i], absent: !places[i].found, epoch: epoch}
		results[i], errs[i] = &all[i], r.prepareBody(&all[i], places[i])
	})
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (r *Repository) prepareBody(p *prepared, at located) error {
	if at.found && !r.bodies.knownDamaged(at.location) {
		if err := r.bodies.compare(p.object.ID, at.object, p.object.Bytes); !errors.Is(err, fault.Corrupt) && !errors.Is(err, errMoved) {
			return err
		}
	}
	p.body = newBody(p.object.Bytes)
	return nil
}
