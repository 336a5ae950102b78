package runs

import (
	"fmt"
	"iter"
	"testing"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store"
)

func (f *fixture) ancestors(key run.Key) iter.Seq2[Stored, error] {
	return store.Converted(f.Ancestors(f.t.Context(), key, ""), func(a Ancestor) (Stored, error) { return a.Stored, nil })
}

// ancestorsOneAPage starts anew from each cursor.
func (f *fixture) ancestorsOneAPage(key run.Key) (names []string) {
	for after, more := "", true; more; {
		more = false
		for ancestor, err := range f.Ancestors(f.t.Context(), key, after) {
			must(f.t, err)
			names, after, more = append(names, ancestor.Run.Run), ancestor.Cursor(), true
			break
		}
	}
	return names
}

func TestPagingAncestorsCostsInStepWithTheLine(t *testing.T) {
	const length, loopsTo = 300, 40
	f := newFixture(t)
	var names []string
	for i := range length {
		parent := i + 1
		if parent == length {
			parent = loopsTo
		}
		names = append(names, fmt.Sprint(i))
		f.save(named(names[i]), run.Header{Lineage: run.Lineage{Parent: fmt.Sprint(parent), Root: "root"}})
	}
	f.store.reads = new(int)
	equal(t, f.ancestorsOneAPage(named("0")), names[1:])
	if *f.store.reads > 6*length {
		t.Errorf("%d ancestors took %d reads", length, *f.store.reads)
	}
	// Within the cycle, the line ends before the run itself.
	equal(t, f.ancestorsOneAPage(named(names[loopsTo])), names[loopsTo+1:])

	*f.store.reads = 0
	for _, err := range f.ancestors(named("0")) {
		must(t, err)
		break
	}
	if *f.store.reads > 2*firstLookAhead {
		t.Errorf("the first ancestor took %d reads", *f.store.reads)
	}
}

func TestALineRecordedInOrderIsReadOnce(t *testing.T) {
	const length, readsPerRun = 50, 2
	f := newFixture(t)
	var last string
	for i := range length {
		f.save(named(fmt.Sprint(i)), run.Header{Lineage: run.Lineage{Parent: last}})
		last = fmt.Sprint(i)
	}
	f.store.reads = new(int)
	equal(t, len(f.ancestorsOneAPage(named(last))), length-1)
	equal(t, *f.store.reads, 1+readsPerRun*(length-1))
}

func TestABadCursorOfAncestorsIsInvalid(t *testing.T) {
	f := newFixture(t)
	for _, after := range []string{"1", "!", "AAAAAAAAAAAA", Ancestor{place: linePlace{depth: 1 << 62}}.Cursor()} {
		var last error
		for _, last = range f.Ancestors(t.Context(), one, after) {
			break
		}
		_ = f.refused(fault.Invalid, func() error { return last })
	}
}
