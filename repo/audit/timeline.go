package audit

import (
	"cmp"
	"time"

	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/runs/run"
)

// timeOf is when a run ended, or else began.
func timeOf(r *run.Run) run.Time { return cmp.Or(r.FinishedAt, r.StartedAt) }

// span is the first and last of some times, in Unix seconds.
type span struct {
	first, last int64
	any         bool
}

func (s *span) include(t run.Time) {
	if t.IsZero() {
		return
	}
	at := t.UTC().Unix()
	if !s.any {
		*s = span{at, at, true}
	}
	s.first, s.last = min(s.first, at), max(s.last, at)
}

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

var (
	// roundWidths are the lengths of a bucket, in seconds, up to where they double.
	roundWidths = []int64{1, 5, 15, minute, 5 * minute, 15 * minute, hour, 3 * hour, 6 * hour, day, 7 * day}
	// A bucket's ends stay within the years that a time can have.
	earliest, latest = time.Time{}.Unix(), time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC).Unix()
)

type timeline struct {
	start, width int64
	buckets      []verdict.Bucket
}

func newTimeline(s span) (t timeline) {
	if !s.any {
		return t
	}
	for i := 0; t.width == 0 || (s.last-t.start)/t.width >= verdict.MaxBuckets; i++ {
		if t.width *= 2; i < len(roundWidths) {
			t.width = roundWidths[i]
		}
		t.start = s.first - (s.first-earliest)%t.width
	}
	for at := t.start; at <= s.last; at += t.width {
		t.buckets = append(t.buckets, verdict.Bucket{Start: run.At(time.Unix(at, 0)), End: run.At(time.Unix(min(at+t.width, latest), 0))})
	}
	return t
}

func (t *timeline) add(r *run.Run, standing verdict.Standing) {
	at := timeOf(r)
	if at.IsZero() {
		return
	}
	b := &t.buckets[(at.UTC().Unix()-t.start)/t.width]
	switch r.Status {
	case run.Completed:
		b.Completed++
	case run.Failed:
		b.Failed++
	case run.Cancelled:
		b.Cancelled++
	default:
		b.Running++
	}
	switch standing {
	case verdict.Unsigned:
		b.Unsigned++
	case verdict.Faulty:
		b.Faulty++
	}
}
