package audit

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/repo/audit/verdict"
)

// harm maps each object that is faulty, or reaches one that is, to that fault's code.
type harm map[codec.ID]verdict.Code

// checkObjects verifies all that the runs and the manifest name, in one walk.
func (a *auditor) checkObjects(ctx context.Context) (harm, error) {
	roots := a.roots
	if !a.Only.Filtered() {
		roots = append(roots, a.manifest.Roots...)
	}
	options := graph.VerifyOptions{MaxPath: math.MaxInt32, NotLinks: a.NotLinks}
	var absent []graph.Finding
	report, err := graph.Verify(ctx, a.view, roots, options)
	if errors.Is(err, fault.NotFound) { // to the verifier an absent root is a mistake, and here it is damage
		if roots, absent, err = a.withoutAbsent(ctx, roots); err == nil {
			report, err = graph.Verify(ctx, a.view, roots, options)
		}
	}
	if err != nil {
		return nil, err
	}
	a.report.Checked.Objects, a.report.Checked.Bytes, a.report.NotProved.Schemaless = report.Objects, report.Bytes, report.Schemaless
	harmed := harm{}
	for _, found := range slices.Concat(absent, report.Findings) {
		if harmed[found.ID] != verdict.Code(graph.Missing) {
			harmed[found.ID] = verdict.Code(found.Code)
			a.findings.add(verdict.Finding{Code: verdict.Code(found.Code), Object: &found.ID, Path: found.Path, Detail: found.Detail})
		}
	}
	if len(report.Findings) == 0 {
		return harmed, nil
	}
	return harmed, harmed.spread(ctx, a.view, roots)
}

func (a *auditor) withoutAbsent(ctx context.Context, roots []codec.ID) (present []codec.ID, absent []graph.Finding, err error) {
	for ids := range slices.Chunk(roots, lookupBatch) {
		err := a.view.GetObjects(ctx, ids, func(i int, _ []byte, err error) error {
			switch {
			case errors.Is(err, fault.NotFound):
				absent = append(absent, graph.Finding{Code: graph.Missing, ID: ids[i], Path: []codec.ID{ids[i]}, Detail: "not stored, but a run or the manifest names it"})
			case err == nil || isDamage(err):
				present = append(present, ids[i])
			default:
				return err
			}
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return present, absent, nil
}

// spread adds all that reaches a fault. The verifier gives one path to each,
// and no run that shares the object may count as proved.
func (h harm) spread(ctx context.Context, getter graph.Getter, roots []codec.ID) error {
	parents := map[codec.ID][]codec.ID{}
	var queue, harmed []codec.ID
	meet := func(id codec.ID) {
		if _, met := parents[id]; met {
			return
		}
		if parents[id] = nil; h[id] == "" {
			queue = append(queue, id)
		} else {
			harmed = append(harmed, id)
		}
	}
	for _, root := range roots {
		meet(root)
	}
	for len(queue) > 0 {
		ids := queue[:min(len(queue), lookupBatch)]
		queue = queue[len(ids):]
		err := getter.GetObjects(ctx, ids, func(i int, envelope []byte, err error) error {
			if err != nil && !isDamage(err) {
				return err
			}
			object, _ := codec.Inspect(ids[i], envelope) // one that cannot be read has no links
			for _, link := range object.Links {
				meet(link.ID)
				parents[link.ID] = append(parents[link.ID], ids[i])
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for i := 0; i < len(harmed); i++ {
		for _, parent := range parents[harmed[i]] {
			if h[parent] == "" {
				h[parent], harmed = h[harmed[i]], append(harmed, parent)
			}
		}
	}
	return nil
}
