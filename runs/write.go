package runs

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json"

	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store"
)

// basis is all that a write's rules look at.
type basis struct {
	reading
	// parent is looked for only when a run is to start.
	parent *run.Run
	// needs is what the plan's transaction will read, besides the run.
	needs store.Needs
	// after is the run as the plan leaves it, if it goes on running.
	after rawRun
}

// plan applies a write's rules, and does all the work that needs no
// transaction. It returns the rest, or nil if there is nothing to store.
type plan func(*basis) (func(store.Tx) error, error)

// write plans outside the transaction, so that the writer has only to see that the
// run is unchanged. If it has changed, write plans again inside.
func (k *Keeper) write(ctx context.Context, key run.Key, parent string, decide plan) error {
	needs := needsOf(key)
	if parent != "" {
		needs.Records = append(needs.Records, runKey(run.Key{Context: key.Context, Run: parent}))
	}
	b, apply := k.planOnRecent(key, decide)
	// Only a snapshot, which holds what is durable, can answer a replay or a refusal.
	if apply == nil {
		var err error
		b, err = store.Read(ctx, k.repo, func(snapshot store.Snapshot) (*basis, error) {
			return readBasis(snapshot, key, parent, new(reading))
		}, needs)
		if err == nil {
			apply, err = decide(b)
		}
		if err != nil || apply == nil {
			return err
		}
	}
	b.needs.Records = append(b.needs.Records, needs.Records...)
	err := k.repo.Update(ctx, func(tx store.Tx) error {
		same, err := b.holds(tx, key)
		if err != nil {
			return err
		}
		// What a child takes from its parent is fixed, but the parent may have come since.
		if orphan := b.Run == nil && parent != "" && b.parent == nil; same && !orphan {
			return apply(tx)
		}
		if b, err = readBasis(tx, key, parent, &b.reading); err != nil {
			return err
		}
		if apply, err = decide(b); err != nil || apply == nil {
			return err
		}
		return apply(tx)
	}, b.needs)
	if err == nil && b.after.record != nil {
		k.recent.keep(key, b.after)
	}
	return err
}

// planOnRecent returns no work unless the run, as it was last written here, calls for some.
func (k *Keeper) planOnRecent(key run.Key, decide plan) (*basis, func(store.Tx) error) {
	raw, found := k.recent.take(key)
	if !found {
		return nil, nil
	}
	guess, err := raw.parse(key, new(reading))
	if err != nil {
		return nil, nil
	}
	b := &basis{reading: guess}
	if apply, err := decide(b); err == nil {
		return b, apply
	}
	return nil, nil
}

func readBasis(snapshot store.Snapshot, key run.Key, parent string, earlier *reading) (b *basis, err error) {
	b = new(basis)
	if b.reading, err = read(snapshot, key, earlier); err == nil && b.Run == nil && parent != "" {
		b.parent, err = readBare(snapshot, run.Key{Context: key.Context, Run: parent})
	}
	return b, err
}

// Save starts a run or replaces its header, by the rules of run.Save. Inputs
// that are not stored are a *MissingError.
func (k *Keeper) Save(ctx context.Context, key run.Key, header run.Header) (*run.Run, error) {
	return k.save(ctx, key, header, run.Save)
}

// Start is Save by the rules of run.Start, so it never replaces a header.
func (k *Keeper) Start(ctx context.Context, key run.Key, header run.Header) (*run.Run, error) {
	return k.save(ctx, key, header, run.Start)
}

type headerRules func(key run.Key, stored, parent *run.Run, header run.Header, now run.Time) (saved *run.Run, changed bool, err error)

func (k *Keeper) save(ctx context.Context, key run.Key, header run.Header, rules headerRules) (saved *run.Run, err error) {
	if err := run.CheckHeader(key, &header); err != nil {
		return nil, err
	}
	err = k.write(ctx, key, header.Lineage.Parent, func(b *basis) (_ func(store.Tx) error, err error) {
		var changed bool
		if saved, changed, err = rules(key, b.Run, b.parent, header, run.At(k.now())); !changed {
			return nil, err
		}
		text, err := saved.BareText()
		b.needs.Objects = saved.Inputs
		value, index := new(Stored).value(text), reindex(b.Run, saved)
		b.after = b.rawRun
		b.after.record = value
		return func(tx store.Tx) error {
			if err := requireStored(tx, "inputs", saved.Inputs); err != nil {
				return err
			}
			return cmp.Or(tx.SetRecord(runKey(key), value), index.apply(tx))
		}, err
	})
	if err != nil {
		return nil, err
	}
	return saved, nil
}

// Record puts an invocation on a run, by the rules of run.Record.
func (k *Keeper) Record(ctx context.Context, key run.Key, invocation run.Invocation) (recorded *run.Run, err error) {
	if err := cmp.Or(key.Check(), invocation.Check()); err != nil {
		return nil, err
	}
	err = k.write(ctx, key, "", func(b *basis) (_ func(store.Tx) error, err error) {
		var changed *run.Invocation
		if recorded, changed, err = run.Record(key, b.Run, invocation); changed == nil {
			return nil, err
		}
		value, err := json.Marshal(changed)
		if err != nil {
			return nil, err
		}
		written := store.Record{Key: invocationKey(key, changed.ID), Value: value}
		b.after, err = b.withInvocation(written)
		return func(tx store.Tx) error {
			return cmp.Or(tx.SetRecord(written.Key, value), tx.SetRecord(runKey(key)+tallyMark, b.after.tally))
		}, err
	})
	if err != nil {
		return nil, err
	}
	return recorded, nil
}
