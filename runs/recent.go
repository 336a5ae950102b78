package runs

import (
	"sync"

	"github.com/cairn/cairn/runs/run"
)

const (
	// Two generations are kept, each of up to so many bytes.
	generationSize = 16 << 20
	// entryOverhead is what a run, or an invocation, takes beyond its bytes.
	entryOverhead = 160
)

// recent has running runs as this process last wrote them. A worker's next write is
// planned on that, with no snapshot. It is a guess, which the transaction checks.
type recent struct {
	mu         sync.Mutex
	young, old map[run.Key]rawRun
	size       int // of all that was added to young
}

func (r *recent) keep(key run.Key, raw rawRun) {
	size := entryOverhead + len(key.Context) + len(key.Run) + len(raw.record)
	for _, invocation := range raw.invocations {
		size += entryOverhead + len(invocation.Key) + len(invocation.Value)
	}
	if size > generationSize {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.size += size; r.young == nil || r.size > generationSize {
		r.young, r.old, r.size = map[run.Key]rawRun{}, r.young, size
	}
	r.young[key] = raw
}

// take forgets the run, since the write that asks for it may change it.
func (r *recent) take(key run.Key) (raw rawRun, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if raw, found = r.young[key]; !found {
		raw, found = r.old[key]
	}
	delete(r.young, key)
	delete(r.old, key)
	return raw, found
}
