package graph

import (
	"cmp"
	"context"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

// VerifyOptions adjusts Verify. The zero value follows the AIP profile.
type VerifyOptions struct {
	// MaxPath is the most edges that any path may have. Zero means
	// codec.MaxPath.
	MaxPath int
	// NotLinks names fields whose values need not be stored.
	NotLinks []NotLink
	// Progress, if set, receives running totals. Calls come from any goroutine
	// but never overlap, and the verifier waits for them.
	Progress func(objects, bytes int64)
}

// Report is the result of Verify. The same graph always gives the same report.
type Report struct {
	Objects    int64 // distinct objects that were read and matched their IDs
	Bytes      int64 // the size of their envelopes
	Schemaless int64 // how many of them are of another producer's type
	// Findings is empty if the graph is sound. Those nearest a root come first.
	Findings []Finding
}

// Verify checks the hash, encoding, schema, links and effects of everything
// that the roots reach. Damage is in the report. An error means there is no
// verdict: fault.NotFound for an absent root, fault.ResourceLimit for a path
// over the limit, or the getter's own.
func Verify(ctx context.Context, getter Getter, roots []codec.ID, options VerifyOptions) (Report, error) {
	if options.MaxPath < 0 {
		return Report{}, fault.Errorf(fault.Invalid, "the path limit is %d: want a positive number of edges", options.MaxPath)
	}
	limit := cmp.Or(options.MaxPath, codec.MaxPath)
	reached, err := walk(ctx, getter, roots, walkOptions{
		maxDepth: limit,
		relabel:  indexNotLinks(options.NotLinks).labels,
		progress: options.Progress,
	})
	if err != nil {
		return Report{}, err
	}
	if reached.hasPathOver(limit) {
		return Report{}, pathTooLong(limit)
	}
	unchecked, err := checkEffects(ctx, getter, reached)
	if err != nil {
		return Report{}, err
	}
	report := Report{Findings: findings(reached)}
	if unchecked != nil && len(report.Findings) == 0 {
		return Report{}, unchecked // the damage came after the walk had passed
	}
	for n := range reached.nodes.len {
		read := reached.nodes.at(n)
		if read.status == sound || read.status == invalid {
			report.Objects++
			report.Bytes += int64(read.size)
		}
		if read.status == sound && !codec.IsCairnType(reached.types.values[read.objectType]) {
			report.Schemaless++
		}
	}
	return report, nil
}
