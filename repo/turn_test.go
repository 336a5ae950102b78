package repo

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/postgres/sharedtest"
)

func TestMain(m *testing.M) {
	m.Run()
	if err := sharedtest.StopAll(); err != nil {
		panic(err)
	}
}

func need(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func twoMachines(t *testing.T) (a, b *Repository) {
	database := sharedtest.Database(t)
	join := func() *Repository {
		dir := t.TempDir()
		_, err := Join(t.Context(), dir, database, "")
		need(t, err)
		r, err := Open(dir, nil)
		need(t, err)
		t.Cleanup(func() { need(t, r.Close()) })
		return r
	}
	return join(), join()
}

func TestOneCollectionAtATime(t *testing.T) {
	dir := t.TempDir()
	_, err := Create(dir)
	need(t, err)
	r, err := Open(dir, nil)
	need(t, err)
	defer func() { need(t, r.Close()) }()
	for range 2 {
		end, err := r.BeginCollection(t.Context())
		need(t, err)
		if _, err := r.BeginCollection(t.Context()); !errors.Is(err, fault.Conflict) {
			t.Errorf("a second collection: %v", err)
		}
		end()
	}
}

func TestTurnsHoldAcrossMachines(t *testing.T) {
	a, b := twoMachines(t)
	endCollection, err := a.BeginCollection(t.Context())
	need(t, err)
	endImport, err := a.BeginImport(t.Context())
	need(t, err)
	for _, r := range []*Repository{a, b} {
		if _, err := r.BeginCollection(t.Context()); !errors.Is(err, fault.Conflict) {
			t.Fatalf("a second collection: %v", err)
		}
		brief, cancel := context.WithTimeout(t.Context(), 2*leasePoll)
		_, err := r.BeginImport(brief)
		if cancel(); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("a second import: %v", err)
		}
	}
	endCollection()
	time.AfterFunc(leasePoll, endImport)
	for _, begin := range []func(context.Context) (func(), error){b.BeginCollection, b.BeginImport, a.BeginCollection, a.BeginImport} {
		end, err := begin(t.Context())
		need(t, err)
		end()
	}
}

func TestACollectionFollowsOneThatEndsOnAnotherMachine(t *testing.T) {
	a, b := twoMachines(t)
	end, err := a.BeginCollection(t.Context())
	need(t, err)
	b.collecting.shared = afterRefusal{b.Repository, end}
	end, err = b.BeginCollection(t.Context())
	need(t, err)
	end()
}

// afterRefusal calls then when a write finds the turn taken.
type afterRefusal struct {
	store.Repository
	then func()
}

func (r afterRefusal) Update(ctx context.Context, write func(store.Tx) error, needs ...store.Needs) error {
	err := r.Repository.Update(ctx, write, needs...)
	if errors.Is(err, errTurnTaken) {
		r.then()
	}
	return err
}

func TestALeaseIsRenewedOrRunsOut(t *testing.T) {
	a, b := twoMachines(t)
	key := a.collecting.key
	runOut, err := json.Marshal(lease{Holder: "a daemon that died", Until: time.Now().Add(-time.Minute)})
	need(t, err)
	need(t, a.Update(t.Context(), func(tx store.Tx) error { return tx.SetRecord(key, runOut) }))
	end, err := b.BeginCollection(t.Context())
	need(t, err)
	defer end()
	read := func() string {
		record, err := store.Read(t.Context(), a, func(s store.Snapshot) ([]byte, error) {
			record, _, err := s.Record(key)
			return record, err
		})
		need(t, err)
		return string(record)
	}
	for first, giveUp := read(), time.Now().Add(time.Minute); read() == first; time.Sleep(leasePoll) {
		if time.Now().After(giveUp) {
			t.Fatal("the lease was not renewed")
		}
	}
	if _, err := a.BeginCollection(t.Context()); !errors.Is(err, fault.Conflict) {
		t.Fatalf("a second collection: %v", err)
	}
}
