package receipts

import (
	"context"

	"github.com/cairn/cairn/store"
)

// Stretch is an unbroken part of a chain, with the closes that lie in it. What it names
// never changes, so it exports the same bytes whenever it is asked to.
type Stretch struct {
	Chain Name
	// It has the receipts with numbers above Start, up to End, and the closes
	// with numbers above ClosesBefore, up to LastClose.
	Start, End              uint64
	ClosesBefore, LastClose uint64

	signers []Key
}

// Whole is all that is stored of a chain.
func (k *Keeper) Whole(ctx context.Context, chain Chain) (Stretch, error) {
	r := Stretch{Chain: Name(chain.Name), Start: chain.ReceiptsBefore, End: chain.Length, ClosesBefore: chain.ClosesBefore, LastClose: chain.Closes}
	for key, err := range k.signersOf(ctx, r.Chain) {
		if err != nil {
			return r, err
		}
		r.signers = append(r.signers, key)
	}
	return r, nil
}

// Around narrows a stretch to the periods that hold the receipts numbered first to
// last: from the close before, or its start, to the close after, or its end.
func (k *Keeper) Around(ctx context.Context, r Stretch, first, last uint64) (Stretch, error) {
	return store.Read(ctx, k.repo, func(snapshot store.Snapshot) (Stretch, error) {
		opening, err := r.periodOf(snapshot, first)
		if err != nil {
			return r, err
		}
		closing, err := r.periodOf(snapshot, last)
		if opening.Start > r.Start {
			r.Start, r.ClosesBefore = opening.Start, opening.ClosesBefore
		}
		r.End, r.LastClose = closing.End, closing.LastClose
		return r, err
	})
}

// Beyond narrows a stretch to what is of use to a repository that has the chain up
// to a length and a number of closes, and wants the receipts from needed on. It
// keeps a receipt that both have, or a fork would go unnoticed.
func (k *Keeper) Beyond(ctx context.Context, r Stretch, length, closes, needed uint64) (Stretch, error) {
	first := max(r.Start+1, min(length, needed, r.End))
	if max(closes, r.ClosesBefore) >= r.LastClose {
		r.Start, r.ClosesBefore = first-1, r.LastClose
		return r, nil
	}
	// A close can be checked only with all of its period.
	return store.Read(ctx, k.repo, func(snapshot store.Snapshot) (Stretch, error) {
		lacking, err := readClose(snapshot, r.Chain, max(closes, r.ClosesBefore)+1)
		if err != nil {
			return r, err
		}
		if lacking.Start < first {
			r.Start, r.ClosesBefore = lacking.Start, lacking.Number-1
			return r, nil
		}
		period, err := r.periodOf(snapshot, first)
		r.Start, r.ClosesBefore = period.Start, period.ClosesBefore
		return r, err
	})
}

// periodOf returns the part of the stretch that one close covers, or that follows
// the last, and that holds a receipt.
func (r Stretch) periodOf(snapshot store.Snapshot, receipt uint64) (Stretch, error) {
	if r.LastClose == r.ClosesBefore {
		return r, nil
	}
	last, err := readClose(snapshot, r.Chain, r.LastClose)
	if err != nil {
		return r, err
	}
	if receipt > last.End {
		r.Start, r.ClosesBefore = last.End, last.Number
		return r, nil
	}
	found, err := closeCovering(snapshot, last, receipt)
	r.Start, r.End, r.ClosesBefore, r.LastClose = found.Start, found.End, found.Number-1, found.Number
	return r, err
}
