package main

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// A row is one piece of work, done by Cairn and by its peers.
type row struct {
	name  string
	work  string // at scale 1
	unit  unit
	sides []side // Cairn first
	// peakOf, if set, caps the rounds and reports the worst, not the median.
	peakOf int
	large  bool // runs only under --large, or when named in full
}

// A side is one way to do a row's work.
type side struct {
	name   string
	needs  *tool // nil: always there
	target target
	// prepare runs once, off the clock. What it starts lasts for the row.
	prepare func(*scope) (round, error)
}

// A round does the work once, checks it, and returns the figure in the row's
// unit. What it starts lasts for the round.
type round func(*scope) (float64, error)

var rows = []row{
	{name: "put-32", work: "Put 1 KiB, 32 clients", unit: perSecond, sides: []side{
		{"Cairn", nil, noTarget, cairnPuts(32, 32_000)},
		{"PostgreSQL", postgresTool, atLeast(2), postgresPuts(32, 32_000)},
	}},
	{name: "put-1", work: "Put 1 KiB, 1 client", unit: perSecond, sides: []side{
		{"Cairn", nil, noTarget, cairnPuts(1, 4_000)},
		{"PostgreSQL", postgresTool, atLeast(1), postgresPuts(1, 4_000)},
		{"bare append and sync", nil, noTarget, bareAppends(4_000)},
	}},
	{name: "finish-32", work: "Terminal write among 100,000 runs, 32 clients, unsigned", unit: perSecond,
		sides: terminalWrites{stored: 100_000, writes: 20_000, clients: 32}.sides(atLeast(2))},
	{name: "finish-signed", work: "Terminal write among 100,000 runs, 32 clients, signed", unit: perSecond,
		sides: terminalWrites{stored: 100_000, writes: 20_000, clients: 32, signed: true}.sides(atLeast(1))},
	{name: "finish-1", work: "Terminal write among 100,000 runs, 1 client, unsigned", unit: perSecond,
		sides: terminalWrites{stored: 100_000, writes: 4_000, clients: 1}.sides(atLeast(1))},
	{name: "run-list", work: "List a page of 50 among 100,000 runs", unit: perSecond, sides: []side{
		{"Cairn", nil, noTarget, runPages(100_000)},
		{"among 1,000 runs", nil, atLeast(0.9), runPages(1_000)},
	}},
	{name: "get-32", work: "Get 1 KiB, 32 clients", unit: perSecond, sides: []side{
		{"Cairn", nil, noTarget, cairnGets},
		{"empty net/http handler", nil, atLeast(0.6), emptyHandlerGets},
	}},
	{name: "bulk-put", work: "Bulk put, 500,000 x 512 B", unit: seconds, sides: []side{
		{"Cairn", nil, noTarget, cairnBulkPut},
		{"PostgreSQL COPY", postgresTool, atLeast(2), postgresBulkPut},
		{"git fast-import", gitTool, noTarget, gitBulkPut},
	}},
	{name: "bulk-get", work: "Bulk get, 500,000 x 512 B", unit: seconds, sides: []side{
		{"Cairn", nil, noTarget, cairnBulkGet},
		{"git cat-file --batch", gitTool, atLeast(2), gitBulkGet},
	}},
	{name: "bulk-verify", work: "Verify 500,000 x 512 B as a tree", unit: seconds, sides: []side{
		{"Cairn", nil, noTarget, cairnBulkVerify},
		{"git fsck --full", gitTool, atLeast(3), gitBulkVerify},
	}},
	{name: "large-put", work: "Put 60 MiB", unit: mibPerSecond, sides: []side{
		{"Cairn", nil, noTarget, cairnLargePuts},
		{"bare write and sync", nil, atLeast(0.65), bareLargeWrites},
	}},
	{name: "large-get", work: "Get 60 MiB", unit: mibPerSecond, sides: []side{
		{"Cairn", nil, noTarget, cairnLargeGets},
		{"SHA-256 on one core", nil, atLeast(0.55), bareHashes},
	}},
	{name: "add", work: "Add the tree", unit: seconds, sides: []side{
		{"Cairn", nil, noTarget, addTree(openCairn)},
		{"git add, unsynced", gitTool, atLeast(3), addTree(openUnsyncedGit)},
		{"git add", gitTool, atLeast(3), addTree(openGit)},
		{"restic backup", resticTool, atLeast(3), addTree(openRestic)},
		{"kubo add, unsynced", kuboTool, atLeast(3), addTree(openKubo)},
	}},
	{name: "add-again", work: "Add the tree again, Cairn reading every byte", unit: seconds, sides: []side{
		{"Cairn", nil, noTarget, addTreeAgain(openCairn)},
		{"restic, trusting file times", resticTool, atLeast(3), addTreeAgain(openRestic)},
		{"git, trusting file times", gitTool, noTarget, addTreeAgain(openGit)},
	}},
	{name: "verify", work: "Verify the tree", unit: seconds, sides: []side{
		{"Cairn", nil, noTarget, verifyTree(openCairn)},
		{"kubo repo verify", kuboTool, atLeast(1.3), verifyTree(openKubo)},
		{"git fsck --full, packed", gitTool, atLeast(4), verifyTree(openGit)},
		{"restic check --read-data", resticTool, noTarget, verifyTree(openRestic)},
	}},
	{name: "checkout", work: "Check out the tree", unit: seconds, sides: []side{
		{"Cairn", nil, noTarget, checkoutTree(openCairn)},
		{"git checkout, packed", gitTool, atLeast(2), checkoutTree(openGit)},
		{"restic restore", resticTool, noTarget, checkoutTree(openRestic)},
		{"cp -R", nil, noTarget, copyTree},
	}},
	{name: "export", work: "Export the tree", unit: seconds, sides: []side{
		{"Cairn", nil, noTarget, exportTree},
		{"cairn add", nil, atLeast(1), addTree(openCairn)},
	}},
	{name: "import", work: "Import the tree", unit: seconds, sides: []side{
		{"Cairn", nil, noTarget, importTree},
		{"cairn add", nil, atLeast(1), addTree(openCairn)},
	}},
	{name: "diff", work: "CLI diff of two 100,000-file trees that differ in one file", unit: milliseconds, sides: []side{
		{"Cairn", nil, noTarget, cairnDiff},
		{"git diff-tree", gitTool, noTarget, gitDiff},
	}},
	{name: "disk", work: "Disk for the tree", unit: mib, peakOf: 1, sides: []side{
		{"Cairn", nil, noTarget, diskForTree(openCairn)},
		{"restic", resticTool, withinFactor(1.15), diskForTree(openRestic)},
		{"git, packed", gitTool, noTarget, diskForTree(openGit)},
		{"kubo", kuboTool, noTarget, diskForTree(openKubo)},
	}},
	{name: "cli-get", work: "One CLI get, daemon running", unit: milliseconds, sides: []side{
		{"Cairn", nil, noTarget, cairnCommandGet},
		{"empty Go program", goTool, withinMargin(10, milliseconds), emptyProgram},
		{"git cat-file", gitTool, noTarget, gitCommandGet},
	}},
	{name: "exec", work: "Record `true` with exec, daemon running", unit: milliseconds, sides: []side{
		{"Cairn", nil, under(30, milliseconds), cairnExec},
		{"true alone", nil, noTarget, bareTrue},
	}},
	{name: "heap", work: "Daemon's peak heap (sampled), 32 clients sending 64 MiB", unit: mib, peakOf: 2, sides: []side{
		{"Cairn", nil, under(512, mib), cairnPeakHeap},
	}},
	{name: "rss", work: "Daemon's peak RSS, 32 clients sending 64 MiB", unit: mib, peakOf: 2, sides: []side{
		{"Cairn", nil, noTarget, cairnPeakRSS},
	}},
	{name: "receipts", work: "Verify 20,000 chained receipts", unit: perSecond, sides: []side{
		{"Cairn", nil, noTarget, cairnReceiptVerify},
		{"bare Ed25519 on all cores", nil, atLeast(0.7), bareSignatures(verifiedReceipts)},
	}},
	{name: "audit", work: "Audit 100,000 signed runs in the repository", unit: perSecond, sides: []side{
		{"Cairn", nil, noTarget, auditRate(inRepository)},
		{"bare Ed25519 on all cores", nil, atLeast(0.5), bareSignatures(auditedRuns)},
	}},
	{name: "audit-archive", work: "Audit 100,000 signed runs from an archive", unit: perSecond, sides: []side{
		{"Cairn", nil, noTarget, auditRate(fromArchive)},
		{"bare Ed25519 on all cores", nil, atLeast(0.5), bareSignatures(auditedRuns)},
	}},
	{name: "audit-heap", work: "Daemon's peak heap (sampled), auditing 100,000 signed runs", unit: mib, peakOf: 2, sides: []side{
		{"Cairn", nil, under(512, mib), daemonAuditHeap},
	}},
	{name: "audit-rss", work: "Daemon's peak RSS, auditing 100,000 signed runs", unit: mib, peakOf: 2, sides: []side{
		{"Cairn", nil, under(512, mib), daemonAuditRSS},
	}},
	{name: "audit-archive-rss", work: "Peak RSS, auditing 100,000 signed runs from an archive", unit: mib, peakOf: 2, sides: []side{
		{"Cairn", nil, under(512, mib), archiveAuditRSS},
	}},
	{name: "chain-heap", work: "Daemon's peak heap (sampled), verifying 1,000,000 stored receipts", unit: mib, peakOf: 2, large: true, sides: []side{
		{"Cairn", nil, under(256, mib), cairnChainHeap},
	}},
	{name: "chain-append", work: "Issue to a chain of 1,000,000 receipts, 32 clients", unit: perSecond, large: true, sides: []side{
		{"Cairn", nil, noTarget, issuesToLongChain},
		{"a new chain beside it", nil, atLeast(0.9), issuesBesideLongChain},
		{"a new chain in a new repository", nil, noTarget, issuesToNewRepository},
	}},
	{name: "finish-32-1m", work: "Terminal write among 1,000,000 runs, 32 clients, unsigned", unit: perSecond, large: true,
		sides: terminalWrites{stored: 1_000_000, writes: 20_000, clients: 32}.sides(atLeast(2))},
	{name: "finish-signed-1m", work: "Terminal write among 1,000,000 runs, 32 clients, signed", unit: perSecond, large: true,
		sides: terminalWrites{stored: 1_000_000, writes: 20_000, clients: 32, signed: true}.sides(atLeast(1))},
	{name: "finish-1-1m", work: "Terminal write among 1,000,000 runs, 1 client, unsigned", unit: perSecond, large: true,
		sides: terminalWrites{stored: 1_000_000, writes: 4_000, clients: 1}.sides(atLeast(1))},
	{name: "run-list-1m", work: "List a page of 50 among 1,000,000 runs", unit: perSecond, large: true, sides: []side{
		{"Cairn", nil, noTarget, runPages(1_000_000)},
		{"among 1,000 runs", nil, atLeast(0.9), runPages(1_000)},
	}},
}

// selectRows returns the rows that match comma-separated patterns, or all.
// Unless large is set, only its full name selects a large row.
func selectRows(patterns string, large bool) ([]row, error) {
	chosen := map[string]bool{}
	for pattern := range strings.SplitSeq(cmp.Or(patterns, "*"), ",") {
		pattern, found := strings.TrimSpace(pattern), false
		for _, r := range rows {
			// A malformed pattern matches nothing, and is reported as that.
			if ok, _ := path.Match(pattern, r.name); ok && (large || !r.large || pattern == r.name) {
				chosen[r.name], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("no row matches %q: --help lists them, and a large one needs --large or its full name", pattern)
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !chosen[r.name] }), nil
}
