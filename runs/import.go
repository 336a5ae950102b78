package runs

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"reflect"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store"
)

// Copy is a run from another repository, which an audit has found sound.
type Copy struct {
	// Its Event is 0 unless the copy is Exact.
	Stored
	// Exact says that this repository is a backup of the other: an ended run
	// keeps the number of its event, and a running one may not be ahead here.
	Exact bool
}

// Arrival is what a copy does to the repository.
type Arrival int

const (
	Known    Arrival = iota // the same run is stored, or a later state of it
	New                     // no such run was stored
	Advanced                // it was stored as running
)

// Arrival says what importing the copy would do, or why it is a conflict.
func (c *Copy) Arrival(snapshot store.Snapshot) (Arrival, error) {
	arrival, _, err := c.meet(snapshot)
	return arrival, err
}

// touch makes the reads that an import of the copy would, for store.Rehearse.
func (c *Copy) touch(snapshot store.Snapshot) error {
	needs := store.Needs{Objects: heldInputs(c.Run)}
	if c.Run.Outcome != nil {
		needs.Objects = []codec.ID{*c.Run.Outcome}
	}
	var err error
	if c.ReceiptNumber > 0 {
		_, err = receipts.ReadReceipt(snapshot, c.Chain, c.ReceiptNumber)
	}
	return cmp.Or(err, snapshot.Expect(needs), touch(snapshot, c.Run.Key()))
}

func (c *Copy) meet(snapshot store.Snapshot) (Arrival, reading, error) {
	key := c.Run.Key()
	if err := cmp.Or(key.Check(), c.Run.CheckSettled()); err != nil {
		return Known, reading{}, err
	}
	here, err := read(snapshot, key, new(reading))
	if err != nil || here.Run == nil {
		return New, here, err
	}
	refuse := func(reason run.Reason, what string) (Arrival, reading, error) {
		return Known, here, &run.Conflict{Reason: reason, Message: fmt.Sprintf("%s %s", key, what), Stored: here.Run}
	}
	switch advances, err := run.Advances(here.Run, c.Run); {
	case err != nil:
		return Known, here, err
	case advances:
		return Advanced, here, nil
	case c.Run.Ended() && (here.Chain != c.Chain || here.ReceiptNumber != c.ReceiptNumber):
		return refuse(run.TerminalMismatch, "has another receipt here than in the copy")
	case !c.Exact:
	case here.Event != c.Event:
		return refuse(run.RunEnded, fmt.Sprintf("has ended here as event %d, which it has not at the source", here.Event))
	case c.Run.Ended():
	case !here.Run.Precedes(c.Run):
		return refuse(run.StaleVersion, "is further on here than at the source")
	case len(c.Run.Invocations) > 0 && !reflect.DeepEqual(here.Run.Invocations, c.Run.Invocations):
		return Advanced, here, nil
	}
	return Known, here, nil
}

// Import stores copies in one transaction, each ended one with its event. Their
// objects and receipts must be stored already. It says what each did.
func (k *Keeper) Import(ctx context.Context, copies []Copy) ([]Arrival, error) {
	ready := make([]arriving, len(copies))
	for i := range copies {
		if err := ready[i].prepare(copies[i]); err != nil {
			return nil, err
		}
	}
	arrivals := make([]Arrival, len(copies))
	return arrivals, k.repo.Update(ctx, func(tx store.Tx) (err error) {
		if err := store.Rehearse(tx, copies, func(trial store.Snapshot, c Copy) error { return c.touch(trial) }); err != nil {
			return err
		}
		for i := range ready {
			if arrivals[i], err = ready[i].apply(tx); err != nil {
				return err
			}
		}
		return nil
	})
}

// arriving is a copy that is ready for its transaction.
type arriving struct {
	Copy
	text        []byte
	invocations [][]byte
}

func (a *arriving) prepare(c Copy) (err error) {
	a.Copy = c
	if a.invocations, err = c.Run.InvocationTexts(); err == nil {
		a.text, err = c.Run.BareText()
	}
	return err
}

func (a *arriving) apply(tx store.Tx) (Arrival, error) {
	arrival, here, err := a.meet(tx)
	if err != nil || arrival == Known {
		return arrival, err
	}
	key := a.Run.Key()
	if a.Run.Ended() {
		err = a.end(tx)
	} else {
		err = requireStored(tx, "inputs", a.Run.Inputs)
	}
	for i, value := range a.invocations {
		err = cmp.Or(err, tx.SetRecord(invocationKey(key, a.Run.Invocations[i].ID), value))
	}
	if len(a.invocations) > 0 {
		tally, badTally := nextTally(here.tally, a.invocations...)
		err = cmp.Or(err, badTally, tx.SetRecord(runKey(key)+tallyMark, tally))
	}
	return arrival, cmp.Or(err, tx.SetRecord(runKey(key), a.value(a.text)), reindex(here.Run, a.Run).apply(tx))
}

func (a *arriving) end(tx store.Tx) error {
	key := a.Run.Key()
	if a.Run.Outcome == nil {
		return fault.Errorf(fault.Invalid, "the %s has ended with no outcome", key)
	}
	if err := cmp.Or(requireStored(tx, "outcome", []codec.ID{*a.Run.Outcome}), a.requireReceipt(tx)); err != nil {
		return err
	}
	event, err := tx.Append(eventLog, []byte(nameOf(key)))
	if err == nil && a.Exact && event != a.Event {
		return fault.Errorf(fault.Conflict, "the %s is event %d at the source, and would be event %d here", key, a.Event, event)
	}
	a.Event = event
	return err
}

func (a *arriving) requireReceipt(snapshot store.Snapshot) error {
	if a.ReceiptNumber == 0 {
		return nil
	}
	stored, err := receipts.ReadReceipt(snapshot, a.Chain, a.ReceiptNumber)
	if err != nil || bytes.Equal(stored.Receipt, a.Run.Receipt) {
		return err
	}
	here, hereErr := oer.Parse(stored.Receipt)
	there, thereErr := oer.Parse(a.Run.Receipt)
	if err := cmp.Or(hereErr, thereErr); err != nil || here.Hash() == there.Hash() {
		return err
	}
	return fault.Errorf(fault.Conflict, "receipt %d of %q is not the receipt of the %s", a.ReceiptNumber, a.Chain, a.Run.Key())
}
