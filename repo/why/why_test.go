package why_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/refs"
	"github.com/cairn/cairn/repo/repotest"
	"github.com/cairn/cairn/repo/why"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/storetest"
)

type fixture struct{ *repotest.Fixture }

func newFixture(t testing.TB) *fixture { return &fixture{repotest.New(t)} }

func (f *fixture) state(kind codec.Kind, id codec.ID, names ...string) codec.Object {
	var state codec.State
	for _, name := range names {
		state.Entries = append(state.Entries, codec.Entry{Name: name, Kind: kind, ID: id})
	}
	return f.Encode(state)
}

func (f *fixture) search(id codec.ID, steps int, skip uint64) (reasons []why.Reason, cut bool) {
	f.Must(f.Repo.View(f.Context(), func(snapshot store.Snapshot) error {
		search := why.NewSearch(f.Context(), snapshot, id, steps)
		for reason, err := range search.Reasons(skip) {
			f.Must(err)
			reasons = append(reasons, reason)
		}
		cut = search.Cut()
		return nil
	}))
	return reasons, cut
}

func (f *fixture) expect(id codec.ID, want ...string) {
	f.Helper()
	reasons, cut := f.search(id, 5000, 0)
	var got []string
	for _, r := range reasons {
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(r.Kind, r.Ref, r.Run.Run, r.Status, r.Path, r.Stream)), " "))
	}
	if slices.Sort(got); cut || !slices.Equal(got, want) {
		f.Errorf("got %q (cut: %t), want %q", got, cut, want)
	}
}

func TestRunsRefsAndPins(t *testing.T) {
	f := newFixture(t)
	file, other := f.File("x"), f.File("y")
	inner := f.Put(f.state(codec.KindFile, file, "x.csv"))
	in, out := f.Put(f.state(codec.KindDir, inner, "in")), f.Put(f.state(codec.KindDir, inner, "out"))
	f.expect(file)
	f.Pin(in)
	for _, ref := range []refs.Ref{{Name: "old", ID: in}, {Name: "old", ID: other}, {Name: "new", ID: out}} {
		f.Must(refs.Set(t.Context(), f.Repo, ref, refs.Any))
	}
	f.Run("busy", file)
	f.Run("same", inner, inner)
	copied := f.Run("copy", in, out)
	f.expect(file, "pin in/x.csv", "read busy RUNNING", "read copy COMPLETED in/x.csv", "read same COMPLETED x.csv",
		"ref new out/x.csv", "ref_log old in/x.csv", "wrote copy COMPLETED out/x.csv", "wrote same COMPLETED x.csv")
	f.expect(*copied.Outcome, "ended copy COMPLETED")
	f.expect(codec.ID{1})
}

func TestAPartLiesAtItsFile(t *testing.T) {
	f := newFixture(t)
	part := f.File("x")
	parts := f.Put(f.Encode(codec.Parts{Parts: []codec.Part{{ID: part, Size: 1}, {ID: part, Size: 1}}}))
	f.Run("r", f.Put(f.state(codec.KindFile, parts, "big")))
	f.expect(part, "read r RUNNING big")
}

func TestEvidenceDoesNotMakeItsSubjectWritten(t *testing.T) {
	f := newFixture(t)
	source, stdout, stderr := f.File("source"), f.File("out"), f.File("err")
	in := f.Put(f.state(codec.KindFile, source, "a.c"))
	evidence := f.Put(f.Encode(codec.ExecutedEvidence{Subject: in, Argv: []string{"cc"}, StartedAt: time.Unix(0, 0), Stdout: stdout, Stderr: stderr}))
	f.Run("build", in, evidence)
	f.expect(source, "read build COMPLETED a.c")
	f.expect(stdout, "wrote build COMPLETED stdout")
	f.expect(stderr, "wrote build COMPLETED stderr")
	f.Run("review", evidence)
	f.expect(source, "linked review RUNNING a.c", "read build COMPLETED a.c")
}

func TestAnOutcomeCountsOnlyIfItsRunNamesIt(t *testing.T) {
	f := newFixture(t)
	file, other := f.File("x"), f.File("y")
	ended := f.Run("ended", other, other)
	f.Run("running", other)
	for _, name := range []string{"ended", "running", "absent", strings.Repeat("x", 70_000)} {
		f.Put(f.Encode(codec.Outcome{
			Context: "c", Run: name, Status: "COMPLETED", Fingerprint: ended.Fingerprint, FinishedAt: time.Unix(0, 0), Outputs: []codec.ID{file},
		}))
	}
	f.expect(file)
}

func TestEachObjectIsMetOnceAmong2To100Paths(t *testing.T) {
	f := newFixture(t)
	file := f.File("x")
	level := []codec.Object{f.state(codec.KindFile, file, "l"), f.state(codec.KindFile, file, "r")}
	all := slices.Clone(level)
	for range 100 {
		join := func(left, right string) codec.Object {
			return f.Encode(codec.State{Entries: []codec.Entry{{Name: left, Kind: codec.KindDir, ID: level[0].ID}, {Name: right, Kind: codec.KindDir, ID: level[1].ID}}})
		}
		level = []codec.Object{join("a", "b"), join("c", "d")}
		all = append(all, level...)
	}
	f.Pin(f.Put(all...))
	reasons, cut := f.search(file, 402, 0) // as many steps as there are links
	if cut || len(reasons) != 1 || strings.Count(reasons[0].Path, "/") != 100 || reasons[0].PathCut {
		t.Errorf("got %v, cut: %t", reasons, cut)
	}
}

// chain nests a file in that many directories, and pins the outermost.
func (f *fixture) chain(depth int) codec.ID {
	file := f.File("deep")
	f.Pin(f.Nest(codec.Entry{Name: "f", Kind: codec.KindFile, ID: file}, depth))
	return file
}

// crowd puts a file in that many directories, each inside a pinned one.
func (f *fixture) crowd(width int) codec.ID {
	file := f.File("wide")
	for from := 0; from < width; from += 1000 {
		var inner, outer []codec.Object
		for i := range 1000 {
			inner = append(inner, f.state(codec.KindFile, file, fmt.Sprint(from+i)))
			outer = append(outer, f.state(codec.KindDir, inner[i].ID, "d"))
		}
		f.Put(inner...)
		storetest.Put(f, f.Repo, true, outer...)
	}
	return file
}

func TestADeepChainIsCut(t *testing.T) {
	f := newFixture(t)
	file := f.chain(3000)
	if reasons, cut := f.search(file, 2999, 0); !cut || reasons != nil {
		t.Errorf("one step short: got %v, cut: %t", reasons, cut)
	}
	reasons, cut := f.search(file, 3000, 0)
	if cut || len(reasons) != 1 || !reasons[0].PathCut || len(reasons[0].Path) != 4095 {
		t.Errorf("got %v, cut: %t", reasons, cut)
	}
}

func TestACrowdDoesNotHideWhatIsAboveIt(t *testing.T) {
	f := newFixture(t)
	file := f.crowd(3000)
	if reasons, cut := f.search(file, 1000, 0); !cut || len(reasons) < 400 {
		t.Errorf("got %d reasons, cut: %t", len(reasons), cut)
	}
	all, cut := f.search(file, 6000, 0)
	rest, _ := f.search(file, 6000, 2900)
	if cut || len(all) != 3000 || !slices.EqualFunc(all[2900:], rest, func(a, b why.Reason) bool { return a.Root == b.Root && a.Path == b.Path }) {
		t.Errorf("got %d reasons, then %d, cut: %t", len(all), len(rest), cut)
	}
}

func TestACancelledSearchFails(t *testing.T) {
	f := newFixture(t)
	file := f.chain(2)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := f.Repo.View(t.Context(), func(snapshot store.Snapshot) (err error) {
		for _, err = range why.NewSearch(ctx, snapshot, file, 10).Reasons(0) {
			continue
		}
		return err
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkCutSearch(b *testing.B) {
	for name, build := range map[string]func(*fixture) codec.ID{
		"500,000 referrers": func(f *fixture) codec.ID { return f.crowd(500_000) },
		"a million deep":    func(f *fixture) codec.ID { return f.chain(1_000_000) },
	} {
		b.Run(name, func(b *testing.B) {
			f := newFixture(b)
			file := build(f)
			for b.Loop() {
				if _, cut := f.search(file, 50_000, 0); !cut {
					b.Fatal("the search was not cut")
				}
			}
		})
	}
}
