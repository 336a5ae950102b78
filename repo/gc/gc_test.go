package gc_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/refs"
	"github.com/cairn/cairn/repo"
	"github.com/cairn/cairn/repo/gc"
	"github.com/cairn/cairn/repo/gc/tally"
	"github.com/cairn/cairn/repo/repotest"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/storetest"
)

type fixture struct{ *repotest.Fixture }

func newFixture(t testing.TB) *fixture { return &fixture{repotest.New(t)} }

func (f *fixture) state(name string, kind codec.Kind, ids ...codec.ID) codec.ID {
	var state codec.State
	for i, id := range ids {
		state.Entries = append(state.Entries, codec.Entry{Name: fmt.Sprintf("%s%03d", name, i), Kind: kind, ID: id})
	}
	return f.Put(f.Encode(state))
}

// tree is a state of new files.
func (f *fixture) tree(name string, files int) codec.ID {
	ids := make([]codec.ID, files)
	for i := range ids {
		ids[i] = f.File(fmt.Sprint(i, " of ", name))
	}
	return f.state(name, codec.KindFile, ids...)
}

// prune collects with no grace, and calls meanwhile between marking and deleting.
func (f *fixture) prune(meanwhile func()) *tally.Report {
	f.Helper()
	report, err := gc.Collect(f.Context(), f.Repo, gc.Options{Prune: true, KeepFrom: time.Now(), Progress: func(p tally.Progress) {
		if meanwhile != nil && p == (tally.Progress{Phase: tally.Deleting}) {
			meanwhile()
		}
	}})
	f.Must(err)
	return report
}

func (f *fixture) expectObjects(want uint64) {
	f.Helper()
	stats, err := f.Repo.Stats(f.Context())
	if f.Must(err); stats.Objects != want {
		f.Fatalf("%d objects are stored, want %d", stats.Objects, want)
	}
}

// damage flips a bit of text in the journal, and has the catalogue rebuilt if asked to.
func (f *fixture) damage(text string, rebuild bool) {
	f.Must(f.Repo.Close())
	segments, err := filepath.Glob(filepath.Join(f.Dir, "journal", "*.seg"))
	f.Must(err)
	journal, err := os.ReadFile(segments[0])
	f.Must(err)
	journal[bytes.Index(journal, []byte(text))] ^= 1
	f.Must(os.WriteFile(segments[0], journal, 0o600))
	if rebuild {
		f.Must(os.Remove(filepath.Join(f.Dir, "cairn.db")))
	}
	f.Repo, err = repo.Open(f.Dir, nil)
	f.Must(err)
}

func TestEachRootKeepsWhatItReaches(t *testing.T) {
	f := newFixture(t)
	pinned := f.tree("pinned", 20)
	f.Pin(pinned)
	f.Pin(f.Put(storetest.Linker(t, pinned, codec.Sum([]byte("absent")))))
	f.Ref("moved", f.tree("former", 1))
	f.Ref("moved", pinned)
	f.Ref("deleted", f.tree("deleted", 2))
	_, err := refs.Delete(f.Context(), f.Repo, "deleted", refs.Any)
	f.Must(err)
	f.Run("running", f.tree("input", 1))
	f.Run("ended", f.File("read"), f.tree("written", 1))
	garbage := f.state("top", codec.KindDir, f.tree("wide", 30), f.tree("narrow", 2), pinned)
	old := f.tree("old", 1)
	options := gc.Options{KeepFrom: time.Now()}
	f.state("new", codec.KindDir, old)

	for _, options.Prune = range []bool{false, true} {
		f.expectObjects(22 + 5 + 6 + 3 + 35)
		r, err := gc.Collect(t.Context(), f.Repo, options)
		f.Must(err)
		got := []uint64{r.Kept.Pins.Objects, r.Kept.Refs.Objects, r.Kept.Runs.Objects, r.Kept.Grace.Objects, r.Garbage.Objects, r.Unresolved}
		if !r.OK || !slices.Equal(got, []uint64{22, 5, 6, 3, 35, 1}) || len(r.Garbage.Types) != 2 ||
			!slices.Equal(r.Garbage.Top, []tally.Object{{ID: garbage, Type: codec.TypeState}}) {
			t.Fatalf("%+v", r)
		}
	}
	f.expectObjects(22 + 5 + 6 + 3)
}

func TestWritesAfterMarkingSpareANominee(t *testing.T) {
	for name, write := range map[string]func(*fixture, codec.ID){
		"pin":       (*fixture).Pin,
		"ref":       func(f *fixture, id codec.ID) { f.Ref("r", id) },
		"run":       func(f *fixture, id codec.ID) { f.Run("r", id) },
		"ended run": func(f *fixture, id codec.ID) { f.Run("r", f.File("input"), id) },
		"referrer":  func(f *fixture, id codec.ID) { f.state("above", codec.KindDir, id) },
		"put again": func(f *fixture, id codec.ID) { f.state("tree", codec.KindFile, storetest.Artifact(f, "0 of tree").ID) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			tree := f.tree("tree", 1)
			f.File("garbage")
			if r := f.prune(func() { write(f, tree) }); r.Kept.Spared.Objects != 2 || r.Garbage.Objects != 1 {
				t.Fatalf("%+v", r)
			}
		})
	}
}

func TestAnOutcomeIsKeptOnlyByItsRun(t *testing.T) {
	f, other := newFixture(t), newFixture(t)
	envelope, err := storetest.Get(other.Repo, *other.Run("r", other.File("in"), other.File("out")).Outcome)
	f.Must(err)
	claim, err := codec.Parse([]byte(envelope))
	f.Must(err)
	f.File("out")
	f.Run("r", f.File("in"), f.File("another"))
	f.Put(claim)
	if r := f.prune(nil); r.Garbage.Objects != 2 || r.Kept.Runs.Objects != 3 {
		t.Fatalf("%+v", r)
	}
}

func TestAMissingObjectDeletesNothing(t *testing.T) {
	for name, hold := range map[string]func(*fixture, codec.ID){
		"link": func(f *fixture, id codec.ID) { f.Pin(f.state("s", codec.KindFile, id)) },
		"ref":  func(f *fixture, id codec.ID) { f.Ref("r", id) },
		"run":  func(f *fixture, id codec.ID) { f.Run("r", id) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			lost, garbage := f.File("lost"), f.File("garbage")
			hold(f, lost)
			storetest.Update(t, f.Repo, func(tx store.Tx) error { return tx.DeleteObject(lost) })
			r := f.prune(nil)
			if r.OK || len(r.Damage) != 1 || r.Damage[0].ID != lost || r.Damage[0].Code != tally.Missing || !storetest.Stat(t, f.Repo, garbage).Stored {
				t.Fatalf("%+v", r)
			}
		})
	}
}

func TestADamagedState(t *testing.T) {
	for _, rebuild := range []bool{false, true} {
		for _, pinned := range []string{"never", "before", "meanwhile"} {
			t.Run(fmt.Sprintf("pinned %s, rebuild %t", pinned, rebuild), func(t *testing.T) {
				f := newFixture(t)
				bad := f.tree("victim", 1)
				top := f.state("top", codec.KindDir, bad)
				f.damage("victim000", rebuild)
				if pinned == "before" {
					f.Pin(top)
				}
				r := f.prune(func() {
					if pinned == "meanwhile" {
						f.Pin(top)
					}
				})
				if pinned == "never" {
					f.expectObjects(0)
				} else if f.expectObjects(3); r.OK || r.Damage[0].ID != bad {
					t.Fatalf("%+v", r)
				}
			})
		}
	}
}

func TestCancelled(t *testing.T) {
	f := newFixture(t)
	f.tree("garbage", 1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := gc.Collect(ctx, f.Repo, gc.Options{Prune: true, KeepFrom: time.Now(), Progress: func(p tally.Progress) {
		if p.Phase == tally.Deleting {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	f.expectObjects(2)
	f.prune(nil)
	f.expectObjects(0)
}
