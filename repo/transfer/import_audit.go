package transfer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/receipts/check"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/repo/archive"
	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/repo/audit"
	"github.com/cairn/cairn/repo/audit/verdict"
)

// audit holds the runs and chains to each other, under the repository's keys.
func (i *importer) audit(ctx context.Context) error {
	trust, err := i.repo.Receipts.Trusted(ctx)
	if err != nil {
		return err
	}
	if i.backup != nil {
		maps.Copy(trust, i.backup.keys)
	}
	both := &overlay{Reader: i.archive, beneath: i.repo, manifest: *i.archive.Manifest()}
	both.manifest.Roots = nil // checkObjects has read all that the archive has of them
	report, err := audit.Run(ctx, both, audit.Options{Trust: trust, Archive: true})
	if err != nil {
		return err
	}
	var faults int64
	var codes []verdict.Code
	for code, count := range report.FindingsByCode {
		if !i.bears(code) {
			faults, codes = faults+count, append(codes, code)
		}
	}
	if faults == 0 {
		return nil
	}
	if slices.Contains(codes, verdict.Code(oer.SignerUnknown)) || slices.Contains(codes, verdict.Code(check.CloseInvalid)) {
		if err := i.stageChains(ctx); err != nil { // which says what key to add
			return err
		}
	}
	first := string(slices.Min(codes))
	if at := slices.IndexFunc(report.Findings, func(f verdict.Finding) bool { return !i.bears(f.Code) }); at >= 0 {
		first = describe(report.Findings[at])
	}
	return errUnsound("%s; `cairn audit --archive` lists its findings (%d)", first, faults)
}

// bears reports whether a finding can be true of a faithful copy.
func (i *importer) bears(code verdict.Code) bool {
	switch code {
	case verdict.Code(graph.Unresolved), verdict.Code(graph.WrongEffects), verdict.Code(oer.LedgerMismatch):
		return true
	case verdict.RunMissing: // the repository may have it
		return i.archive.Manifest().Partial
	case verdict.ReceiptDuplicate: // a chain can be stored under a second name
		return i.backup != nil
	default:
		return false
	}
}

func describe(f verdict.Finding) string {
	var about string
	switch {
	case f.Run != nil:
		about = f.Run.String()
	case f.Receipt > 0:
		about = fmt.Sprintf("receipt %d of %q", f.Receipt, f.Chain)
	case f.Chain != "":
		about = fmt.Sprintf("the chain %q", f.Chain)
	case f.Object != nil:
		about = "object " + f.Object.String()
	}
	return fmt.Sprintf("%.800s: %s: %.1000s", cmp.Or(about, "it"), f.Code, f.Detail)
}

// overlay is an archive that finds in a repository the objects that it left out.
type overlay struct {
	*archive.Reader
	beneath  graph.Getter
	manifest view.Manifest
}

func (o *overlay) Manifest() *view.Manifest { return &o.manifest }

func (o *overlay) GetObjects(ctx context.Context, ids []codec.ID, visit func(int, []byte, error) error) error {
	for start, end := 0, 0; start < len(ids); start = end {
		above := o.Has(ids[start])
		for end = start + 1; end < len(ids) && o.Has(ids[end]) == above; {
			end++
		}
		from := o.beneath
		if above {
			from = o.Reader
		}
		err := from.GetObjects(ctx, ids[start:end], func(n int, envelope []byte, err error) error { return visit(start+n, envelope, err) })
		if err != nil {
			return err
		}
	}
	return nil
}
