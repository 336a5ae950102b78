package report_test

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/picture"
	"github.com/cairn/cairn/receipts/check"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/runs/run"
)

func idOf(n int) codec.ID { return sha256.Sum256(fmt.Append(nil, n)) }

func minute(n int) run.Time { return run.At(time.Date(2026, 3, 2, 9, n, 0, 0, time.UTC)) }

// graphOf returns a tree of so many objects, with three links from each.
func graphOf(objects int, name string) []*picture.Node {
	nodes := []*picture.Node{{ID: idOf(0), Type: name}}
	for i := 1; i < objects; i++ {
		parent := nodes[(i-1)/3]
		parent.Links = append(parent.Links, picture.Link{Name: name, ID: idOf(i)})
		nodes = append(nodes, &picture.Node{ID: idOf(i), Type: "artifact", Summary: name, Depth: parent.Depth + 1})
	}
	return nodes
}

// sample is a failed audit of four runs. It has stored wherever a user's text can be.
func sample(stored string) *verdict.Report {
	listed := func(n int, name string, standing verdict.Standing, status run.Status) verdict.Run {
		return verdict.Run{
			Key: run.Key{Context: stored, Run: name}, Standing: standing, Status: status, StartedAt: minute(n), FinishedAt: minute(n + 1),
			Outcome: new(idOf(0)), Receipt: &verdict.Place{Chain: stored, Number: 1}, Joules: "1200.5", Grade: oer.Measured, Graph: graphOf(5, stored),
		}
	}
	runs := []verdict.Run{
		listed(1, "train", verdict.Faulty, run.Completed), listed(0, "extract", verdict.Proved, run.Completed),
		listed(2, "score", verdict.Unsigned, run.Failed), listed(3, "publish", verdict.Running, run.Running),
	}
	runs[0].Lineage, runs[0].Ancestors = run.Lineage{Parent: "extract", Supersedes: stored}, []string{"extract", stored}
	runs[0].Codes, runs[0].Graph[4].Problem = []verdict.Code{"corrupt"}, picture.Corrupt
	runs[3].FinishedAt = run.Time{}
	return &verdict.Report{
		Verdict: verdict.Failed, Anchor: verdict.Given, Claimed: verdict.Claimed{Archive: true, Repository: stored, Selection: stored},
		Signers: map[string]string{stored: stored}, FindingCount: 1,
		Findings: []verdict.Finding{
			{Code: "corrupt", Run: &runs[0].Key, Object: new(idOf(4)), Path: []codec.ID{idOf(0), idOf(1), idOf(4)}, Chain: stored, Detail: stored},
		},
		Checked:     verdict.Checked{Runs: 4, Proved: 1, Receipts: 3, Closes: 1, Objects: 5},
		NotProved:   verdict.NotProved{Unsigned: 1, Running: 1, Withheld: 1},
		Joules:      []verdict.Energy{{Grade: oer.Measured, Joules: "9007199254740993.000000001", Runs: 1}},
		OtherJoules: map[oer.Grade]string{oer.Simulated: "3720.85"},
		Tokens:      verdict.Tokens{Total: "18446744073709551617"},
		Chains: []verdict.Chain{{Name: stored, OK: true, Head: stored, Closes: 1, Ledgers: []verdict.Ledger{
			{Number: 1, Sound: true, Balanced: true, ClosedAt: stored, Meter: stored, Difference: "-123456.7891"},
		}}},
		Heads:    []check.HeadResult{{Head: check.Head{Chain: stored, Hash: stored}}},
		Withheld: []verdict.Place{{Chain: stored, Number: 3}},
		Detail: &verdict.Detail{Runs: runs, Timeline: []verdict.Bucket{
			{Start: minute(0), End: minute(2), Completed: 2, Faulty: 1}, {Start: minute(2), End: minute(4), Failed: 1, Running: 1},
		}},
	}
}

// crowded is an audit of 100,000 runs in 5,000 chains, with every list full.
func crowded() *verdict.Report {
	r := sample("nightly")
	r.Checked.Runs, r.FindingCount, r.FindingsByCode = 100_000, 100_000, map[verdict.Code]int64{"corrupt": 100_000}
	for n := len(r.Detail.Runs); n < verdict.MaxRuns; n++ {
		next := r.Detail.Runs[0]
		next.Run, next.Graph = fmt.Sprint("shard-", n), graphOf(verdict.MaxNodes, "part.parquet")
		r.Detail.Runs = append(r.Detail.Runs, next)
	}
	for n := len(r.Detail.Timeline); n < verdict.MaxBuckets; n++ {
		r.Detail.Timeline = append(r.Detail.Timeline, verdict.Bucket{Start: minute(2 * n), End: minute(2*n + 2), Completed: 846, Failed: 1, Faulty: 847})
	}
	for len(r.Findings) < verdict.MaxFindings {
		r.Findings = append(r.Findings, r.Findings[0])
	}
	ledgers := make([]verdict.Ledger, verdict.MaxLedgers)
	for n := range 4_999 {
		r.Chains = append(r.Chains, verdict.Chain{Name: fmt.Sprint("chain-", n), OK: n != 4_000, Ledgers: ledgers})
	}
	return r
}
