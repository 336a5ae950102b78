package refs_test

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph/refs"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/bolt"
	"github.com/cairn/cairn/store/storetest"
)

var now = time.Date(2027, 1, 2, 3, 4, 5, 6, time.UTC)

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func collect[T any](t *testing.T, items iter.Seq2[T, error]) (all []T) {
	t.Helper()
	for item, err := range items {
		is(t, err, nil)
		all = append(all, item)
	}
	return all
}

// open returns a repository with that many objects.
func open(t *testing.T, objects int) (repo store.Repository, ids []codec.ID) {
	dir := t.TempDir()
	is(t, bolt.Create(dir), nil)
	repo, err := bolt.Open(dir, bolt.Options{Now: func() time.Time { return now }})
	is(t, err, nil)
	t.Cleanup(func() { is(t, repo.Close(), nil) })
	for i := range objects {
		object := storetest.Artifact(t, fmt.Sprint(i))
		storetest.Put(t, repo, false, object)
		ids = append(ids, object.ID)
	}
	return repo, ids
}

func logOf(t *testing.T, repo store.Repository, name string) []refs.Change {
	t.Helper()
	changes, err := refs.Log(t.Context(), repo, name, 0)
	is(t, err, nil)
	return collect(t, changes)
}

func TestNames(t *testing.T) {
	for _, name := range []string{"main", "a/b", "..", "v1.0", "two words", "None", "cafes", strings.Repeat("😀", 256)} {
		is(t, refs.CheckName(name), nil)
	}
	for _, name := range []string{"", " ", " x", "x ", "cafe", "CaFe", "2027", strings.Repeat("a", 65), "-", "-x", "none", "x:y", "x\ny", "x\u009b", "x\xff", strings.Repeat("x", 257)} {
		if !errors.Is(refs.CheckName(name), fault.Invalid) {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestCompareAndSwap(t *testing.T) {
	repo, ids := open(t, 2)
	a, b := ids[0], ids[1]
	set := func(id codec.ID, expect refs.Expect) error {
		return refs.Set(t.Context(), repo, refs.Ref{Name: "main", ID: id}, expect)
	}
	remove := func(expect refs.Expect, want error) {
		t.Helper()
		last, err := refs.Delete(t.Context(), repo, "main", expect)
		if is(t, err, want); want == nil {
			equal(t, last.ID, b)
		}
	}
	remove(refs.Any, fault.NotFound)
	is(t, set(codec.ID{1}, refs.Any), fault.MissingLinks)
	is(t, set(a, "abc"), fault.Invalid)
	is(t, set(a, refs.ExpectID(b)), fault.Conflict)
	is(t, set(a, refs.None), nil)
	is(t, set(a, refs.None), nil)
	is(t, set(b, refs.None), fault.Conflict)
	is(t, set(b, refs.ExpectID(b)), fault.Conflict)
	is(t, set(b, refs.ExpectID(a)), nil)
	is(t, set(b, refs.ExpectID(a)), nil)
	remove(refs.ExpectID(a), fault.Conflict)
	remove(refs.None, fault.Conflict)
	remove(refs.ExpectID(b), nil)
	remove(refs.ExpectID(b), nil)
	_, err := refs.Get(t.Context(), repo, "main")
	is(t, err, fault.NotFound)
	equal(t, logOf(t, repo, "main"), []refs.Change{{1, now, nil, &a}, {2, now, &a, &b}, {3, now, &b, nil}})

	is(t, set(a, refs.None), nil)
	is(t, repo.View(t.Context(), func(snapshot store.Snapshot) error {
		equal(t, collect(t, refs.Mentions(snapshot, a)), []refs.Mention{{"main", true}})
		equal(t, collect(t, refs.Mentions(snapshot, b)), []refs.Mention{{"main", false}})
		return nil
	}), nil)
}

func TestRacingSwapsHaveOneWinner(t *testing.T) {
	const racers, rounds = 16, 8
	repo, ids := open(t, racers*rounds)
	expect := refs.Expect(refs.None)
	for round := range rounds {
		winners := make(chan codec.ID, racers)
		var all sync.WaitGroup
		for _, id := range ids[round*racers:][:racers] {
			all.Go(func() {
				if err := refs.Set(t.Context(), repo, refs.Ref{Name: "main", ID: id}, expect); err == nil {
					winners <- id
				} else if !errors.Is(err, fault.Conflict) {
					t.Error(err)
				}
			})
		}
		all.Wait()
		equal(t, len(winners), 1)
		ref, err := refs.Get(t.Context(), repo, "main")
		is(t, err, nil)
		equal(t, ref.ID, <-winners)
		expect = refs.ExpectID(ref.ID)
	}
	equal(t, len(logOf(t, repo, "main")), rounds)
}

func TestList(t *testing.T) {
	repo, ids := open(t, 1)
	var all []refs.Ref
	for i := range 40 {
		all = append(all, refs.Ref{Name: fmt.Sprintf("r/%02d", i), ID: ids[0]})
		is(t, refs.Set(t.Context(), repo, all[i], refs.Any), nil)
	}
	equal(t, collect(t, refs.List(t.Context(), repo, "", "")), all)
	equal(t, collect(t, refs.List(t.Context(), repo, "r/1", "")), all[10:20])
	equal(t, collect(t, refs.List(t.Context(), repo, "r/1", "r/14")), all[15:20])
	equal(t, collect(t, refs.List(t.Context(), repo, "r/07", "")), all[7:8])
	equal(t, collect(t, refs.List(t.Context(), repo, "r/1", "s")), nil)
}

func TestMalformedRecordsAreDamage(t *testing.T) {
	repo, _ := open(t, 0)
	storetest.Update(t, repo, func(tx store.Tx) error {
		_, err := tx.Append("nLgone", []byte("12345678\x00\x01x"))
		return errors.Join(err, tx.SetRecord("nrmain", []byte("short")))
	})
	_, err := refs.Get(t.Context(), repo, "main")
	is(t, err, fault.Corrupt)
	_, err = refs.Delete(t.Context(), repo, "gone", refs.Any)
	is(t, err, fault.Corrupt)
}

// What is stored is read for ever, so the golden file may gain lines but no
// line of it may change.
func TestStoredBytesArePinned(t *testing.T) {
	repo, ids := open(t, 2)
	for _, ref := range []refs.Ref{{"main", ids[0]}, {"main", ids[1]}, {"é/😀", ids[0]}} {
		is(t, refs.Set(t.Context(), repo, ref, refs.Any), nil)
	}
	_, err := refs.Delete(t.Context(), repo, "é/😀", refs.Any)
	is(t, err, nil)
	var got strings.Builder
	is(t, repo.View(t.Context(), func(snapshot store.Snapshot) error {
		for _, record := range collect(t, snapshot.Records("", "")) {
			fmt.Fprintf(&got, "%+q %+q\n", record.Key, record.Value)
		}
		for _, log := range []string{"nLmain", "nLé/😀"} {
			for _, entry := range collect(t, snapshot.Entries(log, 0)) {
				fmt.Fprintf(&got, "%+q %d %x\n", log, entry.Number, entry.Value)
			}
		}
		return nil
	}), nil)
	want, err := os.ReadFile("testdata/stored.txt")
	is(t, err, nil)
	if got.String() != string(want) {
		t.Errorf("the store holds:\n%s", &got)
	}
}
