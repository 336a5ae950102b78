package history

import (
	"encoding/binary"
	"errors"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph/graphtest"
)

func numbered(n int) (id codec.ID) {
	binary.BigEndian.PutUint64(id[:], uint64(n))
	return id
}

func numberOf(id codec.ID) int { return int(binary.BigEndian.Uint64(id[:])) }

func TestChildrenComeBeforeParents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(1, 30).Draw(t, "size")
		leastParents := rapid.IntRange(0, 1).Draw(t, "least parents")
		parents := map[codec.ID][]codec.ID{}
		for n := 1; n < size; n++ {
			for _, parent := range rapid.SliceOfNDistinct(rapid.IntRange(max(0, n-5), n-1), leastParents, min(n, 3), rapid.ID).Draw(t, "parents") {
				parents[numbered(n)] = append(parents[numbered(n)], numbered(parent))
			}
		}
		heads := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, size-1), numbered), 1, 3).Draw(t, "heads")
		var order []codec.ID
		reads := 0
		for id, err := range childrenFirst(heads, func(id codec.ID) ([]codec.ID, error) { reads++; return parents[id], nil }) {
			if err != nil {
				t.Fatal(err)
			}
			if slices.Contains(order, id) {
				t.Fatalf("%d came twice", numberOf(id))
			}
			order = append(order, id)
		}
		reached := slices.Clone(heads)
		for at, id := range order {
			reached = append(reached, parents[id]...)
			for _, parent := range parents[id] {
				if slices.Index(order, parent) < at {
					t.Fatalf("%d does not come before its parent %d", numberOf(id), numberOf(parent))
				}
			}
		}
		slices.SortFunc(reached, codec.ID.Compare)
		if want := len(slices.Compact(reached)); len(order) != want || reads != want {
			t.Fatalf("%d yielded and %d read, want %d", len(order), reads, want)
		}
	})
}

func TestLongHistoriesAreReadLazily(t *testing.T) {
	const length = 200_000
	for name, test := range map[string]struct{ mergeEvery, readAhead int }{"line": {length + 1, 0}, "merges": {4, 20}} {
		reads, yielded := 0, 0
		for _, err := range childrenFirst([]codec.ID{numbered(length)}, func(id codec.ID) (parents []codec.ID, _ error) {
			reads++
			if n := numberOf(id); n > 0 && n%test.mergeEvery == 0 {
				parents = []codec.ID{numbered(n - 3), numbered(n - 1)}
			} else if n > 0 {
				parents = []codec.ID{numbered(n - 1)}
			}
			return parents, nil
		}) {
			if yielded++; err != nil || reads > yielded+test.readAhead {
				t.Fatalf("%s: %d read for %d yielded (%v)", name, reads, yielded, err)
			}
		}
		if yielded != length+1 {
			t.Errorf("%s: %d yielded", name, yielded)
		}
	}
}

func store(t *testing.T, memory *graphtest.Memory, value interface{ Encode() (codec.Object, error) }) codec.ID {
	t.Helper()
	object, err := value.Encode()
	if err != nil {
		t.Fatal(err)
	}
	memory.Set(object.ID, object.Bytes)
	return object.ID
}

func TestLogTellsAbsenceFromDamage(t *testing.T) {
	memory := new(graphtest.Memory)
	empty, intent := store(t, memory, codec.State{}), store(t, memory, codec.Intent{Goal: "g"})
	first := store(t, memory, codec.Operation{Intent: intent, Before: empty, After: empty})
	second := store(t, memory, codec.Operation{Intent: intent, Before: empty, After: empty, Parents: []codec.ID{first}})
	expect := func(head codec.ID, goals string, want error) {
		t.Helper()
		var got string
		var last error
		for entry, err := range readerOf(memory).Log(t.Context(), head) {
			got, last = got+entry.Intent.Goal, err
		}
		if got != goals || !errors.Is(last, want) {
			t.Errorf("got %q, %v; want %q, %v", got, last, goals, want)
		}
	}
	expect(second, "gg", nil)
	expect(intent, "g", nil)
	expect(empty, "", fault.Invalid)
	memory.Delete(first)
	expect(first, "", fault.NotFound)
	expect(second, "g", fault.Corrupt)
	memory.Delete(intent)
	expect(second, "", fault.Corrupt)
}

func TestEvidenceIsAboutItsSubjectOnly(t *testing.T) {
	memory := new(graphtest.Memory)
	subject, other := numbered(1), numbered(2)
	reported := store(t, memory, codec.ReportedEvidence{Subject: subject, Result: codec.ResultPass, CreatedAt: time.Unix(2, 0)})
	executed := store(t, memory, codec.ExecutedEvidence{Subject: subject, Argv: []string{"true"}, StartedAt: time.Unix(1, 0)})
	attached := store(t, memory, codec.ReportedEvidence{Subject: other, Result: codec.ResultFail, Attachments: []codec.ID{subject}})
	found, err := EvidenceAbout(t.Context(), memory, subject, []codec.ID{reported, attached, executed})
	if err != nil || len(found) != 2 || found[0].ID != executed || found[0].Executed == nil || found[1].ID != reported || found[1].Reported == nil {
		t.Errorf("got %+v, %v", found, err)
	}
}
