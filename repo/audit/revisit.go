package audit

import (
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/runs/run"
)

// revisitRuns reads the runs again if their names are needed: to lay harmed
// objects at their door, or for the detail.
func (a *auditor) revisitRuns(ctx context.Context, harmed harm) error {
	if len(harmed) == 0 && !a.Detail {
		return nil
	}
	byRoot, codes := map[codec.ID][]*verdict.Finding{}, map[run.Key][]verdict.Code{}
	for i := range a.findings.listed {
		if finding := &a.findings.listed[i]; len(finding.Path) > 0 {
			byRoot[finding.Path[0]] = append(byRoot[finding.Path[0]], finding)
		} else if finding.Run != nil {
			codes[*finding.Run] = append(codes[*finding.Run], finding.Code)
		}
	}
	detail, next := newDetail(a.span), 0
	for listed, err := range a.view.Runs(ctx) {
		if _, reported := errors.AsType[*view.UnreadableRun](err); err != nil && !reported {
			return err
		}
		if err != nil || !a.Only.Covers(listed) {
			continue
		}
		kept, key := &a.records[next], listed.Run.Key()
		next++
		own := slices.Clone(codes[key])
		for _, id := range listed.Links() {
			if code := harmed[id]; code != "" {
				kept.faulty, own = true, append(own, code)
			}
			for _, finding := range byRoot[id] {
				finding.Run = &key
			}
			delete(byRoot, id)
		}
		if a.Detail {
			slices.Sort(own)
			detail.add(listed.Run, kept, slices.Compact(own))
		}
	}
	if !a.Detail {
		return nil
	}
	var err error
	a.report.Detail, err = detail.finish(ctx, a.view)
	return err
}
