package runs

import (
	"cmp"
	"strconv"
	"testing"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/run"
)

func (f *fixture) answer(key run.Key, write run.Terminal) string {
	finished, err := f.Finish(f.t.Context(), key, write, nil)
	return cmp.Or(string(finished.Result), string(fault.CodeOf(err)))
}

func raceWrites(writes ...func() error) map[string]int {
	return race(len(writes), func(i int) string {
		if err := writes[i](); err != nil {
			return string(fault.CodeOf(err))
		}
		return "ok"
	})
}

func TestEightEqualTerminalWrites(t *testing.T) {
	f := newFixture(t)
	f.save(one, run.Header{})
	equal(t, race(8, func(int) string { return f.answer(one, completed) }), map[string]int{"APPLIED": 1, "REPLAYED": 7})
	equal(t, f.events(0, run.Key{}), []string{"1 c/one COMPLETED"})
}

func TestRacesOfTwo(t *testing.T) {
	f := newFixture(t)
	oneWins, bothLand := map[string]int{"ok": 1, "conflict": 1}, map[string]int{"ok": 2}
	read := func(version, sources int64) run.Header {
		return run.Header{Version: version, Counts: run.Counts{SourcesRead: sources}}
	}
	for round := range 20 {
		key, other := named("a"+strconv.Itoa(round)), named("b"+strconv.Itoa(round))
		equal(t, raceWrites(f.saving(key, run.Header{}), f.saving(key, run.Header{})), bothLand)
		equal(t, raceWrites(f.saving(key, read(0, 1)), f.saving(key, read(0, 2))), oneWins)
		equal(t, f.find(key).Version, 1)
		equal(t, raceWrites(f.recording(key, try(0, 1, run.InvocationSucceeded)), f.recording(key, try(0, 1, run.InvocationFailed))), oneWins)
		equal(t, raceWrites(f.saving(key, read(1, 3)), f.recording(key, try(1, 1, ""))), bothLand)
		equal(t, raceWrites(f.recording(key, try(2, 1, "")), f.recording(key, try(3, 1, ""))), bothLand)
		equal(t, race(2, func(int) string { return f.answer(key, completed) }), map[string]int{"APPLIED": 1, "REPLAYED": 1})
		ended := f.find(key)
		equal(t, []int64{ended.Version, ended.Counts.SourcesRead, int64(len(ended.Invocations))}, []int64{2, 3, 4})

		f.save(other, run.Header{})
		equal(t, raceWrites(f.finishing(other, completed, nil), f.finishing(other, run.Terminal{Status: run.Failed}, nil)), oneWins)
	}
	equal(t, len(f.events(0, run.Key{})), 40)
}

func TestAWriteSeesWhatCameAfterItsSnapshot(t *testing.T) {
	f := newFixture(t)
	for name, meanwhile := range map[string]func(run.Key){
		"header":     func(key run.Key) { f.save(key, run.Header{Refs: run.Refs{Actor: "late"}}) },
		"invocation": func(key run.Key) { f.record(key, try(1, 1, "")) },
		"result":     func(key run.Key) { f.record(key, try(0, 1, run.InvocationFailed)) },
	} {
		key := named(name)
		f.save(key, run.Header{})
		f.record(key, try(0, 1, ""))
		var want *run.Run
		f.store.beforeUpdate = func() { meanwhile(key); want = f.find(key) }
		ended := f.finish(key, completed, nil, run.Applied)
		equal(t, ended.Refs, want.Refs)
		equal(t, ended.Invocations, want.Invocations)
		outcome, err := ended.OutcomeObject()
		must(t, err)
		equal(t, *ended.Outcome, outcome.ID)
	}

	f.save(one, run.Header{})
	f.store.beforeUpdate = func() { f.finish(one, completed, nil, run.Applied) }
	f.finish(one, completed, nil, run.Replayed)

	f.store.beforeUpdate = func() { f.save(named("parent"), run.Header{Lineage: run.Lineage{PassIndex: new(int64(4))}}) }
	equal(t, f.save(named("child"), run.Header{Lineage: run.Lineage{Parent: "parent", Root: "parent"}}).Lineage.Pass(), 5)
}
