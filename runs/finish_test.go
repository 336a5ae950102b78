package runs

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store/storetest"
)

func TestEachTerminalStatusIsReachedAndNeverLeft(t *testing.T) {
	f := newFixture(t)
	for _, status := range run.TerminalStatuses {
		key := named(string(status))
		f.save(key, run.Header{})
		f.record(key, try(0, 1, ""))
		equal(t, f.finish(key, run.Terminal{Status: status, FinishedAt: second(9)}, nil, run.Applied).Status, status)
		for _, other := range run.TerminalStatuses {
			if other != status {
				f.conflicts(run.TerminalMismatch, f.finishing(key, run.Terminal{Status: other, FinishedAt: second(9)}, nil))
			}
		}
		f.conflicts(run.TerminalMismatch, f.finishing(key, run.Terminal{Status: status, FinishedAt: run.At(second(9).UTC().Add(time.Nanosecond))}, nil))
		_ = f.refused(fault.Invalid, f.finishing(key, run.Terminal{Status: run.Running}, nil))
		f.conflicts(run.RunEnded, f.saving(key, run.Header{}))
		f.conflicts(run.RunEnded, f.recording(key, try(0, 1, "")))
	}
	equal(t, f.events(0, run.Key{}), []string{"1 c/COMPLETED COMPLETED", "2 c/FAILED FAILED", "3 c/CANCELLED CANCELLED"})
}

func TestAnUnknownKey(t *testing.T) {
	f := newFixture(t)
	_ = f.refused(fault.NotFound, f.finishing(one, completed, nil))
	_ = f.refused(fault.NotFound, f.recording(one, try(0, 1, "")))
	_ = f.refused(fault.NotFound, func() error { _, err := f.Find(t.Context(), one); return err })
	_ = f.refused(fault.Invalid, f.finishing(one, completed, &ReceiptRequest{Joules: "1"}))
}

func TestAReplayAddsNothingAndReturnsTheSameReceipt(t *testing.T) {
	f := newFixture(t)
	f.save(one, run.Header{})
	outputs, other := []codec.ID{f.object("out")}, []codec.ID{f.object("other")}
	write := run.Terminal{Status: run.Completed, FinishedAt: second(9), Counts: &run.Counts{SourcesRead: 1}, Outputs: outputs}
	metered := &ReceiptRequest{Joules: "1.5", Grade: oer.Measured, Boundary: "gpu"}
	first := f.finish(one, write, metered, run.Applied)
	must(t, os.RemoveAll(filepath.Join(f.dir, "keys")))
	f.reopen()
	f.unchangedBy(func() {
		equal(t, f.finish(one, write, metered, run.Replayed), first)
		equal(t, f.finish(one, run.Terminal{Status: run.Completed}, nil, run.Replayed), first)
		equal(t, f.finish(one, decoded[run.Terminal](t, `{"status":"COMPLETED","finished_at":"2027-01-15T09:00:09.000+01:00"}`), nil, run.Replayed), first)
		for _, receipt := range []*ReceiptRequest{unsigned, {}, {Joules: "2", Grade: oer.Measured, Boundary: "gpu"}, {Chain: "other", Joules: "1.5", Grade: oer.Measured, Boundary: "gpu"}} {
			equal(t, f.finish(one, write, receipt, run.Replayed, "receipt"), first)
		}
		write.Counts, write.Failures, write.Outputs = &run.Counts{}, failure("INTERNAL"), other
		equal(t, f.finish(one, write, nil, run.Replayed, "counts", "failures", "outputs"), first)
	})
	f.conflicts(run.TerminalMismatch, f.finishing(one, run.Terminal{Status: run.Completed, Outputs: other}, nil))

	f.save(named("two"), run.Header{})
	_ = f.refused(fault.Corrupt, f.finishing(named("two"), completed, nil))
	equal(t, f.finish(named("two"), completed, unsigned, run.Applied).Receipt, nil)
}

func TestATerminalWriteKeepsOrReplaces(t *testing.T) {
	f := newFixture(t)
	for name, write := range map[string]run.Terminal{
		"kept":    {Status: run.Completed},
		"emptied": {Status: run.Failed, Counts: &run.Counts{}, Failures: []run.Failure{}},
		"changed": {Status: run.Failed, Counts: &run.Counts{ChunksProcessed: 2}, Failures: failure("INTERNAL")},
	} {
		f.save(named(name), run.Header{})
		f.save(named(name), run.Header{Counts: run.Counts{SourcesRead: 1}, Failures: failure("CANCELLED"), Refs: run.Refs{Actor: "a"}})
		want := f.record(named(name), try(0, 1, run.InFlight))
		got := f.finish(named(name), write, unsigned, run.Applied)
		want.Status, want.FinishedAt, want.Outputs = write.Status, second(0), []codec.ID{}
		want.Fingerprint, want.Outcome = got.Fingerprint, got.Outcome
		if write.Counts != nil {
			want.Counts, want.Failures = *write.Counts, write.Failures
		}
		equal(t, got, want)
	}
}

func TestARefusedTerminalWriteStoresNoPart(t *testing.T) {
	f := newFixture(t)
	f.save(one, run.Header{StartedAt: second(9)})
	cites := completed
	cites.Failures = []run.Failure{{At: second(9), Code: "INTERNAL", Invocation: &run.InvocationID{Attempt: 1}}}
	_ = f.refused(fault.Invalid, f.finishing(one, cites, nil))
	_ = f.refused(fault.Invalid, f.finishing(one, run.Terminal{Status: run.Failed, FinishedAt: second(8)}, nil))
	for _, receipt := range []ReceiptRequest{
		{Joules: "1", Grade: oer.Measured}, {Joules: "1", Boundary: "gpu"}, {Grade: oer.Measured}, {Chain: " "},
		{Joules: "lots", Grade: oer.Measured, Boundary: "gpu"}, {Joules: "1", Grade: oer.Measured, Boundary: "gpu", Breakdown: &oer.Breakdown{Compute: "2"}},
	} {
		_ = f.refused(fault.Invalid, f.finishing(one, completed, &receipt))
	}
	_ = f.refused(fault.Conflict, f.finishing(one, completed, &ReceiptRequest{Chain: "theirs@0123456789ab"}))
	missing, _ := errors.AsType[*MissingError](f.refused(fault.MissingLinks, f.finishing(one, run.Terminal{Status: run.Failed, Outputs: []codec.ID{{1}}}, nil)))
	equal(t, missing, &MissingError{"outputs", []codec.ID{{1}}})

	f.record(one, try(0, 1, ""))
	equal(t, f.finish(one, cites, nil, run.Applied).FinishedAt, second(9))
}

func TestTheReceiptSignsTheOutcomeOfAnEmptyRun(t *testing.T) {
	f := newFixture(t)
	key := run.Key{Context: "like@0123456789ab", Run: "empty"}
	f.save(key, run.Header{})
	ended := f.finish(key, completed, nil, run.Applied)
	outcome, err := ended.OutcomeObject()
	must(t, err)
	info := storetest.Stat(t, f.store, outcome.ID)
	if *ended.Outcome != outcome.ID || !info.Stored || info.Pinned {
		t.Errorf("the run names %s, and its outcome is %+v", ended.Outcome, info)
	}
	for _, want := range []string{`"kind":"task"`, `"capability":"cairn.run"`, `"joules_total":null`, `"output":"` + outcome.ID.String()} {
		if !strings.Contains(string(ended.Receipt), want) {
			t.Errorf("no %s in %s", want, ended.Receipt)
		}
	}
	stored, err := f.receipts.Receipt(t.Context(), "like@0123456789ab@000000000000", "1")
	must(t, err)
	equal(t, stored.Receipt, ended.Receipt)
}

// What is stored is read for ever, so the golden file may gain lines but no
// line of it may change.
func TestStoredBytesArePinned(t *testing.T) {
	f := newFixture(t)
	inputs := []codec.ID{f.object("in")}
	f.save(one, run.Header{Inputs: inputs})
	f.record(one, try(1, 2, run.InvocationSucceeded))
	f.finish(one, run.Terminal{Status: run.Completed, FinishedAt: second(9), Outputs: []codec.ID{f.object("out")}}, nil, run.Applied)
	for _, status := range []run.Status{run.Failed, run.Cancelled} {
		f.save(named(string(status)), run.Header{Lineage: run.Lineage{Parent: "one"}})
		f.finish(named(string(status)), run.Terminal{Status: status}, unsigned, run.Applied)
	}
	f.finish(f.save(named("metered"), run.Header{}).Key(), run.Terminal{Status: run.Failed}, &ReceiptRequest{Joules: "1.5", Grade: oer.Measured, Boundary: "gpu"}, run.Applied)
	f.save(named("é😀"), run.Header{Inputs: inputs, StartedAt: run.At(time.Unix(-1, 5))})
	want, err := os.ReadFile("testdata/stored.txt")
	must(t, err)
	if got := f.dump(); got != string(want) {
		t.Errorf("the store holds:\n%s", got)
	}
}
