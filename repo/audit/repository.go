package audit

import (
	"context"
	"errors"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts"
	"github.com/cairn/cairn/repo/archive"
	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/store"
)

// Repository audits a selection of a repository while writers go on. With no
// Options.Trust, its trusted keys count. If a collection takes a part of the
// selection meanwhile, that is fault.Unavailable and no finding.
func Repository(ctx context.Context, source store.Repository, chains *receipts.Keeper, selection view.Selection, options Options) (*verdict.Report, error) {
	selected, err := archive.Select(ctx, source, selection, archive.Options{})
	if err != nil {
		return nil, err
	}
	if options.Trust == nil { // after the selection, so that none of its signers is newer
		options.Anchor = verdict.Repository
		if options.Trust, err = chains.Trusted(ctx); err != nil {
			return nil, err
		}
	}
	report, err := Run(ctx, selected, options)
	if errors.Is(err, fault.NotFound) || err == nil && report.Verdict == verdict.Failed {
		if overtaken := selected.CheckUncollected(ctx); errors.Is(overtaken, fault.Unavailable) {
			return nil, overtaken
		}
	}
	return report, err
}
