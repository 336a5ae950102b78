package worktree

import (
	"io"
	"sync"
)

// reporter calls the user's Progress and Note one at a time. When the files
// have to be read again, it repeats no note and lets no total fall.
type reporter struct {
	options AddOptions

	mutex          sync.Mutex
	attempt, shown tally
	noted          map[string]bool
}

type tally struct{ files, bytes int64 }

func (r *reporter) restart() { r.attempt = tally{} }

func (r *reporter) count(files, bytes int64) {
	if r.options.Progress == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.attempt = tally{r.attempt.files + files, r.attempt.bytes + bytes}
	r.shown = tally{max(r.shown.files, r.attempt.files), max(r.shown.bytes, r.attempt.bytes)}
	r.options.Progress(r.shown.files, r.shown.bytes)
}

func (r *reporter) note(text string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.options.Note == nil || r.noted[text] {
		return
	}
	if r.noted == nil {
		r.noted = map[string]bool{}
	}
	r.noted[text] = true
	r.options.Note(text)
}

type reportingReader struct {
	source io.Reader
	report *reporter
}

func (r reportingReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	r.report.count(0, int64(n))
	return n, err
}
