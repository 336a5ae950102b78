package receipts

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/oer"
)

func TestEachCloseCoversItsOwnPeriodAndReplays(t *testing.T) {
	f := newFixture(t, 1)
	var heads, inner []string
	for range 6 {
		f.spend("0.1")
		inner = append(inner, f.state().Head)
		f.spend("0.2")
		heads = append(heads, f.state().Head)
	}
	var closes []Close
	for _, head := range heads {
		closes = append(closes, f.mustClose(Closing{Head: head, MeterJoules: "1", UnallocatedJoules: "0.5", CarriedForwardJoules: "0.2"}))
	}
	for i, head := range heads {
		same := Closing{Head: head, MeterJoules: "1.0", UnallocatedJoules: "5e-1", CarriedForwardJoules: "0.2"}
		if again := f.mustClose(same); !again.Replayed || again.Number != uint64(i+1) || !bytes.Equal(again.Statement, closes[i].Statement) {
			t.Errorf("close %d replayed as %+v", i+1, again)
		}
		_, err := f.close(Closing{Head: head, MeterJoules: "0.3"})
		refused(t, err, AlreadyClosed)
		same.Head = inner[i]
		_, err = f.close(same)
		refused(t, err, AlreadyClosed)
	}
	_, err := f.close(Closing{Head: oer.SHA256.Sum(nil), MeterJoules: "1"})
	refused(t, err, Gap)
	if _, err := f.close(Closing{MeterJoules: "1,5"}); !errors.Is(err, fault.Invalid) {
		t.Errorf("a bad figure gave %v", err)
	}
	f.expectSound(12)
}

func TestAMismatchIsStoredOnlyOnRequestAndThenAlwaysReported(t *testing.T) {
	unmetered, err := oer.ParseDraft(task(""))
	must(t, err)
	for joules, want := range map[string]Mismatch{
		"0.2": {ReceiptsJoules: "0.3", DifferenceJoules: "-0.000000002"},
		"":    {ReceiptsJoules: "0.1", UnmeteredCount: 1, Unmetered: []string{unmetered.ID()}},
	} {
		f := newFixture(t, 1)
		f.spend("0.1", joules)
		closing := Closing{MeterJoules: "0.299999998"}
		_, err := f.close(closing)
		if got := refused(t, err, LedgerMismatch).Mismatch; !reflect.DeepEqual(*got, want) || f.state().Closes != 0 {
			t.Errorf("got %+v, want %+v", got, want)
		}
		for _, closing.RecordMismatch = range []bool{true, false} {
			if got := f.mustClose(closing).Mismatch; !reflect.DeepEqual(*got, want) {
				t.Errorf("recorded %+v, want %+v", got, want)
			}
		}
		f.spend("5")
		f.mustClose(Closing{MeterJoules: "5"})
		other := f.follower()
		_, err = other.take(f.exported())
		must(t, err)
		report := other.verify()
		if first := report.Vectors[0]; report.OK || !slices.Equal(first.Reasons, []oer.Reason{oer.LedgerMismatch}) || len(first.Problems) > 0 || !report.Vectors[1].OK {
			t.Errorf("got %+v", report)
		}
		declared := `"expect":["ledger_mismatch"],"unmetered":[` + "\n\"" + strings.Join(want.Unmetered, "")
		if joules == "" && !strings.Contains(f.exported(), declared) {
			t.Errorf("exported %s", f.exported())
		}
	}
}

func TestRacingClosesNeverOverlap(t *testing.T) {
	f := newFixture(t, 1)
	var heads []string
	for range 8 {
		f.spend("0")
		heads = append(heads, f.state().Head)
	}
	var group sync.WaitGroup
	for _, head := range slices.Repeat(heads, 2) {
		group.Go(func() {
			_, err := f.close(Closing{Head: head, MeterJoules: "0"})
			if refusal, ok := errors.AsType[*Error](err); err != nil && (!ok || refusal.Reason != AlreadyClosed) {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if f.expectSound(8); f.state().ClosedThrough != 8 {
		t.Errorf("got %+v", f.state())
	}
}
