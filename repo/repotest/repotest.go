// Package repotest gives a test an open repository, and short ways to fill it.
// Each of them ends the test if it fails.
package repotest

import (
	"slices"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/refs"
	"github.com/cairn/cairn/repo"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/storetest"
)

// Fixture is a repository that is closed when its test ends.
type Fixture struct {
	testing.TB
	Dir  string
	Repo *repo.Repository
}

// New makes an empty repository.
func New(t testing.TB) *Fixture {
	f := &Fixture{TB: t, Dir: t.TempDir()}
	_, err := repo.Create(f.Dir)
	f.Must(err)
	f.Repo, err = repo.Open(f.Dir, nil)
	f.Must(err)
	t.Cleanup(func() { f.Must(f.Repo.Close()) })
	return f
}

// Must ends the test on an error.
func (f *Fixture) Must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// Encode makes an object, and does not store it.
func (f *Fixture) Encode(value interface{ Encode() (codec.Object, error) }) codec.Object {
	object, err := value.Encode()
	f.Must(err)
	return object
}

// Put stores objects unpinned, and returns the ID of the last.
func (f *Fixture) Put(objects ...codec.Object) codec.ID {
	for batch := range slices.Chunk(objects, 8192) {
		storetest.Put(f, f.Repo, false, batch...)
	}
	return objects[len(objects)-1].ID
}

// File stores an artifact.
func (f *Fixture) File(content string) codec.ID { return f.Put(storetest.Artifact(f, content)) }

// Nest stores depth states, of which the first holds the entry and each other
// the one before, as "d". It returns the last.
func (f *Fixture) Nest(entry codec.Entry, depth int) codec.ID {
	states := make([]codec.Object, depth)
	for i := range states {
		states[i] = f.Encode(codec.State{Entries: []codec.Entry{entry}})
		entry = codec.Entry{Name: "d", Kind: codec.KindDir, ID: states[i].ID}
	}
	return f.Put(states...)
}

// Pin pins an object.
func (f *Fixture) Pin(id codec.ID) { f.setPinned(id, true) }

// Unpin undoes Pin.
func (f *Fixture) Unpin(id codec.ID) { f.setPinned(id, false) }

func (f *Fixture) setPinned(id codec.ID, pinned bool) {
	storetest.Update(f, f.Repo, func(tx store.Tx) error { return tx.SetPinned(id, pinned) })
}

// Ref points a ref at an object.
func (f *Fixture) Ref(name string, id codec.ID) {
	f.Must(refs.Set(f.Context(), f.Repo, refs.Ref{Name: name, ID: id}, refs.Any))
}

// Run records a run in the context "c", and leaves it running if it has no outputs.
func (f *Fixture) Run(name string, input codec.ID, outputs ...codec.ID) *run.Run {
	key := run.Key{Context: "c", Run: name}
	started, err := f.Repo.Runs.Start(f.Context(), key, run.Header{Inputs: []codec.ID{input}})
	if f.Must(err); outputs == nil {
		return started
	}
	finished, err := f.Repo.Runs.Finish(f.Context(), key, run.Terminal{Status: run.Completed, Outputs: outputs}, nil)
	f.Must(err)
	return finished.Run
}
