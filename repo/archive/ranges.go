package archive

import (
	"context"
	"maps"
	"slices"

	"github.com/cairn/cairn/receipts"
	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/runs/run"
)

// chainChoice is what is known of a chain while its range is being chosen.
type chainChoice struct {
	receipts.Stretch
	local bool
	// runs counts the view's runs that are signed into it, and first and last
	// bound their receipts' numbers.
	runs, first, last uint64
	// withheld says that the range has the receipt of a run that is not in the view.
	withheld bool
}

func (c *chainChoice) length() uint64 { return c.End - c.Start }

// chooseRanges narrows whole chains to what the view's runs need, and lists
// them in the manifest.
func (v *Repository) chooseRanges(ctx context.Context, chains []*chainChoice) error {
	selection, lastEvent := v.manifest.Selection, v.lastEvent
	narrowed := selection.NarrowsChains()
	v.matched = !selection.Filtered() || len(v.running) > 0 || !narrowed && len(chains) > 0
	byName := map[string]*chainChoice{}
	for _, c := range chains {
		byName[string(c.Chain)] = c
	}
	// Whole chains of our own are claimed without reading a run.
	if narrowed || v.manifest.Partial || slices.ContainsFunc(chains, func(c *chainChoice) bool { return !c.local }) {
		if err := v.countRuns(ctx, byName); err != nil {
			return err
		}
	}
	if narrowed {
		chains = slices.DeleteFunc(chains, func(c *chainChoice) bool { return c.runs == 0 })
	}
	for _, c := range chains {
		if err := v.narrow(ctx, c); err != nil {
			return err
		}
	}
	if narrowed || v.options.Ended != nil {
		maps.DeleteFunc(byName, func(_ string, c *chainChoice) bool {
			return !c.local || c.runs == c.length() || narrowed && c.runs == 0
		})
		if err := v.findWithheld(ctx, byName, lastEvent); err != nil {
			return err
		}
	}
	for i, c := range chains {
		chain := view.Chain{
			Name: string(c.Chain), File: chainFile(i + 1), Start: c.Start, End: c.End, ClosesBefore: c.ClosesBefore, LastClose: c.LastClose,
			// Another repository's chain may have come without some of its runs.
			AllRuns: c.local && !c.withheld || c.runs == c.length(),
		}
		if narrowed {
			chain.OtherReceipts = c.length() - min(c.runs, c.length())
		}
		v.manifest.Chains, v.ranges[chain.Name] = append(v.manifest.Chains, chain), c.Stretch
	}
	return nil
}

// countRuns also narrows the view's events to those from its first run to its last.
func (v *Repository) countRuns(ctx context.Context, chains map[string]*chainChoice) error {
	var first, last uint64
	for r, err := range v.candidates(ctx) {
		if err != nil {
			return err
		}
		if !v.manifest.Selection.Covers(r) {
			continue
		}
		if v.matched = true; v.options.leavesOut(r) {
			continue
		}
		if last = r.Event; first == 0 {
			first = r.Event
		}
		if c := chains[r.Chain]; c != nil {
			c.runs, c.first, c.last = c.runs+1, min(c.first, r.ReceiptNumber), max(c.last, r.ReceiptNumber)
		}
	}
	v.afterEvent, v.lastEvent = max(first, 1)-1, last
	return nil
}

func (v *Repository) narrow(ctx context.Context, c *chainChoice) (err error) {
	reach, known := v.options.Chains[string(c.Chain)]
	if v.manifest.Selection.NarrowsChains() {
		first := c.first
		if known {
			first = c.Start + 1 // the range must join what the target has
		}
		if c.Stretch, err = v.receipts.Around(ctx, c.Stretch, first, c.last); err != nil {
			return err
		}
	}
	if known {
		c.Stretch, err = v.receipts.Beyond(ctx, c.Stretch, reach.Length, reach.Closes, c.first)
	}
	return err
}

// findWithheld looks for stored runs that account for a range's other receipts.
// Where there is none, a run receipt with no run in the view has lost its run.
func (v *Repository) findWithheld(ctx context.Context, undecided map[string]*chainChoice, lastEvent uint64) error {
	if len(undecided) == 0 {
		return nil
	}
	for r, err := range v.ended(ctx, 0, lastEvent, run.Key{}) {
		if err != nil {
			return err
		}
		c := undecided[r.Chain]
		if c == nil || r.ReceiptNumber <= c.Start || r.ReceiptNumber > c.End || v.has(r) {
			continue
		}
		c.withheld = true
		if delete(undecided, r.Chain); len(undecided) == 0 {
			break
		}
	}
	return nil
}
