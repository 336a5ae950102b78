package audit_test

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/receipts/check"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/repo/archive"
	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/repo/audit"
	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/runs"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestTotalsAreExactAndOfProvedRunsAlone(t *testing.T) {
	f := sixRuns(t)
	expect(t, f.audit(view.Selection{}, audit.Options{}), verdict.Passed, "")
	f.finish(f.start(), metered("1e20", oer.Measured))
	f.finish(f.start(), metered("2.5", oer.Derived))
	f.finish(f.start(), nil)
	f.finish(f.start(), &runs.ReceiptRequest{Unsigned: true})
	f.start()
	r := expect(t, f.audit(view.Selection{}, trusting(1)), verdict.Incomplete, "")
	equal(t, "joules", r.Joules, []verdict.Energy{{Grade: oer.Derived, Joules: "2.5", Runs: 1}, {Grade: oer.Measured, Joules: "100000000000000000000.6", Runs: 7}})
	equal(t, "tokens", r.Tokens, verdict.Tokens{Input: "900", Output: "45", Total: "0", CachedInput: "0", Reasoning: "0"})
	equal(t, "checked", r.Checked, verdict.Checked{Runs: 11, Proved: 9, Receipts: 9, Closes: 2, Objects: 21, Bytes: r.Checked.Bytes})
	equal(t, "not proved", r.NotProved, verdict.NotProved{Unsigned: 1, Running: 1, Unmetered: 1, Unpinned: 1})
}

func TestARepositoryAndItsArchiveGetTheSameReport(t *testing.T) {
	f := sixRuns(t)
	options := trusting(1)
	options.Detail = true
	for _, test := range []struct {
		selection view.Selection
		want      verdict.Verdict
		withheld  int64
	}{
		{view.Selection{}, verdict.Passed, 0},
		{view.Selection{Chain: "billing"}, verdict.Passed, 0},
		{view.Selection{Context: "billing"}, verdict.Passed, 0},
		{view.Selection{Until: run.At(dawn.Add(150 * time.Minute))}, verdict.Passed, 0},
		{view.Selection{Run: "run-3"}, verdict.Incomplete, 1},
		{view.Selection{Since: run.At(dawn.Add(5 * time.Hour))}, verdict.Incomplete, 0},
		{view.Selection{IDs: []codec.ID{f.shared.ID}}, verdict.Incomplete, 0},
		{view.Selection{Run: "absent"}, verdict.Empty, 0},
		{view.Selection{Chain: "absent"}, verdict.Empty, 0},
	} {
		r := expect(t, f.audit(test.selection, options), test.want, "")
		equal(t, "withheld", r.NotProved.Withheld, test.withheld)
		equal(t, "the archive's report", f.export(test.selection).audit(t, options), r)
	}
}

func TestAFilterNarrowsAnArchive(t *testing.T) {
	u := sixRuns(t).export(view.Selection{})
	only := func(selection view.Selection) *verdict.Report {
		options := trusting(1)
		options.Only = selection
		return u.audit(t, options)
	}
	r := expect(t, only(view.Selection{Run: "run-3"}), verdict.Incomplete, "")
	equal(t, "proved and withheld", []int64{r.Checked.Proved, r.NotProved.Withheld}, []int64{1, 5})
	equal(t, "other joules", r.OtherJoules[oer.Measured], "0.5")
	expect(t, only(view.Selection{Chain: "billing"}), verdict.Passed, "")
	expect(t, only(view.Selection{Context: "absent"}), verdict.Empty, "")
	u.editRun(3, func(r *view.Run) { r.Run.Context = "elsewhere" })
	expect(t, only(view.Selection{Context: "billing"}), verdict.Failed, "run_missing")
}

func TestNothingDoesNotPass(t *testing.T) {
	if r := expect(t, newFixture(t).audit(view.Selection{}, audit.Options{}), verdict.Empty, ""); r.Verdict.OK() {
		t.Error("EMPTY is taken for success")
	}
}

func TestAHeadJustBeforeTheRangeIsFound(t *testing.T) {
	f := sixRuns(t)
	options := audit.Options{Heads: []check.Head{{Chain: "billing", Hash: must(oer.Parse(f.runs[3].Receipt)).Hash()}}}
	r := expect(t, f.audit(view.Selection{Run: "run-5"}, options), verdict.Incomplete, "")
	equal(t, "receipts since", r.Heads[0].Later, 2)
}

func TestARecordedMismatchFailsAndLeavesTheRunsProved(t *testing.T) {
	f := sixRuns(t)
	f.closeLedger("9")
	r := expect(t, f.audit(view.Selection{}, audit.Options{}), verdict.Failed, "ledger_mismatch")
	ledger := r.Chains[0].Ledgers[2]
	if r.Checked.Proved != 6 || r.Findings[0].Close != 3 || !ledger.Sound || ledger.Balanced || ledger.Difference != "8.8" {
		t.Errorf("%+v %+v %+v", r.Checked, r.Findings, ledger)
	}
}

func TestAnObjectLostFromARepositoryHasItsPath(t *testing.T) {
	f := sixRuns(t)
	ensure(f.Update(t.Context(), func(tx store.Tx) error { return tx.DeleteObject(f.shared.ID) }))
	r := expect(t, f.audit(view.Selection{}, audit.Options{Detail: true}), verdict.Failed, "missing")
	equal(t, "path", r.Findings[0].Path, []codec.ID{*f.runs[1].Outcome, f.shared.ID})
	var order []string
	for _, shown := range r.Detail.Runs {
		order = append(order, shown.Run)
	}
	equal(t, "order", order, []string{"run-6", "run-4", "run-2", "run-5", "run-3", "run-1"})
	first := r.Detail.Runs[0]
	if first.Standing != verdict.Faulty || !slices.Equal(first.Ancestors, []string{"run-5"}) || len(first.Graph) != 3 {
		t.Errorf("%+v", first)
	}
}

func TestManyRunsGiveABoundedReport(t *testing.T) {
	const count = verdict.MaxRuns + 50
	f := newFixture(t)
	for range count {
		f.finish(f.start(), nil)
	}
	options := trusting(2)
	options.Detail = true
	r := expect(t, f.audit(view.Selection{}, options), verdict.Failed, "signature_invalid")
	var completed int64
	for _, bucket := range r.Detail.Timeline {
		completed += bucket.Completed
	}
	equal(t, "counts", []int64{completed, r.FindingCount, int64(len(r.Detail.Runs))}, []int64{count, count, verdict.MaxRuns})
	if len(r.Findings) >= count || len(r.Detail.Timeline) > verdict.MaxBuckets {
		t.Errorf("%d findings and %d buckets", len(r.Findings), len(r.Detail.Timeline))
	}
}

func TestACancelledAuditHasNoVerdict(t *testing.T) {
	written := sixRuns(t).tar(view.Selection{})
	source := must(archive.Read(t.Context(), bytes.NewReader(written), int64(len(written))))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r, err := audit.Run(ctx, source, trusting(1)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v, %v", r, err)
	}
}
