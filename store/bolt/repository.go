// Package bolt is the embedded back end: a bbolt catalogue behind a journal.
//
// A write is acknowledged once its group is synced to the journal. Its keys
// then wait in an in-memory tail, which checkpoints move into the catalogue in
// sorted batches. The journal alone is the truth: the catalogue is an index
// of it, and is rebuilt when it is missing or does not fit.
//
// Only one process may have a directory open. The caller sees to that.
package bolt

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/journal"
)

// Format is the version of the disk format.
const Format = journal.Format

// Repository is a store.Repository in a directory.
type Repository struct {
	dir       string
	root      journal.Dir
	segments  journal.Dir
	options   Options
	log       *slog.Logger
	journal   *journal.Journal
	catalogue *catalogue
	bodies    *bodies
	memory    *store.Budget
	queue     *store.Queue

	calls      calls
	logGrowth  event
	state      atomic.Pointer[state]
	writeError atomic.Pointer[string]

	// writer is held to write the journal or to replace the state, and guards
	// the fields below it.
	writer          sync.Mutex
	tailRoom        sync.Cond
	frozenAt        *state // the state whose tail is being checkpointed
	frozenSegment   uint32 // where the journal stood at the last freeze
	checkpointError error

	// These belong to whoever is writing a checkpoint.
	checkpointed checkpoint
	distrusted   bool

	written          chan struct{}
	checkpointWanted chan struct{}
	stopUpkeep       chan struct{}
	upkeep           sync.WaitGroup
}

// state is all that is durable at one moment. It is never changed.
type state struct {
	active, frozen *tail
	// epoch changes when a checkpoint starts or ends.
	epoch    uint64
	totals   totals
	position journal.Position
}

// snapshot pairs the state with a view of the catalogue from the same epoch.
// Within an epoch, only keys that the frozen tail hides change in the catalogue.
func (r *Repository) snapshot() (snapshot, *state, error) {
	for {
		before := r.state.Load()
		view, err := r.catalogue.view()
		if err != nil {
			return snapshot{}, nil, err
		}
		if r.state.Load().epoch == before.epoch {
			return snapshot{layers: layers{before.active, before.frozen, view}, bodies: r.bodies, epoch: before.epoch}, before, nil
		}
		view.close()
	}
}

// publish makes an editor's work the present state, under the writer's lock.
func (r *Repository) publish(e *editor, position journal.Position) {
	r.state.Store(&state{active: e.active, frozen: e.frozen, epoch: e.epoch, totals: e.totals, position: position})
}

// ID implements store.Repository.
func (r *Repository) ID() store.RepositoryID { return r.journal.Repository() }

// Memory implements store.Repository.
func (r *Repository) Memory() *store.Budget { return r.memory }

// View implements store.Repository.
func (r *Repository) View(ctx context.Context, read func(store.Snapshot) error) error {
	if err := r.calls.enter(ctx); err != nil {
		return err
	}
	defer r.calls.leave()
	s, _, err := r.snapshot()
	if err != nil {
		return err
	}
	defer s.catalogue.close()
	return read(&s)
}

// Update implements store.Repository.
func (r *Repository) Update(ctx context.Context, write func(store.Tx) error) error {
	if err := r.calls.enter(ctx); err != nil {
		return err
	}
	defer r.calls.leave()
	return r.queue.Update(ctx, write)
}

// WaitLog implements store.Repository.
func (r *Repository) WaitLog(ctx context.Context, name string, after uint64) error {
	for {
		grown := r.logGrowth.next()
		var length uint64
		err := r.View(ctx, func(s store.Snapshot) (err error) {
			length, err = s.LogLength(name)
			return err
		})
		if err != nil || length > after {
			return err
		}
		select {
		case <-grown:
		case <-ctx.Done():
		case <-r.stopUpkeep:
		}
	}
}

// Stats implements store.Repository.
func (r *Repository) Stats(ctx context.Context) (store.Stats, error) {
	if err := r.calls.enter(ctx); err != nil {
		return store.Stats{}, err
	}
	defer r.calls.leave()
	current := r.state.Load()
	stats := store.Stats{Backend: "bolt", Format: Format, Objects: current.totals.objects, ObjectBytes: current.totals.bytes}
	if text := r.writeError.Load(); text != nil {
		stats.WriteError = *text
	}
	segments, err := fs.ReadDir(r.root.FS(), JournalName)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return stats, err
	}
	// A file may go between the listing and the look at it.
	for _, segment := range segments {
		if info, err := segment.Info(); err == nil {
			stats.DiskBytes += uint64(info.Size())
		}
	}
	if info, err := r.root.Stat(catalogueName); err == nil {
		stats.DiskBytes += uint64(info.Size())
	}
	return stats, nil
}

// Close seals the journal and writes a last checkpoint, so that the next Open
// has nothing to replay. An error does not mean that a write was lost.
func (r *Repository) Close() error {
	if !r.calls.close() {
		return nil
	}
	close(r.stopUpkeep)
	r.upkeep.Wait()
	sealErr := r.journal.Seal() // first, since the checkpoint may be long
	err := r.checkpoint()
	if err == nil {
		err = r.checkpoint() // the first may have finished one that had failed
	}
	return errors.Join(sealErr, err, r.closeFiles())
}
