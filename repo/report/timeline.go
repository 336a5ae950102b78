package report

import (
	"cmp"
	"fmt"

	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/runs/run"
)

// The heights of a histogram's parts. Its columns stand on a strip that marks findings.
const (
	columnsHeight = 90
	thinnestPart  = 1.5 // so that one failure among thousands shows
	stripHeight   = 4
	widestColumn  = 6   // percent
	shortestSpan  = 0.8 // percent
)

type bar struct {
	Hue                 hue
	X, Y, Width, Height percent
}

// histogram draws every run, in the buckets of a timeline.
type histogram struct {
	Start, End run.Time
	Tallest    int64
	Columns    []column
}

type column struct {
	Title string
	Bars  []bar
}

func total(b verdict.Bucket) int64 { return b.Completed + b.Failed + b.Cancelled + b.Running }

func newHistogram(buckets []verdict.Bucket) *histogram {
	if len(buckets) == 0 {
		return nil
	}
	h := &histogram{Start: buckets[0].Start, End: buckets[len(buckets)-1].End}
	for _, b := range buckets {
		h.Tallest = max(h.Tallest, total(b))
	}
	slot := 100 / percent(len(buckets))
	width := min(slot*0.8, widestColumn)
	for i, b := range buckets {
		if total(b) > 0 {
			h.Columns = append(h.Columns, h.column(b, percent(i)*slot+(slot-width)/2, width))
		}
	}
	return h
}

func (h *histogram) column(b verdict.Bucket, x, width percent) column {
	c := column{Title: fmt.Sprintf("From %s: %d completed, %d failed, %d cancelled, %d running; of those %d unsigned, %d faulty",
		when(b.Start), b.Completed, b.Failed, b.Cancelled, b.Running, b.Unsigned, b.Faulty)}
	top := percent(100 - stripHeight - thinnestPart)
	stack := func(status run.Status, runs int64) {
		if runs > 0 {
			height := max(thinnestPart, columnsHeight*percent(runs)/percent(h.Tallest))
			top -= height
			c.Bars = append(c.Bars, bar{statusHue(status), x, top, width, height})
		}
	}
	stack(run.Completed, b.Completed)
	stack(run.Failed, b.Failed+b.Cancelled)
	stack(run.Running, b.Running)
	if b.Faulty > 0 {
		c.Bars = append(c.Bars, bar{bad, x, 100 - stripHeight, width, stripHeight})
	}
	return c
}

// spans places each run between the first start and the last end among them.
// A run that has not ended reaches the right edge.
func spans(runs []verdict.Run) []bar {
	var first, last run.Time
	for _, r := range runs {
		for _, t := range []run.Time{r.StartedAt, r.FinishedAt} {
			if !t.IsZero() && (first.IsZero() || t.Before(first)) {
				first = t
			}
			if !t.IsZero() && (last.IsZero() || last.Before(t)) {
				last = t
			}
		}
	}
	// A time.Duration would overflow at 292 years.
	since := func(t run.Time) percent { return percent(t.UTC().UnixMicro() - first.UTC().UnixMicro()) }
	place := func(t run.Time) percent { return (100 - shortestSpan) * since(t) / max(1, since(last)) }
	bars := make([]bar, len(runs))
	for i, r := range runs {
		start, end := place(cmp.Or(r.StartedAt, r.FinishedAt, first)), place(cmp.Or(r.FinishedAt, last))
		bars[i] = bar{cmp.Or(statusHue(r.Status), bad), start, 0, max(0, end-start) + shortestSpan, 100}
	}
	return bars
}
