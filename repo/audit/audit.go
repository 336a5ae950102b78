// Package audit checks runs, outcomes, graphs, receipts and ledgers as one
// whole, in a repository or an archive.
//
// It reads the chains first, since they alone are signed, then holds each run
// to its receipt, and then walks what the runs name. The manifest and the run
// records can cause findings, and never prove anything. No receipt or run is
// kept: each leaves a record of fixed size.
package audit

import (
	"cmp"
	"context"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/receipts/check"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/repo/audit/verdict"
)

// Options is what the auditor brings.
type Options struct {
	// Trust, unless nil, is the only keys that count. Otherwise the view's own do.
	Trust oer.Keys
	// Anchor says where the keys are from. It defaults to Given, or to Embedded with no Trust.
	Anchor   verdict.Anchor
	Heads    []check.Head
	NotLinks []graph.NotLink
	// Only narrows the audit to those of the view's runs that its filters select.
	Only view.Selection
	// Archive says that the view is one.
	Archive bool
	// Detail asks for Report.Detail, which takes a second reading of the runs.
	Detail bool
}

type auditor struct {
	Options
	view     view.View
	manifest *view.Manifest
	report   verdict.Report
	findings findings

	chains    []*chain
	byName    map[string]*chain
	byOutcome map[codec.ID]*receipt // the first receipt that signs each

	records []record        // in the order of the selected runs
	byKey   map[keyHash]int // the first record of each
	roots   []codec.ID
	span    span
}

// Run audits a view. Faults are in the report: an error means there is no verdict.
//
// Two findings can be true of an unchanged source: unresolved, and a
// ledger_mismatch that a sound close records. A changed ledger is always
// close_invalid as well.
func Run(ctx context.Context, source view.View, options Options) (*verdict.Report, error) {
	a := &auditor{
		Options: options, view: source, manifest: source.Manifest(),
		byName: map[string]*chain{}, byOutcome: map[codec.ID]*receipt{}, byKey: map[keyHash]int{},
	}
	a.resolveChain()
	for _, step := range []func(context.Context) error{a.checkChains, a.checkRuns, a.checkUnclaimed} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	harm, err := a.checkObjects(ctx)
	if err != nil {
		return nil, err
	}
	for _, flaw := range source.Flaws() {
		a.findings.add(verdict.Finding{Code: verdict.ArchiveMismatch, Detail: flaw})
	}
	if err := a.revisitRuns(ctx, harm); err != nil {
		return nil, err
	}
	a.total()
	return a.conclude(), nil
}

// resolveChain gives Only.Chain its full name, preferring the source's own chain.
func (a *auditor) resolveChain() {
	short := check.Head{Chain: a.Only.Chain}
	for _, claim := range a.manifest.Chains {
		if short.Chain != "" && short.Names(claim.Name) && (a.Only.Chain == short.Chain || a.isOwn(claim.Name)) {
			a.Only.Chain = claim.Name
		}
	}
}

func (a *auditor) conclude() *verdict.Report {
	r := a.report // a copy, so that the records can be freed
	r.Findings, r.FindingCount, r.FindingsByCode = a.findings.listed, a.findings.count(), a.findings.byCode
	r.Claimed = verdict.Claimed{Archive: a.Archive, Repository: a.manifest.Repository, Selection: describe(a.manifest.Selection)}
	if a.Only.Filtered() {
		r.Claimed.Selection += ", narrowed to " + describe(a.Only)
	}
	if r.Anchor = cmp.Or(a.Anchor, verdict.Given); a.Trust == nil && r.Anchor != verdict.Accepted {
		r.Anchor = verdict.Embedded
	}
	gaps := r.NotProved
	switch {
	case r.FindingCount > 0:
		r.Verdict = verdict.Failed
	case a.foundNothing():
		r.Verdict = verdict.Empty
	case r.Anchor == verdict.Embedded:
		r.Verdict = verdict.Unanchored
	// Objects alone are signed by nobody.
	case gaps.Unsigned+gaps.Running+gaps.Withheld+gaps.Earlier > 0 || r.Checked.Receipts == 0:
		r.Verdict = verdict.Incomplete
	default:
		r.Verdict = verdict.Passed
	}
	return &r
}

func (a *auditor) foundNothing() bool {
	checked := a.report.Checked
	switch {
	case checked.Runs > 0:
		return false
	case a.Only.NarrowsChains() || a.manifest.Selection.NarrowsChains():
		return true
	case a.Only.Filtered() || a.manifest.Selection.Filtered():
		return checked.Receipts == 0
	}
	return checked.Receipts+checked.Objects == 0
}
