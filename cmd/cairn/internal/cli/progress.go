package cli

import (
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// progress is a line on the terminal that counts work of unknown size.
type progress struct {
	items, bytes atomic.Int64
	display      *mpb.Progress
}

func (p *progress) set(items, bytes int64) {
	p.items.Store(items)
	p.bytes.Store(bytes)
}

func (p *progress) add(items, bytes int64) {
	p.items.Add(items)
	p.bytes.Add(bytes)
}

// startProgress shows a line such as "adding 1,024 files, 12 MiB" until stop is
// called, if stderr is a terminal. With no noun it shows only the time taken.
func (o *output) startProgress(verb, noun string) (p *progress, stop func()) {
	p = &progress{}
	if !isTerminal(o.stderr) {
		return p, func() {}
	}
	describe := func(decor.Statistics) string {
		if noun == "" {
			return verb + " "
		}
		return verb + " " + count(p.items.Load(), noun) + ", " + byteSize(p.bytes.Load()) + " "
	}
	p.display = mpb.New(mpb.WithOutput(o.stderr), mpb.WithRefreshRate(100*time.Millisecond))
	line := p.display.New(0, mpb.NopStyle(),
		mpb.PrependDecorators(decor.Spinner(nil), decor.Name(" "), decor.Any(describe), decor.Elapsed(decor.ET_STYLE_GO)))
	o.setProgress(p)
	return p, func() {
		line.Abort(true)
		p.display.Wait()
		o.setProgress(nil)
	}
}

// startProgressReading is startProgress for a command that reads the files in
// args. It shows nothing while the user types the input on the same terminal.
func (a *app) startProgressReading(args []string, verb, noun string) (p *progress, stop func()) {
	if slices.Contains(args, stdinArg) && isTerminal(os.Stdin) {
		return &progress{}, func() {}
	}
	return a.out.startProgress(verb, noun)
}

func (o *output) setProgress(p *progress) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.progress = p
}

// aboveProgress writes to a stream that may share the terminal with a progress
// line, which would otherwise draw over what was written.
type aboveProgress struct {
	out    *output
	stream io.Writer
}

func (w aboveProgress) Write(text []byte) (int, error) {
	w.out.mu.Lock()
	defer w.out.mu.Unlock()
	if p := w.out.progress; p != nil {
		if n, err := p.display.Write(text); err == nil {
			return n, nil
		}
	}
	return w.stream.Write(text)
}
