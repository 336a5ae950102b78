package runs

import (
	"cmp"
	"strconv"
	"testing"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store"
)

// elsewhere is another daemon on the same repository.
func (f *fixture) elsewhere() *fixture {
	other := *f
	other.Keeper = NewKeeper(f.store, f.receipts)
	other.now = f.now
	return &other
}

func TestAWorkersNextWriteNeedsNoSnapshot(t *testing.T) {
	f := newFixture(t)
	f.save(one, run.Header{})
	f.store.reads = new(int)
	must(t, cmp.Or(
		f.recording(one, try(1, 1, ""))(),
		f.recording(one, try(0, 1, ""))(),
		f.saving(one, run.Header{Refs: run.Refs{Actor: "worker"}})(),
		f.recording(one, try(1, 1, run.InvocationFailed))(),
	))
	finished, err := f.Finish(t.Context(), one, completed, unsigned)
	must(t, err)
	equal(t, *f.store.reads, 0)
	equal(t, string(finished.Text), asJSON(t, f.find(one)))
	equal(t, len(finished.Run.Invocations), 2)
}

func TestWritesSeeWhatAnotherDaemonWroteSince(t *testing.T) {
	f := newFixture(t)
	other := f.elsewhere()
	for name, test := range map[string]func(run.Key){
		"an invocation is in the outcome": func(key run.Key) {
			other.record(key, try(0, 1, ""))
			equal(t, len(f.finish(key, completed, nil, run.Applied).Invocations), 1)
		},
		"an end is replayed": func(key run.Key) {
			first := other.finish(key, completed, nil, run.Applied)
			equal(t, f.finish(key, completed, nil, run.Replayed).Receipt, first.Receipt)
		},
		"an end refuses an invocation": func(key run.Key) {
			other.finish(key, completed, nil, run.Applied)
			equal(t, fault.CodeOf(f.recording(key, try(0, 1, ""))()), fault.Conflict)
		},
		"an end refuses the header that was stored": func(key run.Key) {
			other.finish(key, completed, nil, run.Applied)
			equal(t, fault.CodeOf(f.saving(key, run.Header{})()), fault.Conflict)
		},
		"a later version is not stale": func(key run.Key) {
			other.save(key, run.Header{Refs: run.Refs{Actor: "there"}})
			f.save(key, run.Header{Version: 1, Refs: run.Refs{Actor: "here"}})
			equal(t, f.find(key).Version, 2)
		},
	} {
		f.save(named(name), run.Header{})
		test(named(name))
	}
}

func TestRecentRunsAreBounded(t *testing.T) {
	var r recent
	const count, size = 100, generationSize / 10
	raw := rawRun{record: make([]byte, size)}
	for i := range count {
		r.keep(named(strconv.Itoa(i)), raw)
	}
	if held := (len(r.young) + len(r.old)) * size; held > 2*generationSize || held < generationSize/2 {
		t.Errorf("%d bytes are held", held)
	}
	_, first := r.take(named("0"))
	_, last := r.take(named(strconv.Itoa(count - 1)))
	equal(t, []bool{first, last}, []bool{false, true})
}

// A failover or a restore can lose a write, and another may take its place.
func TestAWriteThatWasLostIsNotInTheOutcome(t *testing.T) {
	f := newFixture(t)
	f.save(one, run.Header{})
	lost := f.record(one, try(0, 1, ""))
	must(t, f.store.Update(t.Context(), func(tx store.Tx) error {
		return cmp.Or(tx.DeleteRecord(invocationKey(one, lost.Invocations[0].ID)), tx.DeleteRecord(runKey(one)+tallyMark))
	}))
	kept := f.elsewhere().record(one, try(1, 1, ""))
	equal(t, f.finish(one, completed, nil, run.Applied).Invocations[0].ID, kept.Invocations[0].ID)
}
