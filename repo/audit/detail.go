package audit

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/graph/picture"
	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/runs/run"
)

// detail gathers a verdict.Detail from the runs as they pass.
type detail struct {
	timeline timeline
	runs     []verdict.Run
	parents  map[keyHash]string
}

func newDetail(s span) *detail {
	return &detail{timeline: newTimeline(s), parents: map[keyHash]string{}}
}

func (d *detail) add(r *run.Run, kept *record, codes []verdict.Code) {
	standing := kept.standing()
	d.timeline.add(r, standing)
	if r.Lineage.Parent != "" {
		d.parents[hashKey(r.Key())] = r.Lineage.Parent
	}
	shown := verdict.Run{
		Key: r.Key(), Standing: standing, Codes: codes, Status: r.Status, StartedAt: r.StartedAt, FinishedAt: r.FinishedAt,
		Outcome: r.Outcome, Inputs: len(r.Inputs), Outputs: len(r.Outputs), Lineage: r.Lineage,
		Tokens: kept.tokens[inputTokens] + kept.tokens[outputTokens],
	}
	if signed := kept.receipt; signed != nil {
		if shown.Receipt = new(signed.place()); signed.grade != "" {
			shown.Joules, shown.Grade = signed.joules.String(), signed.grade
		}
	}
	if d.runs = append(d.runs, shown); len(d.runs) == 4*verdict.MaxRuns {
		d.trim()
	}
}

// trim keeps the runs that matter most.
func (d *detail) trim() {
	rank := func(r *verdict.Run) int {
		return slices.Index([]bool{len(r.Codes) > 0, r.Standing == verdict.Faulty, true}, true)
	}
	slices.SortStableFunc(d.runs, func(a, b verdict.Run) int {
		return cmp.Or(cmp.Compare(rank(&a), rank(&b)), cmp.Or(b.FinishedAt, b.StartedAt).Compare(cmp.Or(a.FinishedAt, a.StartedAt)))
	})
	d.runs = d.runs[:min(len(d.runs), verdict.MaxRuns)]
}

func (d *detail) finish(ctx context.Context, getter graph.Getter) (*verdict.Detail, error) {
	d.trim()
	for i := range d.runs {
		r := &d.runs[i]
		for parent := r.Lineage.Parent; parent != "" && len(r.Ancestors) < verdict.MaxAncestors && !slices.Contains(r.Ancestors, parent); {
			r.Ancestors, parent = append(r.Ancestors, parent), d.parents[hashKey(run.Key{Context: r.Context, Run: parent})]
		}
		if r.Outcome == nil {
			continue
		}
		switch taken, err := picture.Take(ctx, getter, *r.Outcome, picture.Options{Nodes: verdict.MaxNodes, Depth: picture.AnyDepth}); {
		case errors.Is(err, fault.NotFound):
			r.Graph = []*picture.Node{{ID: *r.Outcome, Problem: picture.Missing}}
		case err != nil:
			return nil, err
		default:
			r.Graph = taken.Nodes
		}
	}
	return &verdict.Detail{Timeline: d.timeline.buckets, Runs: d.runs}, nil
}
