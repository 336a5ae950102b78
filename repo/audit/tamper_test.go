package audit_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/receipts/check"
	"github.com/cairn/cairn/receipts/ledger"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/repo/audit"
	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/runs/fingerprint"
	"github.com/cairn/cairn/runs/run"
)

type document struct {
	Keys    map[string]string `json:"keys"`
	Vectors []vector          `json:"vectors"`
}

type vector struct {
	Name     string           `json:"name"`
	Chain    string           `json:"chain,omitzero"`
	Ledger   *oer.Ledger      `json:"ledger,omitzero"`
	Close    *ledger.Close    `json:"close,omitzero"`
	Receipts []jsontext.Value `json:"receipts"`
}

func (u *unpacked) editChain(change func(*document)) { editJSON(u.file(chainFile), change) }

// dropReceipt takes one of the six, which stand two to a vector.
func (u *unpacked) dropReceipt(n int) {
	u.editChain(func(d *document) {
		v := &d.Vectors[(n-1)/2]
		v.Receipts = slices.Delete(v.Receipts, (n-1)%2, (n-1)%2+1)
	})
}

// reseal gives an edited run the fingerprint and the outcome that it would have had.
func (u *unpacked) reseal(r *run.Run) {
	r.Fingerprint = fingerprint.Of(string(r.Status), r.FinishedAt.UTC())
	outcome := must(r.OutcomeObject())
	header := *u.entries[u.index(objectFile(*r.Outcome))].header
	header.Name, r.Outcome = objectFile(outcome.ID), &outcome.ID
	u.entries = slices.Insert(u.entries, u.index(chainFile), &entry{&header, string(outcome.Bytes)})
}

// resign signs the whole chain again with another key, under the same name.
func (u *unpacked) resign() {
	forger := must(oer.NewSigner(signer, keyOf(2)))
	var resigned []jsontext.Value
	u.editChain(func(d *document) {
		d.Keys[signer] = forger.PublicKey().String()
		for i := range d.Vectors {
			v := &d.Vectors[i]
			for j, receipt := range v.Receipts {
				_, rest, _ := strings.Cut(string(receipt), `"signature":"`)
				v.Receipts[j] = []byte(strings.Replace(string(receipt), rest[:128], forger.Sign(must(oer.Parse(receipt)).Hash()), 1))
			}
			if resigned = append(resigned, v.Receipts...); v.Close != nil {
				*v.Close = must(v.Close.Sign(forger))
			}
		}
	})
	for i, receipt := range resigned {
		u.editRun(i+1, func(r *view.Run) { r.Run.Receipt = receipt })
	}
}

func strip(r *view.Run) { r.Run.Receipt, r.Chain, r.ReceiptNumber = nil, "", 0 }

func narrow(m *view.Manifest) {
	m.Selection.Until, m.Chains[0].AllRuns = run.At(dawn.Add(330*time.Minute)), false
}

func codesOf(r *verdict.Report) string {
	var codes []string
	for _, code := range slices.Sorted(maps.Keys(r.FindingsByCode)) {
		codes = append(codes, string(code))
	}
	return strings.Join(codes, " ")
}

func TestTamperingIsCaught(t *testing.T) {
	f := sixRuns(t)
	third, last := f.runs[2], f.runs[5]
	edit := func(change func(*view.Run)) func(*unpacked) { return func(u *unpacked) { u.editRun(3, change) } }
	chain := func(change func(*document)) func(*unpacked) { return func(u *unpacked) { u.editChain(change) } }
	all := func(steps ...func(*unpacked)) func(*unpacked) {
		return func(u *unpacked) {
			for _, step := range steps {
				step(u)
			}
		}
	}
	manifest := func(change func(*view.Manifest)) func(*unpacked) { return func(u *unpacked) { u.editManifest(change) } }
	dropRun := func(n int) func(*unpacked) { return func(u *unpacked) { u.dropRun(n) } }
	dropReceipt := func(n int) func(*unpacked) { return func(u *unpacked) { u.dropReceipt(n) } }
	dropFile := func(name string) func(*unpacked) { return func(u *unpacked) { u.drop(name) } }
	replace := func(name, old, changed string) func(*unpacked) {
		return func(u *unpacked) { u.replace(name, old, changed) }
	}

	for _, test := range []struct {
		name   string
		tamper func(*unpacked)
		codes  string // all of them
		run    string // that a finding must name
		proved int64
	}{
		{"a body", replace(objectFile(third.Outputs[0]), "result", "resulT"), "corrupt", "run-3", 5},
		{"a shared body", replace(objectFile(f.shared.ID), "input", "inpuT"), "corrupt", "run-2", 3},
		{"an outcome", replace(objectFile(*third.Outcome), "COMPLETED", "CANCELLED"), "corrupt", "run-3", 5},
		{"an object dropped", dropFile(objectFile(third.Outputs[0])), "missing", "run-3", 5},
		{"an outcome dropped", dropFile(objectFile(*third.Outcome)), "missing", "run-3", 5},

		{"a status", edit(func(r *view.Run) { r.Run.Status = run.Failed }), "fingerprint_mismatch outcome_mismatch receipt_mismatch", "run-3", 5},
		{"a finish time", edit(func(r *view.Run) { r.Run.FinishedAt = last.FinishedAt }), "fingerprint_mismatch outcome_mismatch", "run-3", 5},
		{"a start time", edit(func(r *view.Run) { r.Run.StartedAt = run.At(dawn) }), "outcome_mismatch", "run-3", 5},
		{"a count", edit(func(r *view.Run) { r.Run.Counts.SourcesRead++ }), "outcome_mismatch", "run-3", 5},
		{"tokens", edit(func(r *view.Run) { *r.Run.Invocations[0].Usage.InputTokens = 1 }), "outcome_mismatch", "run-3", 5},
		{"outputs", edit(func(r *view.Run) { r.Run.Outputs = last.Outputs }), "outcome_mismatch", "run-3", 5},
		{"a name", edit(func(r *view.Run) { r.Run.Run, r.Run.Lineage.Root = "other", "other" }), "outcome_mismatch", "other", 5},
		{"a count, with a new outcome", func(u *unpacked) {
			var forged *run.Run
			u.editRun(3, func(r *view.Run) { forged = r.Run })
			forged.Counts.SourcesRead++
			u.reseal(forged)
			u.editRun(3, func(r *view.Run) { r.Run = forged })
		}, "outcome_mismatch receipt_mismatch", "run-3", 5},
		{"another run's receipt", edit(func(r *view.Run) { r.Run.Receipt, r.ReceiptNumber = last.Receipt, 6 }), "receipt_mismatch", "run-3", 5},
		{"the place of a receipt", edit(func(r *view.Run) { r.ReceiptNumber = 4 }), "receipt_mismatch", "run-3", 5},
		{"a run's copy of its receipt", replace(runsFile, `"joules_total":"0.1"`, `"joules_total":"0.01"`), "receipt_mismatch", "run-1", 5},
		{"a member added to that copy", replace(runsFile, `"joules_total":`, `"note":1,"joules_total":`), "receipt_mismatch", "run-1", 5},
		{"a run made to look unsigned", all(edit(strip), manifest(narrow)), "receipt_mismatch", "run-3", 5},
		{"a run made to look RUNNING", all(manifest(narrow), edit(func(r *view.Run) {
			strip(r)
			r.Run.Status, r.Run.FinishedAt, r.Run.Fingerprint, r.Run.Outcome, r.Run.Outputs = run.Running, run.Time{}, "", nil, nil
		})), "outcome_mismatch", "run-3", 5},
		{"an unknown status", edit(func(r *view.Run) { r.Run.Status = "DONE" }), "receipt_mismatch run_invalid", "run-3", 5},
		{"a run listed twice", func(u *unpacked) { u.editLines(func(l []string) []string { return append(l, l[2]) }) }, "run_duplicate", "run-3", 6},
		{"a run that is no JSON", replace(runsFile, "{", "["), "run_invalid run_missing", "run-1", 5},
		{"a run dropped", dropRun(3), "run_missing", "run-3", 5},
		{"a run dropped with its outcome", all(dropRun(3), dropFile(objectFile(*third.Outcome))), "run_missing", "", 5},
		{"a run dropped, and all_runs denied", all(dropRun(3), dropFile(objectFile(*third.Outcome)),
			manifest(func(m *view.Manifest) { m.Chains[0].AllRuns = false })), "run_missing", "", 5},
		{"a run dropped from a selection that covers it", all(dropRun(3), manifest(narrow)), "run_missing", "run-3", 5},

		{"a receipt", replace(chainFile, `"boundary":"gpu"`, `"boundary":"cpu"`), "receipt_hash_mismatch receipt_id_mismatch receipt_mismatch", "run-1", 0},
		{"a receipt dropped", dropReceipt(5), "chain_break range_mismatch receipt_missing", "run-5", 0},
		{"a receipt dropped with its run", all(dropReceipt(3), dropRun(3), manifest(func(m *view.Manifest) { m.Chains[0].End-- })),
			"chain_break close_invalid ledger_mismatch", "", 0},
		{"the first receipt dropped with its run", all(dropReceipt(1), dropRun(1), manifest(func(m *view.Manifest) { m.Chains[0].Start++ })),
			"close_invalid ledger_mismatch", "", 0},
		{"the last receipt dropped", dropReceipt(6), "range_mismatch receipt_missing", "run-6", 0},
		{"the last receipt dropped with its run", all(dropReceipt(6), dropRun(6)), "range_mismatch", "", 0},
		{"a gap hidden in a vector of no chain", all(dropReceipt(5), dropRun(5), manifest(func(m *view.Manifest) { m.Chains[0].End-- }),
			chain(func(d *document) { d.Vectors[2].Chain = "" })), "range_mismatch", "", 0},
		{"a chain dropped", all(dropFile(chainFile), manifest(func(m *view.Manifest) { m.Chains = nil })), "receipt_missing", "run-1", 0},
		{"a chain that is no JSON", replace(chainFile, "{", "}"), "chain_invalid receipt_missing", "run-1", 0},

		{"a ledger", chain(func(d *document) { d.Vectors[0].Ledger.Meter = "0.3" }), "close_invalid ledger_mismatch", "", 0},
		{"a close", chain(func(d *document) { d.Vectors[1].Close.ClosedAt = d.Vectors[0].Close.ClosedAt }), "close_invalid", "", 0},
		{"the first close dropped", chain(func(d *document) { d.Vectors[0].Close, d.Vectors[0].Ledger = nil, nil }), "close_invalid range_mismatch", "", 0},
		{"the last close dropped", chain(func(d *document) { d.Vectors[1].Close, d.Vectors[1].Ledger = nil, nil }), "range_mismatch", "", 0},
		{"a ledger left without its close", all(chain(func(d *document) { d.Vectors[1].Close = nil }),
			manifest(func(m *view.Manifest) { m.Chains[0].LastClose-- })), "close_invalid", "", 0},
		{"the chain signed again with another key", (*unpacked).resign, "close_invalid signature_invalid", "", 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			u := f.export(view.Selection{})
			test.tamper(u)
			options := trusting(1)
			options.Detail = true
			r := u.audit(t, options)
			named := test.run == "" || slices.ContainsFunc(r.Findings, func(f verdict.Finding) bool { return f.Run != nil && f.Run.Run == test.run })
			if r.Verdict != verdict.Failed || codesOf(r) != test.codes || !named || r.Checked.Proved != test.proved {
				t.Errorf("%s with %q and %d proved, want %q about %q and %d proved\n%+v", r.Verdict, codesOf(r), r.Checked.Proved, test.codes, test.run, test.proved, r.Findings)
			}
		})
	}
}

func expect(t *testing.T, r *verdict.Report, want verdict.Verdict, codes string) *verdict.Report {
	t.Helper()
	if r.Verdict != want || codesOf(r) != codes {
		t.Fatalf("%s with %q, want %s with %q\n%+v", r.Verdict, codesOf(r), want, codes, r.Findings)
	}
	return r
}

func TestRespellingIsNoTampering(t *testing.T) {
	u := sixRuns(t).export(view.Selection{})
	u.editChain(func(d *document) { ensure(d.Vectors[0].Receipts[0].Canonicalize()) })
	u.editRun(2, func(r *view.Run) { ensure(r.Run.Receipt.Canonicalize()) })
	u.replace(runsFile, `"gpu"`, `"\u0067pu"`)
	expect(t, u.audit(t, trusting(1)), verdict.Passed, "")
}

func TestAnUnmendedEndShows(t *testing.T) {
	u := sixRuns(t).export(view.Selection{})
	u.dropRun(1)
	expect(t, must(audit.Run(t.Context(), u.read(t), trusting(1))), verdict.Failed, "archive_mismatch run_missing")
}

func TestAnArchivesOwnKeysProveNothing(t *testing.T) {
	u := sixRuns(t).export(view.Selection{})
	u.resign()
	expect(t, u.audit(t, audit.Options{}), verdict.Unanchored, "")
	accepted := expect(t, u.audit(t, audit.Options{Anchor: verdict.Accepted}), verdict.Passed, "")
	if accepted.Signers[signer] != trusting(2).Trust[signer].String() {
		t.Errorf("the report shows the keys %v", accepted.Signers)
	}
}

func TestOneSignerHasOneKey(t *testing.T) {
	f := sixRuns(t)
	request := metered("1", oer.Measured)
	request.Chain = "other"
	f.finish(f.start(), request)
	u := f.export(view.Selection{})
	u.resign()
	expect(t, u.audit(t, audit.Options{Anchor: verdict.Accepted}), verdict.Failed, "key_conflict")
}

func TestOnlyAHeadShowsACleanCut(t *testing.T) {
	f := sixRuns(t)
	kept := trusting(1)
	kept.Heads = []check.Head{{Chain: "billing", Hash: f.head()}}
	u := f.export(view.Selection{})
	if r := expect(t, u.audit(t, kept), verdict.Passed, ""); r.NotProved.Unpinned != 0 || r.Chains[0].Head != f.head() {
		t.Errorf("%+v %+v", r.NotProved, r.Chains)
	}
	u.dropReceipt(6)
	u.dropRun(6)
	u.editManifest(func(m *view.Manifest) { m.Chains[0].End-- })
	if r := expect(t, u.audit(t, trusting(1)), verdict.Passed, ""); r.NotProved.Unpinned != 1 {
		t.Errorf("the report does not say that a cut would not show: %+v", r.NotProved)
	}
	expect(t, u.audit(t, kept), verdict.Failed, "head_missing")

	u.drop(chainFile)
	u.drop(runsFile)
	u.editManifest(func(m *view.Manifest) { m.Chains = nil })
	expect(t, u.audit(t, trusting(1)), verdict.Empty, "")
	expect(t, u.audit(t, kept), verdict.Failed, "head_missing")
}

func TestANarrowedManifestNeverReadsAsComplete(t *testing.T) {
	f := sixRuns(t)
	u := f.export(view.Selection{})
	u.dropRun(6)
	u.editManifest(narrow)
	r := expect(t, u.audit(t, trusting(1)), verdict.Incomplete, "")
	if want := []verdict.Place{{Chain: string(f.chain), Number: 6}}; !slices.Equal(r.Withheld, want) || r.Joules[0].Joules != "0.5" {
		t.Errorf("withheld %v, with %v", r.Withheld, r.Joules)
	}

	u = f.export(view.Selection{})
	u.editLines(func(lines []string) []string { return lines[2:] })
	u.editChain(func(d *document) { d.Vectors = d.Vectors[1:] })
	u.editManifest(func(m *view.Manifest) { m.Chains[0].Start, m.Chains[0].ClosesBefore = 2, 1 })
	expect(t, u.audit(t, trusting(1)), verdict.Incomplete, "")
}
