package runs

import (
	"context"
	"errors"
	"iter"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store"
)

// Find returns a run, or fault.NotFound.
func (k *Keeper) Find(ctx context.Context, key run.Key) (Stored, error) {
	if err := key.Check(); err != nil {
		return Stored{}, err
	}
	return store.Read(ctx, k.repo, func(snapshot store.Snapshot) (Stored, error) { return Read(snapshot, key) }, needsOf(key))
}

// Invocations returns a run's invocations in order, and none if there is no such run.
func (k *Keeper) Invocations(ctx context.Context, key run.Key) ([]run.Invocation, error) {
	stored, err := k.Find(ctx, key)
	if errors.Is(err, fault.NotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return stored.Run.Invocations, nil
}

// Contexts yields the contexts that have runs, and whose names sort above after.
func (k *Keeper) Contexts(ctx context.Context, after string) iter.Seq2[string, error] {
	return store.Converted(store.ScanRecords(ctx, k.repo, contextTable, after), func(record store.Record) (string, error) {
		return record.Key, nil
	})
}
