package bolt

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/cairn/cairn/store/journal"
)

const (
	windowSize = 1 << 20
	// maxWindows bounds their memory. A reader that gets none reads each body singly.
	maxWindows = 16
	// A body of more than maxWindowed bytes is worth a system call of its own.
	maxWindowed = 16 << 10
	// maxWindowGap is the most unwanted bytes worth reading to save one.
	maxWindowGap = 2 << 10
)

var (
	windowBuffers = sync.Pool{New: func() any { return new([windowSize]byte) }}
	openWindows   = semaphore.NewWeighted(maxWindows)
)

// window reads small bodies ahead, in the journal's order and neighbours with one call.
// Objects that are read together were often put together, if in another order.
type window struct {
	journal *journal.Journal
	buffer  *[windowSize]byte // borrowed when first needed
	// ahead has an element for each of the next places: its bytes, or nil.
	ahead [][]byte
}

// source returns the stored bytes of the first of the places still to be read.
// It must be called for each in turn.
func (w *window) source(places []located) *io.SectionReader {
	if len(w.ahead) == 0 && len(places) > 1 {
		w.fill(places)
	}
	var held []byte
	if len(w.ahead) > 0 {
		held, w.ahead = w.ahead[0], w.ahead[1:]
	}
	if held == nil {
		return w.journal.Reader(places[0].location)
	}
	return sectionOf(held)
}

// fill leaves any failure for the read of the body that it concerns.
func (w *window) fill(places []located) {
	var small []int
	count := 0
	// Some room is left for frames' headers and gaps.
	for size := 0; count < len(places) && size < windowSize*3/4; count++ {
		if at := &places[count]; at.found && at.location.Length <= maxWindowed {
			small, size = append(small, count), size+int(at.location.FrameSize())
		}
	}
	slices.SortFunc(small, func(i, j int) int {
		a, b := &places[i].location, &places[j].location
		return cmp.Or(cmp.Compare(a.Segment, b.Segment), cmp.Compare(a.Offset, b.Offset))
	})
	w.ahead = make([][]byte, count)
	for used := 0; len(small) > 1; {
		span, members := neighbours(places, small, windowSize-used)
		if members > 1 && w.borrow() {
			room := w.buffer[used:][:span.Length]
			if _, err := io.ReadFull(w.journal.Reader(span), room); err == nil {
				for _, i := range small[:members] {
					w.ahead[i] = room[places[i].location.Offset-span.Offset:][:places[i].location.Length]
				}
				used += len(room)
			}
		}
		small = small[members:]
	}
}

// neighbours returns the span of as many of the sorted places as lie close and fit, or of the first.
func neighbours(places []located, sorted []int, room int) (span journal.Location, members int) {
	span = places[sorted[0]].location
	for members = 1; members < len(sorted); members++ {
		next := places[sorted[members]].location
		length := max(next.End(), span.End()) - span.Offset
		if !next.SameFile(span) || next.Offset-span.End() > maxWindowGap || length > int64(room) {
			break
		}
		span.Length = uint32(length)
	}
	return span, members
}

func (w *window) borrow() bool {
	if w.buffer == nil && openWindows.TryAcquire(1) {
		w.buffer = windowBuffers.Get().(*[windowSize]byte)
	}
	return w.buffer != nil
}

func (w *window) release() {
	if w.buffer != nil {
		windowBuffers.Put(w.buffer)
		openWindows.Release(1)
	}
}

func sectionOf(b []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(b), 0, int64(len(b)))
}
