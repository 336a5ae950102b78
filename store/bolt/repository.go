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

	"golang.org/x/sync/semaphore"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/journal"
)

// Format is the version of the disk format.
const Format = journal.Format

// Repository is a store.Repository in a directory.
type Repository struct {
	dir      string
	root     journal.Dir
	segments journal.Dir
	options  Options
	log      *slog.Logger
	journal  *journal.Journal
	bodies   *bodies
	memory   *store.Budget
	queue    *store.Queue

	calls      store.Calls
	logs       store.LogWatch
	state      atomic.Pointer[state]
	writeError atomic.Pointer[string]
	commits    atomic.Uint64
	// salvage is set if the repository was opened only to be read and repaired.
	salvage *salvage
	// maintenance admits one Check or Compact.
	maintenance *semaphore.Weighted

	// writer is held to write the journal or to replace the state, and guards
	// the fields below it.
	writer          sync.Mutex
	tailRoom        sync.Cond
	frozenAt        *frozenState // the state whose tail is being checkpointed
	frozenSegment   uint32       // where the journal stood at the last freeze
	checkpointError error
	changes         encoder // the last group's, for its room
	// moving has the segments whose objects are not all located in their present
	// generation, with the one that they were in.
	moving map[uint32]uint32

	// checkpointing is held to write the catalogue, and guards the fields below it.
	checkpointing sync.Mutex
	checkpointed  checkpoint
	distrusted    bool

	written          chan struct{}
	checkpointWanted chan struct{}
	stopUpkeep       chan struct{}
	upkeep           sync.WaitGroup
}

// state is all that is durable at one moment. It is never changed.
type state struct {
	active, frozen tail
	catalogue      *catalogue
	// epoch changes when a checkpoint starts or ends, and with the catalogue.
	epoch    uint64
	totals   totals
	position journal.Position
}

// snapshot pairs the state with a view of the catalogue from the same epoch.
// Within an epoch, only keys that the frozen tail hides change in the catalogue.
func (r *Repository) snapshot() (snapshot, *state, error) {
	for {
		before := r.state.Load()
		view, err := before.catalogue.view()
		if err != nil && r.state.Load().catalogue != before.catalogue {
			continue
		} else if err != nil {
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
	r.state.Store(&state{active: e.active, frozen: e.frozen, catalogue: e.catalogue.of, epoch: e.epoch, totals: e.totals, position: position})
}

// ID implements store.Repository.
func (r *Repository) ID() store.RepositoryID { return r.journal.Repository() }

// Memory implements store.Repository.
func (r *Repository) Memory() *store.Budget { return r.memory }

// View implements store.Repository.
func (r *Repository) View(ctx context.Context, read func(store.Snapshot) error, _ ...store.Needs) error {
	if err := r.calls.Enter(ctx); err != nil {
		return err
	}
	defer r.calls.Leave()
	s, _, err := r.snapshot()
	if err != nil {
		return err
	}
	defer s.catalogue.close()
	return read(&s)
}

// Update implements store.Repository.
func (r *Repository) Update(ctx context.Context, write func(store.Tx) error, _ ...store.Needs) error {
	if err := r.calls.Enter(ctx); err != nil {
		return err
	}
	defer r.calls.Leave()
	if r.salvage != nil {
		return errReadOnly
	}
	return r.queue.Update(ctx, write, nil)
}

// WaitLog implements store.Repository.
func (r *Repository) WaitLog(ctx context.Context, name string, after uint64) error {
	return r.logs.Wait(ctx, r, name, after)
}

// Stats implements store.Repository.
func (r *Repository) Stats(ctx context.Context) (store.Stats, error) {
	if err := r.calls.Enter(ctx); err != nil {
		return store.Stats{}, err
	}
	defer r.calls.Leave()
	current := r.state.Load()
	stats := store.Stats{Backend: "bolt", Format: Format, Objects: current.totals.objects, ObjectBytes: current.totals.bytes}
	if text := r.writeError.Load(); text != nil {
		stats.WriteError = *text
	}
	if free, total, err := r.root.Space(); err == nil && total > 0 {
		stats.FreeBytes = new(uint64(free))
	}
	stats.Commits, stats.DiskBytes = r.commits.Load(), r.diskBytes()
	return stats, nil
}

// diskBytes passes over a file that goes between the listing and the look at it.
func (r *Repository) diskBytes() (total uint64) {
	names, _ := fs.Glob(r.root.FS(), JournalName+"/*.seg") // fails only for a bad pattern
	for _, name := range append(names, catalogueName) {
		if info, err := r.root.Stat(name); err == nil {
			total += uint64(info.Size())
		}
	}
	return total
}

// Close seals the journal and writes a last checkpoint, so that the next Open
// has nothing to replay. An error does not mean that a write was lost.
func (r *Repository) Close() error {
	if !r.calls.Close() {
		return nil
	}
	close(r.stopUpkeep)
	r.logs.Wake()
	r.upkeep.Wait()
	if r.salvage != nil {
		return r.closeFiles()
	}
	sealErr := r.journal.Seal() // first, since the checkpoint may be long
	err := r.checkpoint()
	if err == nil {
		err = r.checkpoint() // the first may have finished one that had failed
	}
	if err != nil && journal.IsNoSpace(err) {
		err = nil // the next start replays more, and that is all
	}
	return errors.Join(sealErr, err, r.closeFiles())
}
