package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/cairn/cairn/receipts/check"
	"github.com/cairn/cairn/receipts/oer"
)

// A person is shown this many of a vector's failures and unmetered receipts.
const (
	failuresListed  = 50
	unmeteredListed = 5
)

// printCheckReport prints a report that holds its vectors, and gives the exit status.
func (a *app) printCheckReport(report check.Report) error {
	for _, vector := range report.Vectors {
		if !a.out.json {
			printVector(a.out, vector)
		} else if err := printJSON(a.out, vector); err != nil {
			return err
		}
	}
	return a.concludeCheck(report)
}

// printVector writes to a buffer, which keeps any error for its Flush.
func printVector(out io.Writer, v check.Vector) {
	verdict := "ok"
	if !v.OK {
		verdict = "FAILED"
	}
	fmt.Fprintf(out, "%s: %s", quote(cmp.Or(v.Name, v.Chain, "receipts")), verdict)
	fmt.Fprintf(out, ", %s", count(v.Receipts, "receipt"))
	if v.Joules != "" {
		fmt.Fprintf(out, ", %s J", v.Joules)
	}
	if v.UnmeteredCount > 0 {
		fmt.Fprintf(out, ", %s unmetered", humanize.Comma(int64(v.UnmeteredCount)))
	}
	if len(v.Reasons) > 0 {
		fmt.Fprintf(out, " %v", v.Reasons)
	}
	fmt.Fprintln(out)

	linef := func(format string, args ...any) { fmt.Fprintf(out, "  "+format+"\n", args...) }
	if v.Receipts > 0 {
		start := quote(v.FirstPrevHash) + " (what came before is not here)"
		if v.Continues {
			start = quote(cmp.Or(v.FirstPrevHash, `""`))
		} else if v.FirstPrevHash == "" {
			start = `""`
		}
		linef("first prev_hash: %s", start)
		linef("head: %s", quote(cmp.Or(v.Head, "none")))
	}
	shown := v.Failures[:min(len(v.Failures), failuresListed)]
	for _, failure := range shown {
		linef("receipt %d (%s) failed:", failure.Index+1, quote(cmp.Or(failure.ReceiptID, "no receipt_id")))
		for _, finding := range failure.Findings {
			printFinding(out, "    ", finding)
		}
	}
	if v.Failed > uint64(len(shown)) {
		linef("and %s more failed; --json lists them", humanize.Comma(int64(v.Failed)-int64(len(shown))))
	}
	unmetered := v.Unmetered[:min(len(v.Unmetered), unmeteredListed)]
	for _, id := range unmetered {
		linef("unmetered: %s", quote(cmp.Or(id, "no receipt_id")))
	}
	if more := int64(v.UnmeteredCount) - int64(len(unmetered)); more > 0 {
		linef("and %s more unmetered; --json lists them", humanize.Comma(more))
	}
	if v.Ledger != nil && v.Ledger.Mismatch != nil {
		printFinding(out, "  ", *v.Ledger.Mismatch)
	} else if v.Ledger != nil {
		linef("ledger: the meter's %s J are accounted for", quote(v.Ledger.Meter))
	}
	if v.Close > 0 {
		linef("close %d: signed over these receipts and figures", v.Close)
	}
	for _, problem := range v.Problems {
		if problem.Code != check.HeadMissing { // the conclusion names those
			linef("%s: %s", problem.Code, quote(problem.Detail))
		}
	}
	if len(v.NotRun) > 0 {
		linef("checks not run: %s (none published)", strings.Join(v.NotRun, ", "))
	}
}

func printFinding(out io.Writer, indent string, finding oer.Finding) {
	detail := finding.Detail
	if strings.ContainsFunc(detail, isControl) {
		detail = quote(detail)
	}
	fmt.Fprintf(out, "%s%s: %s\n", indent, finding.Reason, detail)
	if finding.Stated == "" {
		return
	}
	stated := finding.Stated
	if stated != `""` {
		stated = quote(stated)
	}
	fmt.Fprintf(out, "%s  stated:   %s\n%[1]s  computed: %[3]s\n", indent, stated, quote(finding.Computed))
}

// concludeCheck says what was and was not proved, and gives the exit status.
// Under --json it says so on stderr, to keep stdout at one line a vector.
func (a *app) concludeCheck(report check.Report) error {
	lines := conclusion(report)
	for _, line := range lines {
		if !a.out.json {
			fmt.Fprintln(a.out, line)
		}
	}
	if err := a.out.Flush(); err != nil {
		return err
	}
	for _, line := range lines {
		if a.out.json {
			a.out.notef("%s", line)
		}
	}
	if !report.OK {
		return exitStatus(exitFault)
	}
	return nil
}

func conclusion(report check.Report) (lines []string) {
	sayf := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	whose := "the file's own key"
	if report.Trusted {
		whose = "trusted key"
	}
	for _, signer := range slices.Sorted(maps.Keys(report.Signers)) {
		sayf("used %s: %s=%s", whose, quote(oer.Clip(signer)), cmp.Or(report.Signers[signer], "(unsound)"))
	}
	switch {
	case len(report.Signers) == 0:
		sayf("not proved: who signed; no key was used")
	case !report.Trusted:
		sayf("not proved: who signed; a file's own keys show only that it agrees with itself (pass --trust)")
	}
	if report.UnsignedLedgers > 0 {
		sayf("not proved: the meter's reading in %s; no signed close vouches for it", count(report.UnsignedLedgers, "ledger"))
	}
	for _, head := range report.Heads {
		switch {
		case !head.Found:
			sayf("%s: %s", check.HeadMissing, quote(head.Problem().Detail))
		case head.Later > 0:
			sayf("%s reaches %s, and has grown by %s since", quote(head.Chain), head.Hash, count(head.Later, "receipt"))
		default:
			sayf("%s ends at %s", quote(head.Chain), head.Hash)
		}
	}
	if report.Unpinned > 0 {
		sayf("not proved: that no receipt was cut from the end of %s (pass --head CHAIN=HASH)", count(report.Unpinned, "chain"))
	}
	switch checked := count(report.Receipts, "receipt"); {
	case report.OK:
		sayf("ok: %s checked", checked)
	case report.Failed > 0:
		sayf("failed: %s of %s checked", humanize.Comma(int64(report.Failed)), checked)
	default:
		sayf("failed: a ledger, close or head does not match the %s checked", checked)
	}
	return lines
}
