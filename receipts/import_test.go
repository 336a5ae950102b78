package receipts

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/store"
)

// history has records, two signers, a close and an open, unmetered rest.
func history(t *testing.T) *fixture {
	f := newFixture(t, 1)
	settled, served := decision("yes", false, true), decision("yes", true, false)
	settled.IdempotencyKey, served.IdempotencyKey = "settled", "served"
	f.issue(settled)
	f.issue(served)
	f.rotate(2)
	f.mustClose(Closing{MeterJoules: "2.5", UnallocatedJoules: "0.5"})
	f.issue(Issue{IdempotencyKey: "unmetered", Body: task("")})
	return f
}

func TestAnExportImportsToTheSameChain(t *testing.T) {
	f := history(t)
	other, document := f.follower(), f.exported()
	for _, want := range []Appended{{Appended: 3, NewCloses: 1}, {Known: 3}} {
		added, err := other.Import(t.Context(), "", strings.NewReader(document))
		must(t, err)
		if want.Chain = other.state(); !slices.Equal(added, []Appended{want}) || want.Chain.Local {
			t.Errorf("got %+v, want %+v", added, want)
		}
	}
	_, err := other.Issue(t.Context(), f.chain, Issue{IdempotencyKey: "k", Body: task("1")})
	refused(t, err, ForeignChain)
	_, err = other.close(Closing{MeterJoules: "1"})
	refused(t, err, ForeignChain)

	f.mustClose(Closing{MeterJoules: "1", RecordMismatch: true})
	f.spend("4")
	for _, document := range []string{f.exported(), document} { // it grows, and an older copy changes nothing
		if _, err = other.take(document); err != nil || other.exported() != f.exported() {
			t.Errorf("%v: exported\n%s\nwant\n%s", err, other.exported(), f.exported())
		}
	}
}

func TestImportTrustsNoKeyOfTheDocument(t *testing.T) {
	f, stranger := history(t), newFixture(t, 9)
	for _, signer := range []string{"signer-1", "signer-2"} { // of the receipts, and of the close
		key, err := f.Key(t.Context(), signer)
		must(t, err)
		_, err = stranger.Import(t.Context(), "", strings.NewReader(f.exported()))
		if !errors.Is(err, fault.Invalid) || !strings.HasSuffix(err.Error(), "cairn key add "+signer+"="+key.PublicKey) {
			t.Errorf("got %v", err)
		}
		stranger.expectNoChain()
		_, err = stranger.Trust(t.Context(), signer, key.PublicKey)
		must(t, err)
	}
}

func TestATamperedExportStoresNothing(t *testing.T) {
	f := history(t)
	other, document := f.follower(), f.exported()
	lines := strings.Split(document, "\n")
	first := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, `{"oer"`) })
	for name, tampered := range map[string]string{
		"a record":            strings.Replace(document, `"answer":"yes"`, `"answer":"no"`, 1),
		"the ledger":          strings.Replace(document, `"2.5"`, `"3.5"`, 1),
		"ledger and close":    strings.ReplaceAll(document, `"2.5"`, `"2.50"`),
		"an unsigned ledger":  strings.NewReplacer(`"2.5"`, `"3.5"`, `"close":`, `"ignored":`).Replace(document),
		"the last receipt":    strings.Replace(document, `"projected"`, `"measured"`, 1),
		"a receipt dropped":   strings.Replace(document, lines[first], "", 1),
		"the chain's name":    strings.Replace(document, `"chain":"work`, `"chain":"play`, 1),
		"a cut":               document[:len(document)-3],
		"a repeated member":   strings.Replace(document, `"how":"projected"`, `"how":"projected","how":"projected"`, 1),
		"receipts of no name": strings.TrimSuffix(lines[first], ","),
	} {
		if _, err := other.Import(t.Context(), "", strings.NewReader(tampered)); !errors.Is(err, fault.Invalid) && !errors.Is(err, fault.Conflict) {
			t.Errorf("%s: got %v", name, err)
		}
		other.expectNoChain()
	}
}

func TestForksAndGapsNameTheHead(t *testing.T) {
	f, twin := newFixture(t, 1), newFixture(t, 1)
	lines, forked := f.spend("1", "2", "3", "4", "5"), twin.spend("1", "2", "9")
	other := f.follower()
	_, err := other.take(lines[1:3]...)
	must(t, err)
	state := other.state()
	if first, _ := oer.Parse([]byte(lines[0])); state.FirstPrevHash != first.Hash() {
		t.Errorf("a cut start does not show in %+v", state)
	}
	for reason, sent := range map[Reason][]string{Fork: forked[1:], Gap: lines[4:]} {
		_, err := other.take(sent...)
		if refusal := refused(t, err, reason); refusal.Head != state.Head || !strings.Contains(err.Error(), state.Head) {
			t.Errorf("got %+v", refusal)
		}
	}
	_, err = other.take(lines[2], lines[4])
	if refusal := refused(t, err, Refused).Refusal; refusal.Position != 2 || !slices.Equal(refusal.Reasons, []string{"chain_break"}) {
		t.Errorf("got %+v", refusal)
	}
	if added, err := other.take("[" + strings.Join(lines[2:], ",") + "]"); err != nil || added[0].Known != 1 || added[0].Appended != 2 {
		t.Errorf("an overlap gave %+v, %v", added, err)
	}
	other.expectSound(4)
}

func TestClosesOfATwinConflict(t *testing.T) {
	f, twin := newFixture(t, 1), newFixture(t, 1)
	f.spend("1")
	twin.spend("1")
	f.mustClose(Closing{MeterJoules: "1"})
	twin.mustClose(Closing{MeterJoules: "2", UnallocatedJoules: "1"})
	_, err := f.take(twin.exported())
	refused(t, err, AlreadyClosed)
}

func TestMembersMayFollowTheReceipts(t *testing.T) {
	f := newFixture(t, 1)
	issue := decision("yes", true, true)
	receipt, other := string(f.issue(issue).Receipt), f.follower()
	_, err := other.take(receipt)
	refused(t, err, Refused)
	document := fmt.Sprintf(`{"vectors":[{"receipts":[%s],"records":%s,"name":%q}]}`, receipt, issue.Records, f.chain)
	if _, err = other.Import(t.Context(), "", strings.NewReader(document)); err != nil || other.exported() != f.exported() {
		t.Errorf("got %v", err)
	}
}

func TestALongDocumentIsCheckedBeforeAnyOfItIsStored(t *testing.T) {
	const count = store.SliceItems + 50
	f, body := newFixture(t, 1), draft(t, oer.Body{Joules: "1"})
	f.fill(count, func(int) (*oer.Draft, map[string]oer.Record) { return body, nil })
	f.mustClose(Closing{MeterJoules: fmt.Sprint(count)})
	f.spend("77")
	other, document := f.follower(), f.exported()
	_, err := other.take(strings.ReplaceAll(document, `"77"`, `"78"`))
	if refusal := refused(t, err, Refused).Refusal; refusal.Position != count+1 {
		t.Errorf("got %+v", refusal)
	}
	other.expectNoChain()
	if _, err = other.take(document); err != nil || other.exported() != document {
		t.Errorf("the copy differs: %v", err)
	}
}
