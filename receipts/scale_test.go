package receipts

import (
	"flag"
	"fmt"
	"io"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/cairn/cairn/receipts/oer"
)

var longChain = flag.Int("receipts", 20_000, "the length of the chain in BenchmarkLongChain")

// peakHeap runs work, and returns the most heap that was in use meanwhile, in MiB.
func peakHeap(work func()) float64 {
	runtime.GC()
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	var peak uint64
	for sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}; ; {
		metrics.Read(sample)
		peak = max(peak, sample[0].Value.Uint64())
		select {
		case <-done:
			return float64(peak) / (1 << 20)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// BenchmarkLongChain times appends at the start and the end of a chain, and
// watches the heap while it is exported and verified. Every fourth receipt
// cites a record of its own. Run it with -benchtime 1x -receipts 1000000.
func BenchmarkLongChain(b *testing.B) {
	for b.Loop() {
		f, made := newFixture(b, 1), 0
		next := func(int) (*oer.Draft, map[string]oer.Record) {
			made++
			id := fmt.Sprint("record-", made)
			if made%4 != 0 {
				return draft(b, oer.Body{Intent: id}), nil
			}
			record := oer.Record{Key: id, Answer: "yes", Created: 1}
			settlement := &oer.Settlement{Record: record, RecordID: id, Served: true}
			return draft(b, oer.Body{Joules: "1.5", Settlement: settlement}), map[string]oer.Record{id: record}
		}
		fifth := *longChain / 5
		for part := range 5 {
			start := time.Now()
			f.fill(fifth, next)
			b.ReportMetric(float64(time.Since(start).Microseconds())/float64(fifth), fmt.Sprintf("µs/append-in-fifth-%d", part+1))
		}
		time.Sleep(8 * time.Second) // until the idle store has emptied its tail
		b.ReportMetric(peakHeap(func() {
			if err := f.Export(b.Context(), f.chain, io.Discard); err != nil {
				b.Error(err)
			}
		}), "MiB-export")
		b.ReportMetric(peakHeap(func() {
			if report, err := f.Verify(b.Context(), f.chain, nil, nil); err != nil || !report.OK || report.Receipts != uint64(made) {
				b.Error(err, report.Receipts, report.Failed)
			}
		}), "MiB-verify")
	}
}
