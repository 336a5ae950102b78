package server

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// The collector runs after a fixed amount of garbage, so rarely while the
	// heap is small, and as often as it must near the limit. That leaves room
	// below 512 MiB for the largest objects to be allocated while it runs.
	garbageAllowance = 112 << 20
	memoryLimit      = 320 << 20
	leastGarbage     = 80 << 20
	minGCPercent     = 100
	maxGCPercent     = 400

	// A goroutine keeps its processor while it syncs. With one to spare for the
	// journal and one for the catalogue, no core idles meanwhile.
	syncingThreads = 2
)

// tuneRuntime gives way to the runtime's own environment variables.
var tuneRuntime = sync.OnceFunc(func() {
	relaxTimers()
	pace{setsPercent: os.Getenv("GOGC") == "", setsLimit: os.Getenv("GOMEMLIMIT") == ""}.adjust()
})

// spareProcessors is for a back end that syncs. For any other they only cost wake-ups.
var spareProcessors = sync.OnceFunc(func() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + syncingThreads)
	}
})

// pace is how the collector is set.
type pace struct {
	setsPercent, setsLimit bool
	percent                int
	limit                  int64
}

// adjust runs again after each collection, which frees its bait.
func (p pace) adjust() {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := int64(sample[0].Value.Uint64())
	if percent := min(max(int(100*garbageAllowance/(1+live)), minGCPercent), maxGCPercent); p.setsPercent && percent != p.percent {
		p.percent = percent
		debug.SetGCPercent(percent)
	}
	// A walk of millions of objects outgrows the limit, and the collector would never rest.
	if limit := max(memoryLimit, live+live/6+leastGarbage); p.setsLimit && limit != p.limit {
		p.limit = limit
		debug.SetMemoryLimit(limit)
	}
	runtime.AddCleanup(new(*byte), pace.adjust, p)
}
