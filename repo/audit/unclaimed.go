package audit

import (
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/runs/run"
)

// lookupBatch is the most objects asked of the view in one call.
const lookupBatch = 1024

// checkUnclaimed goes the other way, to the receipts that no run answered for.
// The outcome that one signs, if it is there, says whose it is.
func (a *auditor) checkUnclaimed(ctx context.Context) error {
	var unclaimed []*receipt
	for _, c := range a.chains {
		for _, signed := range c.receipts {
			if signed.outside {
				a.withhold(signed)
			} else if !signed.claimed {
				unclaimed = append(unclaimed, signed)
			}
		}
	}
	for some := range slices.Chunk(unclaimed, lookupBatch) {
		ids := make([]codec.ID, len(some))
		for i, signed := range some {
			ids[i] = signed.outcome
		}
		err := a.view.GetObjects(ctx, ids, func(i int, envelope []byte, err error) error {
			if err != nil && !isDamage(err) {
				return err
			}
			a.judgeUnclaimed(some[i], runIn(envelope))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func isDamage(err error) bool { return errors.Is(err, fault.NotFound) || errors.Is(err, fault.Corrupt) }

// runIn returns the run that an outcome holds, or nil for anything else.
func runIn(envelope []byte) *run.Run {
	var r run.Run
	if outcome, err := codec.DecodeOutcome(envelope); err != nil || json.Unmarshal(outcome.RunJSON, &r) != nil {
		return nil
	}
	return &r
}

// judgeUnclaimed takes the run as it was signed, or nil if that is not known.
func (a *auditor) judgeUnclaimed(signed *receipt, r *run.Run) {
	finding := verdict.Finding{
		Code: verdict.RunMissing, Object: &signed.outcome, Chain: signed.chain.Name, Receipt: signed.number,
		Detail: "its receipt is here, and the selection covers it, but the run is not",
	}
	owed := a.claimsAll(signed.chain)
	if r != nil {
		finding.Run = new(r.Key())
		switch at, listed := a.byKey[hashKey(r.Key())]; {
		case !listed:
			owed = owed || a.vouchesFor(signed.chain) && a.manifest.Selection.Covers(view.Run{Run: r, Chain: signed.chain.Name})
		case a.records[at].receipt != nil && a.records[at].receipt.outcome == signed.outcome:
			finding.Code, finding.Detail = verdict.ReceiptDuplicate, "its outcome is signed a second time"
		default:
			finding.Code, finding.Detail = verdict.OutcomeMismatch, "it was signed as "+string(r.Status)+" with this outcome, which its record does not name"
			a.records[at].faulty, owed = true, true
		}
	}
	if owed {
		a.findings.add(finding)
	} else {
		a.withhold(signed)
	}
}

func (a *auditor) withhold(signed *receipt) {
	a.report.NotProved.Withheld++
	signed.chain.others.add(signed.grade, signed.joules)
	if len(a.report.Withheld) < verdict.MaxWithheld {
		a.report.Withheld = append(a.report.Withheld, signed.place())
	}
}
