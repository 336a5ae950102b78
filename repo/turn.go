package repo

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store"
)

const (
	// leaseTable has a record for each turn that a daemon of a shared repository holds.
	leaseTable = "xl"
	// leaseTime is how long the turn of a daemon that has died stays taken.
	leaseTime    = 15 * time.Second
	leaseRenewal = leaseTime / 5
	leasePoll    = 200 * time.Millisecond
)

var errTurnTaken = errors.New("the turn is taken")

// turn lets one piece of long work run at a time. Among the daemons of a shared
// repository it is a lease, by the database's clock. A daemon that stalls can lose
// it unawares, so the store's soundness must never rest on a turn: without one,
// work may only fail or be done twice.
type turn struct {
	here   chan struct{}
	shared store.Repository // nil if there is one daemon
	key    string
	holder string
}

type lease struct {
	Holder string    `json:"holder"`
	Until  time.Time `json:"until"`
}

func newTurn(name string, shared store.Repository) *turn {
	return &turn{here: make(chan struct{}, 1), shared: shared, key: leaseTable + name, holder: rand.Text()}
}

// await waits for the turn.
func (t *turn) await(ctx context.Context) (end func(), err error) { return t.take(ctx, ctx.Done()) }

// take waits for the turn until giveUp, which ctx must close too. Giving up cuts
// no claim short, so a slow database is never taken for a holder.
func (t *turn) take(ctx context.Context, giveUp <-chan struct{}) (end func(), err error) {
	select {
	case t.here <- struct{}{}:
	case <-giveUp:
		return nil, cmp.Or(ctx.Err(), errTurnTaken)
	}
	for err = t.claim(ctx); errors.Is(err, errTurnTaken); err = t.claim(ctx) {
		select {
		case <-time.After(leasePoll):
		case <-giveUp:
			return t.keep(cmp.Or(ctx.Err(), errTurnTaken))
		}
	}
	return t.keep(err)
}

// try takes the turn, or returns errTurnTaken.
func (t *turn) try(ctx context.Context) (end func(), err error) {
	const windDown = time.Second // for a holder that was just interrupted
	patience, cancel := context.WithTimeout(ctx, windDown)
	defer cancel()
	return t.take(ctx, patience.Done())
}

// keep renews the lease until the turn ends, unless claiming it failed.
func (t *turn) keep(claiming error) (end func(), err error) {
	if claiming != nil {
		<-t.here
		return nil, claiming
	}
	if t.shared == nil {
		return func() { <-t.here }, nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	released := make(chan struct{})
	go func() {
		defer close(released)
		for ctx.Err() == nil {
			select {
			case <-time.After(leaseRenewal):
				_ = t.claim(ctx) // the next may succeed
			case <-ctx.Done():
			}
		}
		// If this fails, the lease runs out.
		_ = t.unlessTaken(context.Background(), func(tx store.Tx) error { return tx.DeleteRecord(t.key) })
	}()
	return func() {
		cancel()
		<-released
		<-t.here
	}, nil
}

func (t *turn) claim(ctx context.Context) error {
	if t.shared == nil {
		return nil
	}
	err := t.unlessTaken(ctx, func(tx store.Tx) error {
		record, err := json.Marshal(lease{t.holder, tx.Now().Add(leaseTime)})
		if err != nil {
			return err
		}
		return tx.SetRecord(t.key, record)
	})
	if errors.Is(err, fault.NoSpace) { // a full disk must not keep a collection from making room
		return nil
	}
	return err
}

// unlessTaken treats a lease that cannot be read as one that has run out.
func (t *turn) unlessTaken(ctx context.Context, write func(store.Tx) error) error {
	return t.shared.Update(ctx, func(tx store.Tx) error {
		record, found, err := tx.Record(t.key)
		if err != nil {
			return err
		}
		var held lease
		if found && json.Unmarshal(record, &held) == nil && held.Holder != t.holder && held.Until.After(tx.Now()) {
			return errTurnTaken
		}
		return write(tx)
	}, store.Needs{Records: []string{t.key}})
}

// BeginImport waits until no other import runs, on any machine, so that none
// changes what another has checked.
func (r *Repository) BeginImport(ctx context.Context) (end func(), err error) {
	return r.importing.await(ctx)
}

// BeginCollection is fault.Conflict while another collection runs, on any machine.
func (r *Repository) BeginCollection(ctx context.Context) (end func(), err error) {
	if end, err = r.collecting.try(ctx); errors.Is(err, errTurnTaken) {
		err = fault.Errorf(fault.Conflict, "another collection is running; wait for it to end")
	}
	return end, err
}
