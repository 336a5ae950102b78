package check

import (
	"errors"

	"github.com/cairn/cairn/receipts/ledger"
	"github.com/cairn/cairn/receipts/oer"
)

// chain is what the earlier vectors of one chain leave to the next.
type chain struct {
	receipts uint64
	last     oer.Link
	close    *ledger.Close
	heads    []int // those found in it
}

// extendChain joins the vector that has ended to the earlier ones that name the
// same chain. A vector that names none is a chain by itself.
func (c *collector) extendChain() error {
	v := c.current
	earlier, seen := c.chains[v.Chain]
	if !seen {
		earlier = &chain{}
		if v.Chain != "" {
			c.chains[v.Chain] = earlier
		}
	}
	c.findHeads(earlier, seen)
	if hasClose(v.source) {
		if err := c.checkClose(earlier); err != nil {
			v.Problems = append(v.Problems, Problem{CloseInvalid, err.Error()})
		}
	} else if v.Ledger != nil {
		c.report.UnsignedLedgers++
	}
	v.Continues = earlier.receipts > 0
	if v.Receipts == 0 {
		return nil
	}
	link := oer.Verdict{Stopped: v.first.Stopped, PrevHash: v.first.PrevHash}
	if v.Continues {
		link.Follow(earlier.last)
	}
	earlier.receipts += v.Receipts
	earlier.last = v.last
	return c.fail(0, v.first.ID, link.Findings, len(v.first.Findings) > 0)
}

// hasClose tells our closes from another producer's member of that name. Taking
// the chain's name from a vector must not hide its close.
func hasClose(v *oer.Vector) bool {
	if v.Close == nil || v.Chain != "" {
		return v.Close != nil
	}
	_, err := ledger.Parse(v.Close)
	return err == nil
}

func (c *collector) findHeads(earlier *chain, seen bool) {
	v := c.current
	for _, i := range earlier.heads {
		c.report.Heads[i].Later += v.Receipts
	}
	asked := false
	for i := range c.report.Heads {
		head := &c.report.Heads[i]
		if !head.isOf(v.source) {
			continue
		}
		asked = true
		if at, reached := v.headsAt[i]; reached && !head.Found {
			head.Found, head.Later = true, v.Receipts-at
			earlier.heads = append(earlier.heads, i)
		}
	}
	if !asked && !seen {
		c.report.Unpinned++
	}
}

func (c *collector) checkClose(earlier *chain) error {
	v := c.current
	closed, err := ledger.Parse(v.source.Close)
	if err != nil {
		return err
	}
	period := ledger.Period{Chain: v.Chain, Previous: earlier.close, PrevHash: v.first.PrevHash, Head: v.last.Hash, Tally: &v.tally}
	if earlier.close == nil && earlier.receipts == 0 && closed.Number > 1 {
		// The document starts late in the chain, which its first prev_hash shows.
		period.Previous = &ledger.Close{
			Statement: ledger.Statement{Number: closed.Number - 1, End: closed.Start, Head: closed.PrevHash},
			Hash:      closed.PrevClose,
		}
	}
	if v.Receipts == 0 {
		period.PrevHash, period.Head = closed.PrevHash, closed.PrevHash
	}
	earlier.close, v.Stated = &closed, &closed
	c.noteSigner(closed.Signer)
	if err := closed.Verify(c.keys); err != nil {
		return err
	}
	if v.source.Ledger == nil || !v.source.Ledger.Equal(closed.Ledger()) {
		return errors.New("the vector's ledger is not the one that its close signs")
	}
	if err := closed.Covers(period); err != nil {
		return err
	}
	v.Close = closed.Number
	return nil
}
