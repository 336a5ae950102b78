package main

// sections lists the rows. Those of a section share their set-up, so the ones
// that only read it come before the ones that add to it.
var sections = []struct {
	title string
	rows  []row
}{
	{"Single objects and commands", []row{
		{name: "put-32", work: "Put 1 KiB, 32 clients", unit: perSecond, sides: []side{
			{"Cairn", nil, noTarget, cairnPuts(32, 32_000)},
			{"PostgreSQL", postgresTool, atLeast(2), postgresPuts(32, 32_000)},
		}},
		{name: "put-1", work: "Put 1 KiB, 1 client", unit: perSecond, sides: []side{
			{"Cairn", nil, noTarget, cairnPuts(1, 4_000)},
			{"PostgreSQL", postgresTool, atLeast(1), postgresPuts(1, 4_000)},
			{"bare append and sync", nil, noTarget, bareAppends(4_000)},
		}},
		{name: "get-32", work: "Get 1 KiB, 32 clients", unit: perSecond, sides: []side{
			{"Cairn", nil, noTarget, cairnGets},
			{"empty net/http handler", nil, atLeast(0.6), emptyHandlerGets},
		}},
		{name: "mixed", work: "Steady puts beside checkpoints and gc --prune: p99 over median", unit: timesMedian, sides: []side{
			{"Cairn", nil, under(10, timesMedian), mixedLoad},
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
	}},
	{"Large objects", []row{
		{name: "large-put", work: "Put 60 MiB", unit: mibPerSecond, sides: []side{
			{"Cairn", nil, noTarget, cairnLargePuts},
			{"bare write and sync", nil, atLeast(0.65), bareLargeWrites},
		}},
		{name: "large-get", work: "Get 60 MiB over plain HTTP", unit: mibPerSecond, sides: []side{
			{"Cairn", nil, noTarget, largeGets(overHTTP)},
			{"SHA-256 on one core", nil, atLeast(0.55), bareHashes},
		}},
		{name: "large-get-client", work: "Get 60 MiB with the Go client, which hashes it again", unit: mibPerSecond, sides: []side{
			{"Cairn", nil, noTarget, largeGets(withClient)},
			{"SHA-256 on one core", nil, atLeast(0.55), bareHashes},
		}},
		{name: "heap", work: "Daemon's peak heap (sampled), 32 clients sending 64 MiB", unit: mib, peakOf: 2, sides: []side{
			{"Cairn", nil, under(512, mib), cairnPeakHeap},
		}},
	}},
	{"Bulk work", []row{
		{name: "bulk-put", work: "Bulk put, 500,000 x 512 B", unit: seconds, sides: []side{
			{"Cairn", nil, noTarget, cairnBulkPut},
			{"PostgreSQL COPY", postgresTool, atLeast(2), postgresBulkPut},
		}, slow: []side{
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
	}},
	{"Trees and archives", []row{
		{name: "disk", work: "Disk for the tree", unit: mib, peakOf: 1, sides: []side{
			{"Cairn", nil, noTarget, diskForTree(inCairn)},
			{"restic", resticTool, withinFactor(1.15), diskForTree(inRestic)},
			{"git, packed", gitTool, noTarget, diskForTree(inGit)},
			{"kubo", kuboTool, noTarget, diskForTree(inKubo)},
		}},
		{name: "add", work: "Add the tree", unit: seconds, sides: []side{
			{"Cairn", nil, noTarget, addTree(inCairn)},
			{"git add, unsynced", gitTool, atLeast(3), addTree(inUnsyncedGit)},
			{"restic backup", resticTool, atLeast(3), addTree(inRestic)},
			{"kubo add, unsynced", kuboTool, atLeast(3), addTree(inKubo)},
		}, slow: []side{
			{"git add", gitTool, atLeast(3), addTree(inGit)},
		}},
		{name: "add-again", work: "Add the tree again, Cairn reading every byte", unit: seconds, sides: []side{
			{"Cairn", nil, noTarget, addTreeAgain(inCairn)},
			{"restic, trusting file times", resticTool, atLeast(3), addTreeAgain(inRestic)},
			{"git, trusting file times", gitTool, noTarget, addTreeAgain(inGit)},
		}},
		{name: "verify", work: "Verify the tree", unit: seconds, sides: []side{
			{"Cairn", nil, noTarget, verifyTree(inCairn)},
			{"kubo repo verify", kuboTool, atLeast(1.3), verifyTree(inKubo)},
			{"git fsck --full, packed", gitTool, atLeast(4), verifyTree(inGit)},
		}, slow: []side{
			{"restic check --read-data", resticTool, noTarget, verifyTree(inRestic)},
		}},
		{name: "checkout", work: "Check out the tree", unit: seconds, sides: []side{
			{"Cairn", nil, noTarget, checkoutTree(inCairn)},
			{"git checkout, packed", gitTool, atLeast(2), checkoutTree(inGit)},
			{"git checkout, on all cores", gitTool, noTarget, checkoutByGitWorkers},
			{"cp -R", nil, noTarget, copyTree},
		}, slow: []side{
			{"restic restore", resticTool, noTarget, checkoutTree(inRestic)},
		}},
		{name: "export", work: "Export the tree", unit: seconds, sides: []side{
			{"Cairn", nil, noTarget, exportTree},
			{"cairn add", nil, atLeast(1), addTree(inCairn)},
		}},
		{name: "import", work: "Import the tree", unit: seconds, sides: []side{
			{"Cairn", nil, noTarget, importTree},
			{"cairn add", nil, atLeast(1), addTree(inCairn)},
		}},
		{name: "diff", work: "CLI diff of two 100,000-file trees that differ in one file", unit: milliseconds, sides: []side{
			{"Cairn", nil, noTarget, cairnDiff},
			{"git diff-tree", gitTool, noTarget, gitDiff},
		}},
	}},
	{"Runs", []row{
		{name: "run-list", work: "List a page of 50 among 100,000 runs", unit: perSecond, sides: []side{
			{"Cairn", nil, noTarget, runPages(100_000)},
			{"among 1,000 runs", nil, atLeast(0.9), runPages(1_000)},
		}},
		{name: "finish-32", work: "Terminal write among 100,000 runs, 32 clients, unsigned", unit: perSecond,
			sides: terminalWrites{stored: 100_000, writes: 20_000, clients: 32}.sides(atLeast(2))},
		{name: "finish-signed", work: "Terminal write among 100,000 runs, 32 clients, signed", unit: perSecond,
			sides: terminalWrites{stored: 100_000, writes: 20_000, clients: 32, signed: true}.sides(atLeast(1))},
		{name: "finish-1", work: "Terminal write among 100,000 runs, 1 client, unsigned", unit: perSecond,
			sides: terminalWrites{stored: 100_000, writes: 4_000, clients: 1}.sides(atLeast(1))},
	}},
	{"Receipts and audits", []row{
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
	}},
	{"The shared back end", sharedRows()},
	{"Growth", []row{
		{name: "growth-heap", work: "Daemon's peak heap (sampled), filling to 10 million objects", unit: mib, peakOf: 1, large: true, sides: []side{
			{"Cairn", nil, under(512, mib), atSize(fullSize, heapWhileFilling)},
		}},
		{name: "growth-get", work: "Get among 10 million objects, 32 clients", unit: perSecond, large: true,
			sides: againstATenth(atLeast(0.7), after((*daemon).warm, grownGets))},
		{name: "growth-run-read", work: "Read among 1,000,000 runs, 32 clients", unit: perSecond, large: true,
			sides: againstATenth(atLeast(0.7), after((*daemon).warm, grownRunReads))},
		{name: "run-list-1m", work: "List a page of 50 among 1,000,000 runs", unit: perSecond, large: true, sides: []side{
			{"Cairn", nil, noTarget, runPages(1_000_000)},
			{"among 1,000 runs", nil, atLeast(0.9), runPages(1_000)},
		}},
		{name: "growth-verify", work: "Heap for each of 10 million objects, verifying", unit: bytesEach, peakOf: 1, large: true, sides: []side{
			{"Cairn", nil, under(100, bytesEach), atSize(fullSize, heapToVerify)},
		}},
		{name: "growth-gc", work: "Heap for each of 10 million objects, collecting", unit: bytesEach, peakOf: 1, large: true, sides: []side{
			{"Cairn", nil, under(100, bytesEach), atSize(fullSize, heapToCollect)},
		}},
		{name: "growth-open", work: "Open 10 million objects after a clean stop, at worst", unit: seconds, peakOf: 5, large: true, sides: []side{
			{"Cairn", nil, under(1, seconds), atSize(fullSize, openAfterStop)},
		}},
		{name: "finish-32-1m", work: "Terminal write among 1,000,000 runs, 32 clients, unsigned", unit: perSecond, large: true,
			sides: terminalWrites{stored: 1_000_000, writes: 20_000, clients: 32}.sides(atLeast(2))},
		{name: "finish-signed-1m", work: "Terminal write among 1,000,000 runs, 32 clients, signed", unit: perSecond, large: true,
			sides: terminalWrites{stored: 1_000_000, writes: 20_000, clients: 32, signed: true}.sides(atLeast(1))},
		{name: "finish-1-1m", work: "Terminal write among 1,000,000 runs, 1 client, unsigned", unit: perSecond, large: true,
			sides: terminalWrites{stored: 1_000_000, writes: 4_000, clients: 1}.sides(atLeast(1))},
		{name: "growth-finish", work: "150,000 terminal writes among 1,000,000 runs, one round", unit: perSecond, peakOf: 1, large: true,
			sides: againstATenth(atLeast(0.5), grownFinishes)},
		{name: "growth-put", work: "1,250,000 puts among 10 million objects, 32 clients, one round", unit: perSecond, peakOf: 1, large: true,
			sides: againstATenth(atLeast(0.5), after((*daemon).warm, grownPuts))},
		{name: "growth-get-cold", work: "The first 50,000 gets among 10 million objects, from a cold cache", unit: perSecond, peakOf: 1, large: true,
			sides: againstATenth(noTarget, after((*daemon).chill, grownGets))},
		{name: "growth-kill", work: "Open 10 million objects after a kill that follows a bulk put", unit: seconds, peakOf: 1, large: true, sides: []side{
			{"Cairn", nil, under(5, seconds), atSize(fullSize, openAfterKill)},
		}},
	}},
	{"Long chains", []row{
		{name: "chain-heap", work: "Daemon's peak heap (sampled), verifying 1,000,000 stored receipts", unit: mib, peakOf: 2, large: true, sides: []side{
			{"Cairn", nil, under(256, mib), cairnChainHeap},
		}},
		{name: "chain-append", work: "Issue to a chain of 1,000,000 receipts, 32 clients", unit: perSecond, large: true, sides: []side{
			{"Cairn", nil, noTarget, issuesToLongChain},
			{"a new chain beside it", nil, atLeast(0.9), issuesBesideLongChain},
			{"a new chain in a new repository", nil, noTarget, issuesToNewRepository},
		}},
	}},
}
