package receipts

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/receipts/check"
	"github.com/cairn/cairn/receipts/keys"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/bolt"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixture is a keeper on a real store, and the chain "work" in it.
type fixture struct {
	*Keeper
	t     testing.TB
	chain Name
}

// newFixture signs with a key and a name that follow from seed, at a fixed time.
func newFixture(t testing.TB, seed byte) *fixture {
	t.Helper()
	dir := t.TempDir()
	must(t, bolt.Create(dir))
	repo, err := bolt.Open(dir, bolt.Options{Now: func() time.Time { return time.Unix(1_800_000_000, 5) }})
	must(t, err)
	t.Cleanup(func() { must(t, repo.Close()) })
	f := &fixture{Keeper: NewKeeper(repo, keys.NewRing(filepath.Join(dir, "keys"))), t: t}
	f.suffix = fmt.Sprintf("@%012x", seed)
	f.chain = Name("work" + f.suffix)
	f.rotate(seed)
	return f
}

func (f *fixture) rotate(seed byte) {
	_, err := f.SetSigner(f.t.Context(), fmt.Sprint("signer-", seed), ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)))
	must(f.t, err)
}

// follower is another repository that trusts f's signers and has f's chain in view.
func (f *fixture) follower() *fixture {
	other := newFixture(f.t, 200)
	other.chain = f.chain
	for key, err := range f.Keys(f.t.Context(), "") {
		must(f.t, err)
		_, err = other.Trust(f.t.Context(), key.Signer, key.PublicKey)
		must(f.t, err)
	}
	return other
}

func draft(t testing.TB, body oer.Body) *oer.Draft {
	t.Helper()
	body.Boundary = "device"
	if body.Joules != "" {
		body.Grade = oer.Measured
	}
	if body.Capability == "" {
		body.Capability = "demo.task"
	}
	made, err := body.Draft()
	must(t, err)
	return made
}

// task is unmetered if joules is empty.
func task(joules string) []byte {
	figure, grade := strconv.Quote(joules), oer.Measured
	if joules == "" {
		figure, grade = "null", oer.Projected
	}
	return fmt.Appendf(nil, `{"kind":"task","energy":{"joules_total":%s,"boundary":"device","breakdown":{"compute_j":%[1]s}},"provenance":{"how":%q}}`, figure, grade)
}

// decision settles the record "r" or is served from it, and sends it or not.
func decision(answer string, served, send bool) Issue {
	issue, hash := Issue{IdempotencyKey: rand.Text()}, oer.Record{Key: "q", Answer: answer, Created: 1.25}.Hash()
	issue.Body = fmt.Appendf(nil, `{"kind":"decision","capability":"oer.decision.demo","energy":{"joules_total":"1","boundary":"device","breakdown":{"compute_j":"1"}},`+
		`"provenance":{"how":"measured"},"settlement":{"served_from_record":%t,"record_id":"r","record_hash":%q}}`, served, hash)
	if send {
		issue.Records = fmt.Appendf(nil, `{"r":{"key":"q","answer":%q,"created":1.25}}`, answer)
	}
	return issue
}

func (f *fixture) issue(issue Issue) Issued {
	f.t.Helper()
	issued, err := f.Issue(f.t.Context(), f.chain, issue)
	must(f.t, err)
	return issued
}

// spend issues a task for each figure, and returns the receipts.
func (f *fixture) spend(joules ...string) (lines []string) {
	f.t.Helper()
	for _, figure := range joules {
		lines = append(lines, string(f.issue(Issue{IdempotencyKey: rand.Text(), Body: task(figure)}).Receipt))
	}
	return lines
}

// fill appends many receipts, a thousand to a transaction.
func (f *fixture) fill(count int, body func(i int) (*oer.Draft, map[string]oer.Record)) {
	signer, err := f.Signer(f.t.Context())
	must(f.t, err)
	for done := 0; done < count; {
		must(f.t, f.repo.Update(f.t.Context(), func(tx store.Tx) (err error) {
			for end := min(count, done+1000); done < end && err == nil; done++ {
				draft, records := body(done)
				_, err = signer.Append(tx, f.chain, draft, records)
			}
			return err
		}))
	}
}

func (f *fixture) state() Chain {
	f.t.Helper()
	chain, err := f.Chain(f.t.Context(), f.chain)
	must(f.t, err)
	return chain
}

func (f *fixture) close(closing Closing) (Close, error) {
	if closing.Head == "" {
		closing.Head = f.state().Head
	}
	return f.Close(f.t.Context(), f.chain, closing)
}

func (f *fixture) mustClose(closing Closing) Close {
	f.t.Helper()
	closed, err := f.close(closing)
	must(f.t, err)
	return closed
}

func (f *fixture) exported() string {
	f.t.Helper()
	var document strings.Builder
	must(f.t, f.Export(f.t.Context(), f.chain, &document))
	return document.String()
}

func (f *fixture) take(lines ...string) ([]Appended, error) {
	return f.Import(f.t.Context(), f.chain, strings.NewReader(strings.Join(lines, "\n")))
}

func (f *fixture) verify() check.Report {
	f.t.Helper()
	report, err := f.Verify(f.t.Context(), f.chain, nil, nil)
	must(f.t, err)
	return report
}

func (f *fixture) expectSound(receipts uint64) {
	f.t.Helper()
	if report := f.verify(); !report.OK || report.Receipts != receipts {
		f.t.Fatalf("want %d sound receipts, got %+v", receipts, report)
	}
}

func (f *fixture) expectNoChain() {
	f.t.Helper()
	for chain, err := range f.Chains(f.t.Context(), "") {
		f.t.Fatalf("stored %+v (%v)", chain, err)
	}
}

func refused(t testing.TB, err error, reason Reason) Error {
	t.Helper()
	refusal, ok := errors.AsType[*Error](err)
	if !ok || refusal.Reason != reason {
		t.Fatalf("got %v, want %s", err, reason)
	}
	return *refusal
}
