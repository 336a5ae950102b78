package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/receipts/check"
	"github.com/cairn/cairn/repo/audit/verdict"
)

// checkChains checks every signature, once. Short chains go side by side, and
// a long one takes all cores by itself.
func (a *auditor) checkChains(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, claim := range a.manifest.Chains {
		if a.byName[claim.Name] != nil {
			a.findings.add(verdict.Finding{Code: verdict.RangeMismatch, Chain: claim.Name, Detail: "the manifest lists it twice"})
			continue
		}
		if cmp.Or(a.Only.Chain, claim.Name) != claim.Name {
			continue
		}
		c := &chain{Chain: verdict.Chain{Name: claim.Name, OK: true}, claim: claim}
		a.chains, a.byName[c.Name] = append(a.chains, c), c
		heads := slices.DeleteFunc(slices.Clone(a.Heads), func(head check.Head) bool { return !head.Names(c.Name) })
		group.Go(func() error { return c.check(ctx, a.view, a.Trust, heads) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	a.report.Signers = map[string]string{}
	for _, c := range a.chains {
		a.noteSigners(c)
		a.findings.absorb(&c.findings)
		a.noteChain(c)
	}
	for _, head := range a.Heads {
		a.findHead(head)
	}
	return nil
}

// noteSigners keeps a chain from bringing another key for a name, which the
// report's one key for that name would hide.
func (a *auditor) noteSigners(c *chain) {
	for _, signer := range slices.Sorted(maps.Keys(c.result.Signers)) {
		key := c.result.Signers[signer]
		if first, met := a.report.Signers[signer]; !met {
			a.report.Signers[signer] = key
		} else if first != key {
			c.fail(verdict.Finding{Code: verdict.KeyConflict, Detail: fmt.Sprintf("it gives %.300q the key %s, and an earlier chain gives it %s", signer, key, first)})
		}
	}
}

func (a *auditor) noteChain(c *chain) {
	r := &a.report
	r.Chains = append(r.Chains, c.Chain)
	r.Checked.Receipts += c.Receipts
	r.Checked.Closes += c.Closes
	r.NotProved.Unmetered += c.unmetered
	if !c.FromStart {
		r.NotProved.Earlier++
	}
	if !slices.ContainsFunc(c.result.Heads, func(head check.HeadResult) bool { return c.reaches(head).Found }) {
		r.NotProved.Unpinned++
	}
	for _, signed := range c.receipts {
		if a.byOutcome[signed.outcome] == nil {
			a.byOutcome[signed.outcome] = signed
		}
	}
}

// reaches also finds a head just before the range, which the first receipt signs.
func (c *chain) reaches(head check.HeadResult) check.HeadResult {
	if !head.Found && head.Hash != "" && head.Hash == c.prevHash {
		head.Found, head.Later = true, uint64(c.Receipts)
	}
	return head
}

func (a *auditor) findHead(head check.Head) {
	result, hint := check.HeadResult{Head: head}, ""
	for _, c := range a.chains {
		for _, asked := range c.result.Heads {
			if asked = c.reaches(asked); asked.Head == head && asked.Found {
				result = asked
			} else if asked.Head == head && !c.FromStart {
				hint = "; or the head lies before this range, so audit the whole chain"
			}
		}
	}
	a.report.Heads = append(a.report.Heads, result)
	if !result.Found {
		a.findings.add(verdict.Finding{Code: verdict.Code(check.HeadMissing), Chain: head.Chain, Detail: result.Problem().Detail + hint})
	}
}
