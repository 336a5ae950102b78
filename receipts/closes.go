package receipts

import (
	"context"
	"iter"
	"math"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/ledger"
	"github.com/cairn/cairn/store"
)

// Close is a stored ledger close.
type Close struct {
	Chain     string
	Number    uint64
	Statement jsontext.Value // a ledger.Close
	Mismatch  *Mismatch      // nil if the identity held
	Replayed  bool
}

// storedClose is an entry of the log of closes. The zero value is the state
// before the first.
type storedClose struct {
	ledger.Close
	text []byte
}

func (c storedClose) describe() Close {
	return Close{Chain: c.Chain, Number: c.Number, Statement: c.text, Mismatch: mismatchOf(c.Statement, nil)}
}

// asPrevious is the close as a ledger.Period wants it.
func (c storedClose) asPrevious() *ledger.Close {
	if c.Number == 0 {
		return nil
	}
	return &c.Close
}

// before completes a close of which only the chain's base is known, with what
// the next close signs of it.
func (c storedClose) before(next *ledger.Close) storedClose {
	if c.Number > 0 && c.Hash == "" {
		c.Hash, c.Head = next.PrevClose, next.PrevHash
	}
	return c
}

// asClose is the last close before a base, as far as the base tells.
func (b Base) asClose() storedClose {
	return storedClose{Close: ledger.Close{Statement: ledger.Statement{Number: b.Closes, End: b.Receipts}}}
}

func mismatchOf(statement ledger.Statement, unmetered []string) *Mismatch {
	switch {
	case statement.Balanced:
		return nil
	case statement.Unmetered > 0:
		return &Mismatch{ReceiptsJoules: statement.Receipts, UnmeteredCount: statement.Unmetered, Unmetered: unmetered}
	}
	return &Mismatch{ReceiptsJoules: statement.Receipts, DifferenceJoules: statement.Difference}
}

func parseClose(entry store.Entry) (storedClose, error) {
	parsed, err := ledger.Parse(entry.Value)
	if err != nil {
		return storedClose{}, fault.Errorf(fault.Corrupt, "stored close %d: %w", entry.Number, err)
	}
	return storedClose{parsed, entry.Value}, nil
}

// readClose knows no more of a close before the chain's base than the base does.
func readClose(snapshot store.Snapshot, chain Name, number uint64) (storedClose, error) {
	base, err := readBase(snapshot, chain)
	if err != nil || number <= base.Closes {
		return base.asClose(), err
	}
	text, err := store.EntryAt(snapshot, closeLog+string(chain), number-base.Closes)
	if err != nil {
		return storedClose{}, err
	}
	return parseClose(store.Entry{Number: number, Value: text})
}

func lastClose(snapshot store.Snapshot, chain Name) (storedClose, error) {
	count, err := snapshot.LogLength(closeLog + string(chain))
	if err != nil {
		return storedClose{}, err
	}
	base, err := readBase(snapshot, chain)
	if err != nil {
		return storedClose{}, err
	}
	return readClose(snapshot, chain, base.Closes+count)
}

// closeCovering finds the close whose period holds a receipt, which last or an
// earlier close covers.
func closeCovering(snapshot store.Snapshot, last storedClose, receipt uint64) (storedClose, error) {
	found := last
	base, err := readBase(snapshot, Name(last.Chain))
	if err != nil {
		return found, err
	}
	for low := base.Closes + 1; receipt <= found.Start && low < found.Number; {
		middle, err := readClose(snapshot, Name(last.Chain), low+(found.Number-low)/2)
		switch {
		case err != nil:
			return found, err
		case middle.End < receipt:
			low = middle.Number + 1
		default:
			found = middle
		}
	}
	return found, nil
}

func appendClose(tx store.Tx, signed ledger.Close) (storedClose, error) {
	text, err := signed.JSON()
	if err == nil {
		_, err = tx.Append(closeLog+signed.Chain, text)
	}
	if err == nil {
		err = noteSigner(tx, Name(signed.Chain), signed.Signer)
	}
	return storedClose{signed, text}, err
}

// Closes yields a chain's closes with numbers above after. A mismatch counts
// its unmetered receipts, but does not name them.
func (k *Keeper) Closes(ctx context.Context, chain Name, after uint64) iter.Seq2[Close, error] {
	return store.Converted(k.closeEntries(ctx, chain, after, math.MaxUint64), func(entry store.Entry) (Close, error) {
		stored, err := parseClose(entry)
		return stored.describe(), err
	})
}
