package audit

import (
	"context"

	"github.com/cairn/cairn/receipts"
	"github.com/cairn/cairn/repo/archive"
	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/store"
)

// Repository audits a selection of a repository while writers go on. With no
// Options.Trust, its trusted keys count.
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
	return Run(ctx, selected, options)
}
