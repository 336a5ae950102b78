package runs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store"
)

func TestSaveTakesOnlyARunningHeaderAtVersionZero(t *testing.T) {
	f := newFixture(t)
	for _, header := range []run.Header{{Status: run.Completed}, {FinishedAt: second(1)}, {Version: 1}} {
		_ = f.refused(fault.Invalid, f.saving(one, header))
	}
}

func TestSaveVersions(t *testing.T) {
	f := newFixture(t)
	equal(t, f.save(one, run.Header{}).Version, 0)
	changed := run.Header{Counts: run.Counts{SourcesRead: 1}}
	equal(t, f.save(one, changed).Version, 1)
	f.now = second(5).UTC
	f.unchangedBy(func() { equal(t, f.save(one, changed).Version, 1) })
	f.unchangedBy(func() { f.save(one, *f.find(one)) })
	f.conflicts(run.StaleVersion, f.saving(one, run.Header{Counts: run.Counts{SourcesRead: 2}}))
	f.conflicts(run.StartMismatch, f.saving(one, run.Header{Version: 1, StartedAt: second(1)}))
	f.conflicts(run.LineageMismatch, f.saving(one, run.Header{Version: 1, Lineage: run.Lineage{Supersedes: "other"}}))
}

func TestEachFieldBumpsTheVersionAndNoneIsMerged(t *testing.T) {
	f := newFixture(t)
	fields := []string{
		`"profile":{"name":"p","version":"1"}`, `"source_revisions":[{"source_key":"k","source_revision":"r"}]`,
		`"fingerprints":{"schema":"s"}`, `"runtime":{"extractor":"e"}`, `"requested_model":{"temperature":0}`,
		`"refs":{"actor":"a"}`, `"refs":{"experiment":"e"}`, `"refs":{"cohort":"c"}`, `"command":{"argv":["a",""],"outputs":[]}`,
		`"replay_fidelity":"METADATA"`, `"replay_fidelity":"APPROXIMATE"`, `"inputs":["` + f.object("in").String() + `"]`,
		`"counts":` + asJSON(t, run.Counts{EntitiesResolved: 3}),
	}
	for _, code := range run.FailureCodes {
		fields = append(fields, `"failures":`+asJSON(t, failure(code)))
	}
	empty := f.save(one, run.Header{})
	equal(t, empty.ReplayFidelity, run.FidelityNone)
	for _, field := range fields {
		saved := f.save(one, decoded[run.Header](t, fmt.Sprintf(`{%s,"version":%d}`, field, empty.Version)))
		if saved.Version != empty.Version+1 || !strings.Contains(asJSON(t, saved), field) {
			t.Fatalf("saving %s gave %s", field, asJSON(t, saved))
		}
		empty.Version += 2
		equal(t, f.save(one, run.Header{Version: saved.Version}), empty)
	}
}

func TestSaveNeverTouchesInvocations(t *testing.T) {
	f := newFixture(t)
	equal(t, len(f.save(one, run.Header{Invocations: []run.Invocation{try(0, 1, "")}}).Invocations), 0)
	want := f.record(one, try(0, 1, "")).Invocations
	for version, sent := range [][]run.Invocation{nil, {try(0, 1, run.InvocationFailed)}, {try(0, 1, ""), try(1, 1, "")}} {
		header := run.Header{Version: int64(version), Counts: run.Counts{SourcesRead: int64(version + 1)}, Invocations: sent}
		equal(t, f.save(one, header).Invocations, want)
	}
}

func TestInvocationsAreSortedAndLeaveTheVersion(t *testing.T) {
	f := newFixture(t)
	f.save(one, run.Header{})
	want := []run.Invocation{try(0, 1, run.InFlight), try(0, 300, run.InFlight), try(2, 1, run.InFlight), try(256, 2, run.InFlight)}
	for _, i := range []int{3, 1, 2, 0} {
		equal(t, f.record(one, want[i]).Version, 0)
	}
	for key, want := range map[run.Key][]run.Invocation{one: want, named("absent"): nil} {
		got, err := f.Invocations(t.Context(), key)
		must(t, err)
		equal(t, got, want)
	}
}

func TestAnInvocationIsReplacedWholeUntilItEnds(t *testing.T) {
	f := newFixture(t)
	f.save(one, run.Header{})
	for i, outcome := range []run.InvocationOutcome{run.InvocationSucceeded, run.InvocationFailed, run.InvocationCancelled} {
		first, ended := try(int64(i), 1, ""), try(int64(i), 1, outcome)
		first.ConfiguredService, ended.StartedAt = "service", second(1)
		f.record(one, first)
		equal(t, f.record(one, try(int64(i), 1, "")).Invocations[i].ConfiguredService, "")
		equal(t, f.record(one, ended).Invocations[i], ended)
		f.unchangedBy(func() { f.record(one, ended) })
		for _, change := range []func(*run.Invocation){
			func(v *run.Invocation) { v.Outcome = run.InFlight },
			func(v *run.Invocation) { v.Outcome = run.InvocationOutcomes[1+(i+1)%3] },
			func(v *run.Invocation) { v.ConfiguredService = "other" },
			func(v *run.Invocation) { v.StartedAt = second(2) },
			func(v *run.Invocation) { v.FinishedAt = second(2) },
			func(v *run.Invocation) { v.Usage.InputTokens = new(int64(0)) },
			func(v *run.Invocation) { v.ProviderResponse.ResponseID = "r" },
		} {
			changed := ended
			change(&changed)
			f.conflicts(run.InvocationEnded, f.recording(one, changed))
		}
	}
}

func TestARunAtItsLimitsIsStoredAndOnePastThemIsNot(t *testing.T) {
	f := newFixture(t)
	long := func(last string) string { return strings.Repeat("語", run.MaxText-1) + last }
	key := run.Key{Context: strings.Repeat("😀", run.MaxContext), Run: long("子")}
	full := run.Header{
		Lineage: run.Lineage{Parent: long("親"), Root: long("根")}, Inputs: []codec.ID{f.object("in")},
		Failures: slices.Repeat(failure("INTERNAL"), run.MaxFailures),
	}
	for i := range run.MaxSourceRevisions {
		full.SourceRevisions = append(full.SourceRevisions, run.SourceRevision{SourceKey: fmt.Sprintf("%0*d", run.MaxSourceKey, i), SourceRevision: strings.Repeat("r", run.MaxSourceRevision)})
	}
	for _, over := range []func() error{
		f.saving(run.Key{Context: key.Context + "x", Run: "r"}, run.Header{}),
		f.saving(named(key.Run+"x"), run.Header{}),
		f.saving(key, run.Header{Failures: slices.Concat(full.Failures, failure("INTERNAL"))}),
		f.saving(key, run.Header{SourceRevisions: append(full.SourceRevisions, run.SourceRevision{SourceKey: "k", SourceRevision: "r"})}),
	} {
		_ = f.refused(fault.Invalid, over)
	}
	f.save(key, full)
	f.record(key, try(0, 1, ""))
	f.finish(key, completed, nil, run.Applied)
	f.reopen()
	f.lists(Query{Context: key.Context, Parent: long("親")}, key.Run)
	f.lists(Query{Context: key.Context, Root: long("根")}, key.Run)

	f.save(one, run.Header{})
	equal(t, race(16, func(worker int) string {
		var err error
		for i := range run.MaxInvocations / 16 {
			err = errors.Join(err, f.recording(one, try(int64(worker), int64(i+1), ""))())
		}
		return fmt.Sprint(err)
	}), map[string]int{"<nil>": 16})
	_ = f.refused(fault.Invalid, f.recording(one, try(99, 1, "")))
	equal(t, len(f.finish(one, completed, nil, run.Applied).Invocations), run.MaxInvocations)
}

func TestInputsMustBeStoredAndAreHeldWhileRunning(t *testing.T) {
	f := newFixture(t)
	a, b, absent := f.object("a"), f.object("b"), codec.ID{1}
	missing, _ := errors.AsType[*MissingError](f.refused(fault.MissingLinks, f.saving(one, run.Header{Inputs: []codec.ID{a, absent}})))
	equal(t, missing, &MissingError{"inputs", []codec.ID{absent}})
	held := func(input codec.ID, want ...run.Key) {
		t.Helper()
		must(t, f.store.View(t.Context(), func(snapshot store.Snapshot) error {
			equal(t, collect(t, Holding(snapshot, input)), want)
			return nil
		}))
	}
	f.save(one, run.Header{Inputs: []codec.ID{a, b}})
	held(a, one)
	f.save(one, run.Header{Inputs: []codec.ID{b}})
	held(a)
	held(b, one)
	f.finish(one, completed, nil, run.Applied)
	held(b)
}
