package bolt

import (
	"errors"
	"slices"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/journal"
)

const (
	// fullGroupSize bounds how long a write waits behind the others of its group.
	fullGroupSize = 16 << 20
	// maxChangesSize keeps a group's changes within one frame.
	maxChangesSize = 1 << 30
)

// group is a store.Group. It holds the writer's lock from begin to Commit.
type group struct {
	tx
	repository *Repository
}

func (r *Repository) beginGroup() (_ store.Group, err error) {
	r.writer.Lock()
	defer func() {
		if err != nil {
			r.writer.Unlock()
		}
	}()
	if err := r.awaitTailRoom(); err != nil {
		return nil, r.stopWrites(err)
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
	return &group{tx: tx{editor: e, now: r.options.Now().UTC()}, repository: r}, nil
}

// newEditor returns an editor of a private copy of the present state. The
// caller holds the writer's lock, and closes the editor's catalogue view.
func (r *Repository) newEditor() (editor, error) {
	s, current, err := r.snapshot()
	if err != nil {
		return editor{}, err
	}
	s.active = s.active.clone()
	return editor{snapshot: s, totals: current.totals}, nil
}

func (g *group) Apply(write func(store.Tx) error) error {
	changes, bodies, totals := len(g.changes), g.batch.Count(), g.totals
	g.undo = g.undo[:0]
	err := write(&g.tx)
	if err == nil && len(g.changes) > maxChangesSize {
		err = fault.Errorf(fault.ErrTooLarge, "a transaction changes more than %d bytes of records", maxChangesSize)
	}
	if err != nil {
		for _, replaced := range slices.Backward(g.undo) {
			g.active.undo(replaced)
		}
		g.changes, g.totals = g.changes[:changes], totals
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
	if len(g.changes) == 0 {
		return nil // all that the group saw was durable already
	}
	position, err := r.journal.Commit(g.batch, g.finish(), g.now)
	if err != nil {
		return r.stopWrites(err)
	}
	if r.writeError.Swap(nil) != nil {
		r.log.Info("writes have resumed")
	}
	r.publish(&g.editor, position)
	if g.appended {
		r.logGrowth.announce()
	}
	signal(r.written)
	if r.checkpointIsDue() {
		signal(r.checkpointWanted)
	}
	return nil
}

// stopWrites reports a failure of the disk. The next group tries again.
func (r *Repository) stopWrites(cause error) error {
	err := fault.Errorf(fault.Unavailable, "the repository cannot be written: %w", cause)
	if journal.IsNoSpace(cause) {
		err = fault.Errorf(fault.NoSpace, "the repository's disk is full; writes resume once space is freed: %w", cause)
	} else if errors.Is(cause, fault.Corrupt) {
		err = cause
	}
	if r.writeError.Swap(new(err.Error())) == nil {
		r.log.Error("writes have stopped", "error", cause)
	}
	return err
}
