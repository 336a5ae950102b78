package ledger_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/receipts/ledger"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/receipts/oer/oertest"
)

func closeOf(t *testing.T, figures oer.Ledger) (ledger.Close, ledger.Period, oer.Keys) {
	t.Helper()
	signer := oertest.Signer(t, "lab")
	period := ledger.Period{Chain: "lab@0123456789ab", Tally: &oer.Tally{}}
	for _, sealed := range oertest.Chain(t, signer, oertest.Tasks(2)...) {
		r, _ := oer.Parse(sealed.JSON)
		period.Tally.Add(r)
		period.Head = sealed.Hash
	}
	statement, err := ledger.NewStatement(period, figures, time.Unix(1800000000, 5))
	if err != nil {
		t.Fatal(err)
	}
	closed, err := statement.Sign(signer)
	if err != nil {
		t.Fatal(err)
	}
	return closed, period, oertest.Keys(signer)
}

// Closes are kept for ever, so what is hashed and signed must never change.
func TestTheSignedFormIsPinned(t *testing.T) {
	closed, period, keys := closeOf(t, oer.Ledger{Meter: "3.50", Unallocated: "0.25"})
	want := oer.SHA256.Sum([]byte(`{"balanced":false,"carried_forward_joules":"0","chain":"lab@0123456789ab",` +
		`"closed_at":"2027-01-15T08:00:00.000000005Z","difference_joules":"0.25","end":2,"head":"` + period.Head + `",` +
		`"meter_joules":"3.50","number":1,"prev_close":"","prev_hash":"","receipts_joules":"3","signer":"lab","start":0,` +
		`"unallocated_joules":"0.25","unmetered":0,"version":1}`))
	if closed.Hash != want || !keys["lab"].Verify("cairn.ledger.close.v1 "+want, closed.Signature) {
		t.Errorf("%+v", closed)
	}
	if err := closed.Covers(period); err != nil {
		t.Errorf("a truthful mismatch: %v", err)
	}
	closed.Balanced = true
	if closed.Covers(period) == nil {
		t.Error("a mismatch passed as balanced")
	}
}

func TestAnyOneChangeIsReported(t *testing.T) {
	closed, _, keys := closeOf(t, oer.Ledger{Meter: "3"})
	data, _ := closed.JSON()
	sound := func(data []byte) bool {
		parsed, err := ledger.Parse(data)
		return err == nil && parsed.Verify(keys) == nil
	}
	if !sound(data) || !closed.Balanced {
		t.Fatalf("%s", data)
	}
	for at := range data {
		changed := slices.Clone(data)
		if changed[at] ^= 1; sound(changed) {
			t.Errorf("unnoticed: %s", changed)
		}
	}
	if sound(bytes.Replace(data, []byte(`"start":0,`), nil, 1)) {
		t.Error("a member is optional")
	}
}
