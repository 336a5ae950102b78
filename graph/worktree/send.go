package worktree

import (
	"context"
	"slices"
	"sync"

	"github.com/cairn/cairn/codec"
)

const (
	batchBytes   = 4 << 20 // a larger object travels alone
	batchObjects = 4096
	// batchCount bounds memory. Two batches may be filling while the rest are
	// on their way.
	batchCount = 4
)

// send stores the objects that produce gives the sender, and then the root that
// it returns. Only the root is pinned. It is put even if it is stored, which
// renews its put time and proves that its links are still there.
func send(ctx context.Context, destination Destination, resend bool, produce func(context.Context, *sender) (codec.Object, error)) (codec.ID, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	s := &sender{ctx: ctx, fail: fail, destination: destination, resend: resend, queued: map[codec.ID]struct{}{}, free: make(chan *batch, batchCount)}
	for i := range s.batches {
		s.free <- &s.batches[i]
	}
	root, err := produce(ctx, s)
	if err != nil {
		fail(err)
	} else {
		s.dispatch(&s.leaves)
		s.dispatch(&s.parents)
	}
	s.sending.Wait()
	if err := context.Cause(ctx); err != nil {
		return codec.ID{}, err
	}
	if err := destination.PutObjects(ctx, []codec.Object{root}, true); err != nil {
		return codec.ID{}, err
	}
	return root.ID, nil
}

// sender gathers objects into batches and sends several at once. Batches of
// leaves go in any order. A batch of parents, the objects that have links,
// waits for every batch before it.
type sender struct {
	ctx         context.Context
	fail        context.CancelCauseFunc
	destination Destination
	resend      bool
	free        chan *batch
	sending     sync.WaitGroup

	mutex           sync.Mutex // guards the rest
	batches         [batchCount]batch
	leaves, parents *batch // being filled, or nil
	queued          map[codec.ID]struct{}
}

type batch struct {
	objects []codec.Object
	size    int
	arena   []byte        // holds the leaves' bytes
	stored  chan struct{} // closed once its last dispatch has succeeded
}

// add queues an object, whose links must have been queued before it. The bytes
// of a leaf are copied. It waits while every batch is in use.
func (s *sender) add(object codec.Object) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if _, repeated := s.queued[object.ID]; repeated {
		return nil
	}
	size, lane := len(object.Bytes), &s.leaves
	if len(object.Links) > 0 {
		lane = &s.parents
	}
	if *lane != nil && (*lane).size+size > batchBytes {
		s.dispatch(lane)
	}
	if *lane == nil {
		select {
		case *lane = <-s.free:
			s.empty(*lane)
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		}
	}
	b := *lane
	if lane == &s.leaves {
		if len(b.arena) < size {
			b.arena = make([]byte, max(size, batchBytes))
		}
		copy(b.arena[b.size:], object.Bytes)
		object.Bytes = b.arena[b.size:][:size:size]
	}
	b.objects = append(b.objects, object)
	b.size += size
	s.queued[object.ID] = struct{}{}
	if b.size >= batchBytes || len(b.objects) == batchObjects {
		s.dispatch(lane)
	}
	return nil
}

// empty readies a batch for reuse. Its objects are stored by now, so Missing
// will catch their repeats and they need not be remembered.
func (s *sender) empty(b *batch) {
	if !s.resend {
		for _, object := range b.objects {
			delete(s.queued, object.ID)
		}
	}
	clear(b.objects)
	b.objects, b.size = b.objects[:0], 0
}

// dispatch starts to send the batch that is being filled in a lane.
func (s *sender) dispatch(lane **batch) {
	b := *lane
	if b == nil {
		return
	}
	var earlier []chan struct{}
	if lane == &s.parents {
		s.dispatch(&s.leaves)
		for i := range s.batches {
			if stored := s.batches[i].stored; stored != nil {
				earlier = append(earlier, stored)
			}
		}
	}
	stored := make(chan struct{})
	*lane, b.stored = nil, stored
	s.sending.Go(func() {
		if err := s.store(b.objects, earlier); err != nil {
			s.fail(err)
			return
		}
		close(stored)
		s.free <- b
	})
}

func (s *sender) store(objects []codec.Object, earlier []chan struct{}) (err error) {
	if !s.resend {
		if objects, err = s.missing(objects); err != nil || len(objects) == 0 {
			return err
		}
	}
	for _, stored := range earlier {
		select {
		case <-stored:
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		}
	}
	return s.destination.PutObjects(s.ctx, objects, false)
}

func (s *sender) missing(objects []codec.Object) ([]codec.Object, error) {
	ids := make([]codec.ID, len(objects))
	for i, object := range objects {
		ids[i] = object.ID
	}
	absent, err := s.destination.Missing(s.ctx, ids)
	if err != nil || len(absent) == 0 {
		return nil, err
	}
	slices.SortFunc(absent, codec.ID.Compare)
	return slices.DeleteFunc(slices.Clone(objects), func(object codec.Object) bool {
		_, lacking := slices.BinarySearchFunc(absent, object.ID, codec.ID.Compare)
		return !lacking
	}), nil
}
