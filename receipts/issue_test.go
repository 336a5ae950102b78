package receipts

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/check"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/store"
)

func TestAKeyReplaysItsBodyAndNoOther(t *testing.T) {
	f := newFixture(t, 1)
	first := f.issue(Issue{IdempotencyKey: "k", Body: task("1")})
	f.rotate(2)
	f.spend("2")
	again := f.issue(Issue{IdempotencyKey: "k", Body: bytes.ReplaceAll(task("1"), []byte(`,"`), []byte(", \n\""))})
	if first.Replayed || !again.Replayed || again.Number != 1 || !bytes.Equal(first.Receipt, again.Receipt) {
		t.Errorf("first %+v, then %+v", first, again)
	}
	_, err := f.Issue(t.Context(), f.chain, Issue{IdempotencyKey: "k", Body: task("3")})
	if refusal := refused(t, err, KeyReused); refusal.Head != f.state().Head || !errors.Is(err, fault.Conflict) {
		t.Errorf("got %+v", refusal)
	}
	if other, err := f.Issue(t.Context(), "other"+f.chain, Issue{IdempotencyKey: "k", Body: task("3")}); err != nil || other.Replayed {
		t.Errorf("the key in another chain gave %+v, %v", other, err)
	}
	f.expectSound(2)
}

func TestABodyWithReasonsIsRefused(t *testing.T) {
	f := newFixture(t, 1)
	_, err := f.Issue(t.Context(), f.chain, Issue{IdempotencyKey: "k", Body: bytes.Replace(task("1"), []byte(`"1"`), []byte(`"2"`), 1)})
	if reasons := refused(t, err, Refused).Refusal.Reasons; !slices.Equal(reasons, []string{"sum_mismatch"}) || !errors.Is(err, fault.Invalid) {
		t.Errorf("got %v", reasons)
	}
	f.expectNoChain()
}

func TestConcurrentWritersMakeOneChain(t *testing.T) {
	const writers, each = 32, 10
	f, body := newFixture(t, 1), task("1")
	var group sync.WaitGroup
	for writer := range 2 * writers { // each request is sent twice
		group.Go(func() {
			for i := range each {
				if _, err := f.Issue(t.Context(), f.chain, Issue{IdempotencyKey: fmt.Sprint(writer/2, "/", i), Body: body}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	f.rotate(2)
	group.Wait()
	f.expectSound(writers * each)
}

func TestAppendFallsWithItsTransaction(t *testing.T) {
	f := newFixture(t, 1)
	signer, err := f.Signer(t.Context())
	must(t, err)
	failure, body := errors.New("the caller's other work failed"), draft(t, oer.Body{})
	err = f.repo.Update(t.Context(), func(tx store.Tx) error {
		_, err := signer.Append(tx, f.chain, body, nil)
		return errors.Join(err, failure)
	})
	if err.Error() != failure.Error() {
		t.Fatal(err)
	}
	f.expectNoChain()
}

func TestRecordsAreKeptAndNeverChange(t *testing.T) {
	f := newFixture(t, 1)
	for _, issue := range []Issue{decision("yes", true, false), {"k", decision("yes", false, false).Body, decision("no", false, true).Records}} {
		_, err := f.Issue(t.Context(), f.chain, issue)
		if reasons := refused(t, err, Refused).Refusal.Reasons; !slices.Equal(reasons, []string{"record_mismatch"}) {
			t.Errorf("got %v", reasons)
		}
	}
	f.issue(decision("yes", false, true))
	f.issue(decision("yes", true, false))
	f.mustClose(Closing{MeterJoules: "2"})
	f.issue(decision("yes", true, true))
	f.issue(decision("yes", true, false))
	_, err := f.Issue(t.Context(), f.chain, decision("no", true, true))
	refused(t, err, RecordChanged)
	_, err = f.Issue(t.Context(), f.chain, decision("no", true, false))
	refused(t, err, Refused)
	f.expectSound(4)
	if document := f.exported(); strings.Count(document, `"r":{"key":"q","answer":"yes","created":1.25}`) != 2 {
		t.Errorf("want the record once in each vector: %s", document)
	}
	report, err := check.Document(t.Context(), strings.NewReader(f.exported()), check.Options{})
	if err != nil || !report.OK || len(report.Vectors[0].NotRun) > 0 || len(f.verify().Vectors[0].NotRun) > 0 {
		t.Errorf("the export gave %+v, %v", report, err)
	}
}

func TestReceiptsAreFoundByNumberHashAndID(t *testing.T) {
	f := newFixture(t, 1)
	lines := f.spend("1", "2", "2")
	last, err := oer.Parse([]byte(lines[2]))
	must(t, err)
	for which, want := range map[string]uint64{"1": 1, last.Hash(): 3, last.Hash()[len("sha256:"):]: 3, last.ID(): 2} {
		if found, err := f.Receipt(t.Context(), f.chain, which); err != nil || found.Number != want || string(found.Receipt) != lines[want-1] {
			t.Errorf("%s: got %+v, %v", which, found, err)
		}
	}
	if found, err := f.FindReceipt(t.Context(), last.Hash()); err != nil || found.Chain != string(f.chain) || found.Number != 3 {
		t.Errorf("got %+v, %v", found, err)
	}
	f.chain = "other" + f.chain
	f.spend("9")
	for which, want := range map[string]fault.Code{"0": fault.NotFound, "2": fault.NotFound, last.Hash(): fault.NotFound, "x": fault.Invalid} {
		if _, err := f.Receipt(t.Context(), f.chain, which); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %s", which, err, want)
		}
	}
}

func TestOnlySoundKeysAreTrustedAndNeverRebound(t *testing.T) {
	f := newFixture(t, 1)
	other, err := newFixture(t, 2).Key(t.Context(), "signer-2")
	must(t, err)
	_, err = f.Trust(t.Context(), "signer-1", other.PublicKey)
	refused(t, err, SignerBound)
	for _, key := range []string{"", "01" + strings.Repeat("00", 31), strings.ToUpper(other.PublicKey)} {
		if _, err := f.Trust(t.Context(), "new", key); !errors.Is(err, fault.Invalid) {
			t.Errorf("%q: got %v", key, err)
		}
	}
}
