package audit

import (
	"math/big"

	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/runs/run"
)

// tokens is one run's usage, which the rules of a run keep within an int64.
type tokens [tokenKinds]int64

const (
	inputTokens = iota
	outputTokens
	totalTokens
	cachedTokens
	reasoningTokens
	tokenKinds
)

func tokensOf(r *run.Run) (sum tokens) {
	for i := range r.Invocations {
		u := &r.Invocations[i].Usage
		for kind, n := range [tokenKinds]*int64{u.InputTokens, u.OutputTokens, u.TotalTokens, u.CachedInputTokens, u.ReasoningTokens} {
			if n != nil {
				sum[kind] += *n
			}
		}
	}
	return sum
}

// energy sums figures by grade.
type energy map[oer.Grade]*gradeSum

type gradeSum struct {
	oer.Sum
	figures int64
}

// add ignores a receipt with no grade, which has no figure.
func (e *energy) add(grade oer.Grade, joules oer.Decimal) {
	if grade == "" {
		return
	}
	if *e == nil {
		*e = energy{}
	}
	if (*e)[grade] == nil {
		(*e)[grade] = &gradeSum{}
	}
	(*e)[grade].Add(joules)
	(*e)[grade].figures++
}

// total counts the runs by standing, and sums the cost of the proved ones.
func (a *auditor) total() {
	r := &a.report
	r.Checked.Runs = int64(len(a.records))
	var (
		proved, others energy
		sums           [tokenKinds]big.Int
		term           big.Int
	)
	for i := range a.records {
		switch kept := &a.records[i]; kept.standing() {
		case verdict.Running:
			r.NotProved.Running++
		case verdict.Unsigned:
			r.NotProved.Unsigned++
		case verdict.Proved:
			r.Checked.Proved++
			proved.add(kept.receipt.grade, kept.receipt.joules)
			for kind, n := range kept.tokens {
				sums[kind].Add(&sums[kind], term.SetInt64(n))
			}
		}
	}
	r.Tokens = verdict.Tokens{
		Input: sums[inputTokens].String(), Output: sums[outputTokens].String(), Total: sums[totalTokens].String(),
		CachedInput: sums[cachedTokens].String(), Reasoning: sums[reasoningTokens].String(),
	}
	for _, c := range a.chains {
		for grade, sum := range c.others {
			if c.OK {
				others.add(grade, sum.Total())
			}
		}
	}
	r.OtherJoules = map[oer.Grade]string{}
	for _, grade := range oer.Grades {
		if sum := proved[grade]; sum != nil {
			r.Joules = append(r.Joules, verdict.Energy{Grade: grade, Joules: sum.Total().String(), Runs: sum.figures})
		}
		if sum := others[grade]; sum != nil {
			r.OtherJoules[grade] = sum.Total().String()
		}
	}
}
