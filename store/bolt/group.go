package bolt

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/journal"
)

const (
	// fullGroupSize bounds how long a write waits behind the others of its group.
	fullGroupSize = 16 << 20
	// maxChangesSize keeps a group's changes within one frame.
	maxChangesSize = 1 << 30
	// keptChangesSize is the largest buffer of changes that the next group reuses.
	keptChangesSize = 2 << 20
)

// group is a store.Group. It holds the writer's lock from begin to Commit.
type group struct {
	tx
	repository *Repository
}

var errTight = fmt.Errorf("what is left is kept for unpinning and collecting: %w", syscall.ENOSPC)

func (r *Repository) beginGroup(store.Waiting) (_ store.Group, err error) {
	r.writer.Lock()
	defer func() {
		if err != nil {
			r.writer.Unlock()
		}
	}()
	// Without room for a checkpoint the tail may still take what makes room.
	lagging := r.awaitTailRoom()
	if lagging != nil && !journal.IsNoSpace(lagging) {
		return nil, r.stopWrites(lagging)
	}
	batch, err := r.journal.Begin()
	if err != nil {
		return nil, r.stopWrites(err)
	}
	e, err := r.newEditor()
	if err != nil {
		return nil, err
	}
	e.batch = batch
	e.changes = r.changes[:0]
	return &group{tx: tx{editor: e, now: r.options.Now().UTC(), tight: lagging != nil || r.journal.Tight()}, repository: r}, nil
}

// newEditor returns an editor of the present state, whose changes only it sees. The
// caller holds the writer's lock, and closes the editor's catalogue view.
func (r *Repository) newEditor() (editor, error) {
	s, current, err := r.snapshot()
	if err != nil {
		return editor{}, err
	}
	s.active.undoAfter(s.active.count) // what an edit that failed has left
	return editor{snapshot: s, totals: current.totals}, nil
}

func (g *group) Apply(write func(store.Tx) error) error {
	changes, bodies, items, totals := len(g.changes), g.batch.Count(), g.active.count, g.totals
	added := g.adds
	err := write(&g.tx)
	if errors.Is(err, errTight) {
		err = g.repository.stopWrites(errTight)
	}
	if err == nil && len(g.changes) > maxChangesSize {
		err = fault.Errorf(fault.ErrTooLarge, "a transaction changes more than %d bytes of records", maxChangesSize)
	}
	if err != nil {
		g.active.undoAfter(items)
		g.changes, g.totals, g.adds = g.changes[:changes], totals, added
		g.batch.Keep(bodies)
	}
	return err
}

func (g *group) Full() bool {
	return g.batch.Size()+int64(len(g.changes)) >= fullGroupSize || g.repository.tailIsFull(g.active, g.frozen)
}

func (g *group) Commit() error {
	r := g.repository
	defer r.writer.Unlock()
	g.catalogue.close()
	defer r.countUndone()
	if cap(g.changes) <= keptChangesSize {
		r.changes = g.changes
	}
	if len(g.changes) == 0 {
		return nil // all that the group saw was durable already
	}
	position, err := r.journal.Commit(g.batch, g.finish(), g.now)
	if err != nil && !g.adds && journal.IsNoSpace(err) && r.journal.SpendReserve() {
		position, err = r.journal.Commit(g.batch, g.finish(), g.now)
	}
	if err != nil {
		return r.stopWrites(err)
	}
	if r.commits.Add(1); !g.tight {
		r.resumeWrites()
	}
	r.publish(&g.editor, position)
	if g.appended {
		r.logs.Wake()
	}
	signal(r.written)
	return nil
}

// countUndone charges the tail for what was undone in it too, since only a
// checkpoint frees that, and asks for one if it is due.
func (r *Repository) countUndone() {
	if next := *r.state.Load(); next.active.count < next.active.length {
		next.active.undoAfter(next.active.count)
		r.state.Store(new(next))
	}
	if r.checkpointIsDue() {
		signal(r.checkpointWanted)
	}
}

func (r *Repository) resumeWrites() {
	if r.writeError.Swap(nil) != nil {
		r.log.Info("writes have resumed")
	}
}

// stopWrites reports a failure of the disk. The next group tries again.
func (r *Repository) stopWrites(cause error) error {
	err := fault.Errorf(fault.Unavailable, "the repository cannot be written: %w", cause)
	if journal.IsNoSpace(cause) {
		err = fault.Errorf(fault.NoSpace, "the repository's disk is full; writes resume once space is freed, as by `cairn gc --prune`: %w", cause)
	} else if _, inJournal := errors.AsType[*journal.Gap](cause); inJournal {
		err = fmt.Errorf("%w; run `cairn fsck --repair`", cause)
	} else if errors.Is(cause, fault.Corrupt) {
		err = cause
	}
	if r.writeError.Swap(new(err.Error())) == nil {
		r.log.Error("writes have stopped", "error", cause)
	}
	return err
}
