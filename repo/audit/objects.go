package audit

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/repo/archive"
	"github.com/cairn/cairn/repo/audit/verdict"
)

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
	if err := a.checkUnreached(ctx, harmed); err != nil {
		return nil, err
	}
	if len(report.Findings) == 0 {
		return harmed, nil
	}
	above, err := harmed.ancestry(ctx, a.view, a.roots, roots)
	if err != nil {
		return nil, err
	}
	harmed.spread(above)
	above.startAtRuns(a.findings.listed, a.roots)
	return harmed, nil
}

// checkUnreached holds an archive's other objects to their IDs, so that no file
// passes here which sha256sum or an import would refuse.
func (a *auditor) checkUnreached(ctx context.Context, harmed harm) error {
	file, isFile := a.view.(*archive.Reader)
	if !isFile || a.Only.Filtered() || len(harmed) == 0 && file.Summary().Objects == uint64(a.report.Checked.Objects) {
		return nil
	}
	var ids []codec.ID
	for id := range file.Objects() {
		if harmed[id] == "" {
			ids = append(ids, id)
		}
	}
	return file.GetObjects(ctx, ids, func(i int, _ []byte, err error) error {
		if !isDamage(err) {
			return err
		}
		a.findings.add(verdict.Finding{Code: verdict.Code(graph.Corrupt), Object: &ids[i], Detail: err.Error()})
		return nil
	})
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
