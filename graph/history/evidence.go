package history

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph"
)

// Evidence is a cairn.evidence object of either version.
type Evidence struct {
	ID       codec.ID
	At       time.Time
	Reported *codec.ReportedEvidence // one of the two is nil
	Executed *codec.ExecutedEvidence
}

// EvidenceAbout reads evidence objects and returns those whose subject is
// subject, oldest first. Others may link to it as an attachment.
func EvidenceAbout(ctx context.Context, getter graph.Getter, subject codec.ID, candidates []codec.ID) ([]Evidence, error) {
	var found []Evidence
	err := getter.GetObjects(ctx, candidates, func(i int, envelope []byte, err error) error {
		if err != nil {
			return err
		}
		reported, reportedErr := codec.DecodeReportedEvidence(envelope)
		executed, executedErr := codec.DecodeExecutedEvidence(envelope)
		switch {
		case reportedErr != nil && executedErr != nil:
			return errors.Join(reportedErr, executedErr)
		case reportedErr == nil && reported.Subject == subject:
			found = append(found, Evidence{ID: candidates[i], At: reported.CreatedAt, Reported: &reported})
		case executedErr == nil && executed.Subject == subject:
			found = append(found, Evidence{ID: candidates[i], At: executed.StartedAt, Executed: &executed})
		}
		return nil
	})
	slices.SortFunc(found, func(a, b Evidence) int { return cmp.Or(a.At.Compare(b.At), a.ID.Compare(b.ID)) })
	return found, err
}
