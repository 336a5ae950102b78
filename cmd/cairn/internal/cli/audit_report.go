package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/repo/audit/verdict"
)

// shownPerCode keeps one cause, such as a wrong key, from filling the screen.
const shownPerCode = 10

// printAudit ends with the verdict, which a terminal then leaves in sight.
func (a *app) printAudit(ctx context.Context, objects graph.Getter, r *verdict.Report) {
	a.printAuditFindings(ctx, objects, r)
	selection, checked := r.Claimed.Selection, r.Checked
	if r.Claimed.Archive {
		selection += " (as the manifest claims)"
	}
	lines := []field{{"selection", selection}, {"checked", strings.Join([]string{
		count(checked.Runs, "run"), count(checked.Receipts, "receipt"), count(checked.Closes, "ledger close"),
		count(checked.Objects, "object") + " (" + byteSize(checked.Bytes) + ")",
	}, ", ")}}
	for _, signer := range slices.Sorted(maps.Keys(r.Signers)) {
		lines = append(lines, field{"key", signer + "=" + r.Signers[signer] + " " + anchors[r.Anchor]})
	}
	a.out.fields(slices.Concat(lines, provedFields(r), notProvedFields(r), headFields(r))...)
	word := string(r.Verdict)
	if r.FindingCount > 0 {
		word += " with " + count(r.FindingCount, "finding")
	}
	fmt.Fprintf(a.out, "\n%s. %s\n", word, r.Verdict.Meaning())
}

var anchors = map[verdict.Anchor]string{
	verdict.Given:      "(given)",
	verdict.Repository: "(trusted by the repository)",
	verdict.Accepted:   "(from the archive itself, and accepted)",
	verdict.Embedded:   "(from the archive itself)",
}

func (a *app) printAuditFindings(ctx context.Context, objects graph.Getter, r *verdict.Report) {
	var (
		shown []verdict.Finding
		paths []api.Finding
	)
	byCode := map[verdict.Code]int64{}
	for _, finding := range r.Findings {
		if byCode[finding.Code] < shownPerCode {
			byCode[finding.Code]++
			shown, paths = append(shown, finding), append(paths, api.Finding{Path: finding.Path})
		}
	}
	names := newPathNamer(ctx, objects, paths)
	for _, finding := range shown {
		fmt.Fprintln(a.out, strings.TrimSpace(string(finding.Code)+" "+subjectOf(finding)))
		if len(finding.Path) > 1 {
			fmt.Fprintf(a.out, "    at %s\n", names.describe(finding.Path))
		}
		fmt.Fprintf(a.out, "    %s\n", quote(finding.Detail))
	}
	for _, code := range slices.Sorted(maps.Keys(r.FindingsByCode)) {
		if more := r.FindingsByCode[code] - byCode[code]; more > 0 {
			fmt.Fprintf(a.out, "%s: %s more; --json and --html list more of them\n", code, humanize.Comma(more))
		}
	}
	if r.FindingCount > 0 {
		fmt.Fprintln(a.out)
	}
}

func subjectOf(f verdict.Finding) string {
	var parts []string
	if f.Run != nil {
		parts = append(parts, "run "+quote(f.Run.Context)+"/"+quote(f.Run.Run))
	}
	if f.Object != nil && (f.Run == nil || f.Path != nil) {
		parts = append(parts, "object "+f.Object.String())
	}
	switch {
	case f.Chain == "":
	case f.Receipt > 0:
		parts = append(parts, fmt.Sprintf("receipt %d of %s", f.Receipt, quote(f.Chain)))
	case f.Close > 0:
		parts = append(parts, fmt.Sprintf("close %d of %s", f.Close, quote(f.Chain)))
	default:
		parts = append(parts, "chain "+quote(f.Chain))
	}
	return strings.Join(parts, ", ")
}

func provedFields(r *verdict.Report) []field {
	name := "proved"
	if r.Anchor == verdict.Embedded {
		name = "consistent"
	}
	lines := []field{{name, count(r.Checked.Proved, "run")}}
	for _, energy := range r.Joules {
		lines = append(lines, field{"energy", fmt.Sprintf("%s J %s, in %s", energy.Joules, energy.Grade, count(energy.Runs, "run"))})
	}
	var tokens []string
	for _, kind := range []field{
		{"input", r.Tokens.Input}, {"output", r.Tokens.Output}, {"cached input", r.Tokens.CachedInput}, {"reasoning", r.Tokens.Reasoning}, {"total", r.Tokens.Total},
	} {
		if kind.value != "0" {
			tokens = append(tokens, kind.value+" "+kind.name)
		}
	}
	lines = append(lines, field{"tokens", strings.Join(tokens, ", ")})
	for _, grade := range oer.Grades {
		if joules, found := r.OtherJoules[grade]; found {
			lines = append(lines, field{"other energy", fmt.Sprintf("%s J %s, in receipts of other runs or work", joules, grade)})
		}
	}
	return lines
}

func notProvedFields(r *verdict.Report) (lines []field) {
	n := r.NotProved
	for _, gap := range []struct {
		count      int64
		noun, rest string
	}{
		{n.Unsigned, "unsigned run", ""},
		{n.Running, "run", " still RUNNING"},
		{n.Withheld, "run", " withheld: signed, and outside the selection"},
		{n.Unmetered, "unmetered receipt", ""},
		{n.Schemaless, "object", " with no known schema"},
		{n.Earlier, "chain", " with earlier receipts left out"},
		{n.Unpinned, "chain", " with no --head, so a cut tail would not show"},
	} {
		if gap.count > 0 {
			lines = append(lines, field{"not proved", count(gap.count, gap.noun) + gap.rest})
		}
	}
	return lines
}

// headFields offers no head of a broken chain for keeping.
func headFields(r *verdict.Report) (lines []field) {
	for _, head := range r.Heads {
		if head.Found {
			lines = append(lines, field{"reached", fmt.Sprintf("%s=%s, and %s since", head.Chain, head.Hash, count(head.Later, "receipt"))})
		}
	}
	for _, chain := range r.Chains {
		if chain.OK && chain.Head != "" {
			lines = append(lines, field{"keep head", chain.Name + "=" + chain.Head})
		}
	}
	return lines
}
