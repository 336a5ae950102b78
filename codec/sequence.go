package codec

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"github.com/cairn/cairn/codec/fault"
)

// NewSequenceReader reads a CBOR sequence (RFC 8742) of envelopes. It finds
// where each ends, and refuses one that is too large, too deep or plainly no
// envelope as soon as that shows. It reads ahead, but never waits for bytes past
// the item that it returns.
func NewSequenceReader(r io.Reader, grow GrowFunc) Reader {
	small := make([]byte, 0, smallItem)
	return &sequenceReader{source: r, grow: grow, small: small, buf: small}
}

var mediumBuffers = sync.Pool{New: func() any { return new([mediumItem]byte) }}

type sequenceReader struct {
	source    io.Reader
	sourceErr error
	grow      GrowFunc
	err       error

	buf    []byte // small, medium or one made for a large item
	start  int    // of the current item in buf
	offset int64  // of the current item in the stream
	small  []byte
	medium *[mediumItem]byte
	extent extent
}

func (r *sequenceReader) Next() (item []byte, err error) {
	r.releaseMedium()
	if r.err == nil {
		item, r.err = r.next()
	}
	if r.err != nil {
		r.buf = nil
	}
	return item, r.err
}

func (r *sequenceReader) next() ([]byte, error) {
	r.extent.reset()
	for {
		have := r.buf[r.start:]
		if n := min(len(have), len(envelopeStart)); string(have[:n]) != envelopeStart[:n] {
			return nil, r.errorAt(0, errWantEnvelope)
		}
		if err := r.extent.advance(have); err != nil {
			return nil, r.errorAt(r.extent.pos, err)
		}
		if r.extent.pending == 0 && r.extent.pos <= len(have) {
			return r.take(r.extent.pos), nil
		}
		switch {
		case r.sourceErr == nil:
			if err := r.fill(); err != nil {
				return nil, err
			}
		case r.sourceErr != io.EOF: //nolint:errorlint // only io.EOF itself is a clean end
			return nil, fmt.Errorf("read objects: %w", r.sourceErr)
		case len(have) == 0:
			return nil, io.EOF
		default:
			return nil, r.errorAt(len(have), fault.Errorf(fault.Invalid, "%s", headCutShort))
		}
	}
}

func (r *sequenceReader) errorAt(pos int, err error) error {
	return fmt.Errorf("byte %d: %w", r.offset+int64(pos), err)
}

// take hands out the item of the given size, and moves on to the next.
func (r *sequenceReader) take(size int) []byte {
	r.start += size
	r.offset += int64(size)
	item, room := r.buf[r.start-size:r.start:r.start], cap(r.buf)
	if room > smallItem {
		r.buf, r.start = append(r.small[:0], r.buf[r.start:]...), 0
	}
	if room > mediumItem && size < room/2 {
		return bytes.Clone(item) // the caller may keep it, and counts only its length
	}
	return item
}

func (r *sequenceReader) fill() error {
	if r.start > 0 {
		r.buf, r.start = append(r.buf[:0], r.buf[r.start:]...), 0
	}
	if len(r.buf) == cap(r.buf) {
		if err := r.enlarge(); err != nil {
			return err
		}
	}
	// Whatever is read past the item's end must fit in the small buffer.
	limit := min(cap(r.buf), max(r.extent.atLeast(), len(r.buf)+smallItem))
	var n int
	n, r.sourceErr = r.source.Read(r.buf[len(r.buf):limit])
	r.buf = r.buf[:len(r.buf)+n]
	return nil
}

// enlarge moves a full buffer to the next size. There are only three, so that
// a large item is not copied again and again.
func (r *sequenceReader) enlarge() error {
	switch {
	case cap(r.buf) == MaxSize:
		return r.errorAt(r.extent.pos, errTooLarge)
	case cap(r.buf) > mediumItem:
		return r.errorAt(r.extent.pos, errWantEnvelope) // it has outgrown atMost
	case cap(r.buf) < mediumItem && r.extent.atLeast() <= mediumItem:
		if err := r.grow.admit(mediumItem); err != nil {
			return err
		}
		r.medium = mediumBuffers.Get().(*[mediumItem]byte)
		r.buf = append(r.medium[:0], r.buf...)
		return nil
	}
	size := r.extent.atMost()
	if err := r.grow.admit(size); err != nil {
		return err
	}
	r.buf = append(make([]byte, 0, size), r.buf...)
	r.releaseMedium()
	return nil
}

func (r *sequenceReader) releaseMedium() {
	if r.medium != nil {
		mediumBuffers.Put(r.medium)
		r.medium = nil
	}
}

// extent finds the end of an envelope whose bytes arrive a piece at a time.
type extent struct {
	pos     int // of the next head; past the bytes at hand while in a string
	pending int // values announced and not yet begun
	depth   int
	left    [MaxDepth + 1]int // the pending values at each depth
}

func (e *extent) reset() { e.pos, e.pending, e.depth, e.left[0] = 0, 1, 0, 1 }

func (e *extent) atLeast() int { return e.pos + e.pending }

func (e *extent) atMost() int {
	const afterData = 4 // two keys and their values
	if e.pending > afterData {
		return MaxSize
	}
	return min(MaxSize, e.pos+maxTailSize)
}

// advance goes as far as it can in item, which is all of it that has arrived.
// After an error, pos is at the value to blame.
func (e *extent) advance(item []byte) error {
	for e.pending > 0 && e.pos < len(item) {
		for e.left[e.depth] == 0 {
			e.depth--
		}
		if item[e.pos] < inlineLimit {
			run := smallIntegers(item[e.pos:], e.left[e.depth])
			e.pos, e.pending, e.left[e.depth] = e.pos+run, e.pending-run, e.left[e.depth]-run
			continue
		}
		kind, arg, end, problem := readHead(item, e.pos)
		if problem == headCutShort {
			return nil
		} else if problem != headOK {
			return fault.Errorf(fault.Invalid, "%s", problem)
		}
		length := int(min(arg, MaxSize))
		if kind == majorBytes || kind == majorText {
			end += length
		}
		below := children(kind, length)
		e.left[e.depth]--
		if e.pending += below - 1; end+e.pending > MaxSize {
			return errTooLarge
		}
		if below > 0 {
			if e.depth == MaxDepth {
				return errTooDeep
			}
			e.depth++
			e.left[e.depth] = below
		}
		e.pos = end
	}
	return nil
}
