package receipts

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/check"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/store"
)

func TestVerifyTakesTrustAndHeadsFromOutside(t *testing.T) {
	f := history(t)
	if report, err := f.Verify(t.Context(), f.chain, oer.Keys{}, nil); err != nil || report.Failed != 3 {
		t.Errorf("trusting nobody gave %+v, %v", report, err)
	}
	for hash, want := range map[string]bool{f.state().Head: true, oer.SHA256.Sum(nil): false} {
		if report, err := f.Verify(t.Context(), f.chain, nil, []check.Head{{Chain: "work", Hash: hash}}); err != nil || report.OK != want {
			t.Errorf("the head %s gave %+v, %v", hash, report, err)
		}
	}
}

func TestVerifyFindsWhatWasWrittenPastTheRules(t *testing.T) {
	f := history(t)
	forged := bytes.ReplaceAll([]byte(f.spend("7")[0]), []byte(`"7"`), []byte(`"6"`))
	must(t, f.repo.Update(t.Context(), func(tx store.Tx) error {
		_, err := tx.Append(receiptLog+string(f.chain), forged)
		return err
	}))
	if report := f.verify(); report.OK || !slices.Contains(report.Vectors[1].Reasons, oer.ReceiptIDMismatch) {
		t.Errorf("a forged receipt gave %+v", report)
	}
	must(t, f.repo.Update(t.Context(), func(tx store.Tx) error {
		return tx.SetRecord(within(recordTable, f.chain)+"r", []byte(`{"key":"q","answer":"no","created":1.25}`))
	}))
	if _, err := f.Verify(t.Context(), f.chain, nil, nil); !errors.Is(err, fault.Corrupt) {
		t.Errorf("a changed record gave %v", err)
	}
}
