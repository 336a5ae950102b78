package check

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/receipts/oer"
)

// collector takes verdicts in order, and runs the checks across receipts.
type collector struct {
	report    Report
	observer  Observer
	onReceipt func(*Facts)
	keys      oer.Keys
	chains    map[string]*chain
	current   *vector // stays after its end, until the next begins

	failuresListed, unmeteredListed int
}

// vector is the state of the check of one vector.
type vector struct {
	Vector
	source    *oer.Vector
	tally     oer.Tally
	first     oer.Verdict // kept for its link to an earlier vector
	last      oer.Link
	citations []citation     // to check if records follow the receipts
	headsAt   map[int]uint64 // how many receipts it took to reach each head
}

type citation struct {
	oer.Citation
	index     uint64
	receiptID string
	failed    bool
}

func newCollector(options Options) *collector {
	c := &collector{
		report:    Report{OK: true, Trusted: options.Trust != nil, Signers: map[string]string{}},
		observer:  options.Observer,
		onReceipt: options.OnReceipt,
		chains:    map[string]*chain{},
	}
	for _, head := range options.Heads {
		c.report.Heads = append(c.report.Heads, HeadResult{Head: head})
	}
	return c
}

func (c *collector) take(b *batch) error {
	c.keys = b.keys
	err := b.err
	for i := 0; err == nil && i < len(b.parts); i++ {
		switch part := b.parts[i]; part.Kind {
		case oer.PartBegin:
			err = c.publish()
			c.current = &vector{source: part.Vector}
		case oer.PartReceipt:
			if c.onReceipt != nil {
				c.onReceipt(&b.facts[i])
			}
			err = c.receipt(&b.verdicts[i])
		case oer.PartEnd:
			err = c.end(part.Vector)
		}
	}
	return err
}

// kept copies a text out of its receipt, so that the receipt can be freed.
func kept(s string) string { return strings.Clone(oer.Clip(s)) }

func (c *collector) receipt(verdict *oer.Verdict) error {
	v := c.current
	index := v.tally.Receipts
	if index > 0 {
		verdict.Follow(v.last)
	}
	if cited := verdict.Citation; cited != nil {
		if v.source.Records == nil && !v.source.Bare {
			v.citations = append(v.citations, citation{*cited, index, kept(verdict.ID), len(verdict.Findings) > 0})
		} else if v.source.Records.Published() {
			if finding := v.source.Records.Check(*cited); finding != nil {
				verdict.Findings = append(verdict.Findings, *finding)
			}
		}
	}
	if index == 0 {
		v.first = *verdict
	}
	v.last = verdict.Link
	v.tally.AddVerdict(verdict)
	for i, head := range c.report.Heads {
		if head.Hash == verdict.Link.Hash && verdict.Link.Valid {
			if v.headsAt == nil {
				v.headsAt = map[int]uint64{}
			}
			v.headsAt[i] = v.tally.Receipts
		}
	}
	if !verdict.Stopped {
		c.noteSigner(verdict.Signer)
	}
	if verdict.Unmetered {
		if err := c.unmetered(verdict.ID); err != nil {
			return err
		}
	}
	return c.fail(index, verdict.ID, verdict.Findings, false)
}

func (c *collector) noteSigner(signer string) {
	if _, noted := c.report.Signers[signer]; noted {
		return
	}
	if key, known := c.keys[signer]; key.Sound() {
		c.report.Signers[strings.Clone(signer)] = key.String()
	} else if known {
		c.report.Signers[strings.Clone(signer)] = ""
	}
}

func (c *collector) unmetered(id string) error {
	if c.unmeteredListed < MaxListed {
		c.unmeteredListed++
		c.current.Unmetered = append(c.current.Unmetered, kept(id))
	}
	if c.observer == nil {
		return nil
	}
	return c.observer.Unmetered(id)
}

// fail reports a receipt's findings, if it has any.
func (c *collector) fail(index uint64, id string, findings oer.Findings, counted bool) error {
	if len(findings) == 0 {
		return nil
	}
	v := c.current
	if !counted {
		v.Failed++
	}
	for i := range findings {
		findings[i].Stated = strings.Clone(findings[i].Stated)
		findings[i].Computed = strings.Clone(findings[i].Computed)
	}
	failure := Failure{index, kept(id), findings.Reasons(), findings}
	for _, reason := range failure.Reasons {
		v.addReason(reason)
	}
	if c.failuresListed < MaxListed {
		c.failuresListed++
		v.Failures = append(v.Failures, failure)
	}
	if c.observer == nil {
		return nil
	}
	return c.observer.Failure(failure)
}

func (v *vector) addReason(reason oer.Reason) {
	if at, found := slices.BinarySearch(v.Reasons, reason); !found {
		v.Reasons = slices.Insert(v.Reasons, at, reason)
	}
}

func (c *collector) end(source *oer.Vector) error {
	v := c.current
	v.source, v.Name, v.Chain = source, source.Name, source.Chain
	v.Receipts, v.UnmeteredCount = v.tally.Receipts, v.tally.Unmetered
	v.FirstPrevHash, v.Head = kept(v.first.PrevHash), kept(v.last.Hash)
	if v.tally.Receipts > v.tally.Unmetered+v.tally.Unreadable {
		v.Joules = v.tally.Joules().String()
	}
	if err := c.checkLateRecords(); err != nil {
		return err
	}
	if source.Ledger == nil {
		v.NotRun = append(v.NotRun, "ledger")
	} else {
		v.Ledger = &LedgerResult{source.Ledger.Meter, v.tally.Check(*source.Ledger)}
		if v.Ledger.Mismatch != nil {
			v.addReason(oer.LedgerMismatch)
		}
	}
	return c.extendChain()
}

func (c *collector) checkLateRecords() error {
	v := c.current
	if !v.source.Records.Published() {
		v.NotRun = append(v.NotRun, "records")
		return nil
	}
	for _, cited := range v.citations {
		if finding := v.source.Records.Check(cited.Citation); finding != nil {
			if cited.index == 0 {
				v.first.Findings = append(v.first.Findings, *finding)
			}
			if err := c.fail(cited.index, cited.receiptID, oer.Findings{*finding}, cited.failed); err != nil {
				return err
			}
		}
	}
	return nil
}

// publish hands over the vector that has ended, if there is one.
func (c *collector) publish() error {
	v := c.current
	if v == nil {
		return nil
	}
	v.OK = len(v.Reasons) == 0 && len(v.Problems) == 0
	c.report.OK = c.report.OK && v.OK
	c.report.Receipts += v.Receipts
	c.report.Failed += v.Failed
	if c.observer == nil {
		c.report.Vectors = append(c.report.Vectors, v.Vector)
		return nil
	}
	c.failuresListed, c.unmeteredListed = 0, 0
	return c.observer.Vector(v.Vector)
}

func (c *collector) finish() (Report, error) {
	for _, head := range c.report.Heads {
		if head.Found {
			continue
		}
		c.report.OK = false
		if v := c.current; v != nil && head.isOf(v.source) {
			v.Problems = append(v.Problems, head.Problem())
		}
	}
	err := c.publish()
	return c.report, err
}
