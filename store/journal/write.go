package journal

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"time"
)

const (
	// A sync that must record a new file size costs twice one that need not.
	// So a small group that reaches the end of the file extends it with zeros
	// for the groups to come.
	paddingSize   = 256 << 10
	maxPaddedSize = 64 << 10

	writeBufferSize = 1 << 20
)

var padding [paddingSize]byte

// writer is the writing end of a journal.
type writer struct {
	head header
	// file is nil until the first write and after a failed one.
	file     File
	end      int64 // of the last durable unit
	size     int64 // of the file: end and the padding
	unsealed bool  // the last unit is a group
	torn     bool  // bytes past end were found at opening and are not yet set aside
	buffer   *bufio.Writer
}

// Begin starts a group. After a failure it first reopens the segment and cuts
// off what the failed write left.
func (j *Journal) Begin() (*Batch, error) {
	if err := j.resume(); err != nil {
		return nil, err
	}
	if j.end >= j.reserve.checkAt {
		j.KeepReserve()
	}
	// What still goes in on a full disk is small, and a new segment takes room.
	if j.end >= j.segmentSize && !j.Tight() {
		err := j.roll()
		if err != nil && IsNoSpace(err) { // the disk may have filled since the last look
			j.KeepReserve()
		}
		if err != nil && !j.Tight() {
			return nil, err
		}
	}
	return &Batch{segment: j.head, start: j.end}, nil
}

// Commit writes the group that Begin started, and syncs it.
func (j *Journal) Commit(batch *Batch, changes []byte, now time.Time) (Position, error) {
	if err := j.resume(); err != nil {
		return Position{}, err
	}
	position := j.head.position(j.end, now.UnixNano())
	err := j.append(batch.end(changes), func(w *bufio.Writer) { batch.write(w, changes, position.Stamp) })
	if err != nil {
		return Position{}, err
	}
	j.unsealed = true
	return position, nil
}

// Roll ends the last segment, if it is the given one, so that it can be rewritten.
func (j *Journal) Roll(number uint32) error {
	if err := j.resume(); err != nil || j.head.number != number {
		return err
	}
	return j.roll()
}

// Seal records that the last group was written whole, so that a fault in it
// will be reported as damage and not dropped as a tear.
func (j *Journal) Seal() error {
	if err := j.resume(); err != nil || !j.unsealed {
		return err
	}
	return j.appendMark(kindSeal)
}

func (j *Journal) appendMark(k kind) error {
	err := j.append(j.end+markSize, func(w *bufio.Writer) {
		put(w, j.head.appendMark(w.AvailableBuffer(), j.end, mark{kind: k}))
	})
	j.unsealed = j.unsealed && err != nil
	return err
}

// append writes one unit, which ends at end, and syncs it.
func (j *Journal) append(end int64, unit func(*bufio.Writer)) error {
	if j.buffer == nil {
		j.buffer = bufio.NewWriterSize(nil, writeBufferSize)
	}
	j.buffer.Reset(io.NewOffsetWriter(j.file, j.end))
	unit(j.buffer)
	err := j.buffer.Flush()
	if err == nil {
		j.pad(end)
		err = j.file.Sync()
	}
	if err != nil {
		j.dropFile()
		j.reserve.checkAt = 0
		_ = j.resume() // gives the space back now; Begin reports a failure
		return err
	}
	j.end, j.size = end, max(j.size, end)
	return nil
}

// pad ignores a failure, so that a small write still fits on a nearly full disk.
func (j *Journal) pad(end int64) {
	if end > j.size && end-j.end > markSize && end-j.end <= maxPaddedSize && end < j.segmentSize && !j.Tight() {
		written, _ := j.file.WriteAt(padding[:min(paddingSize, j.segmentSize-end)], end)
		j.size = end + int64(written)
	}
}

func (h header) putFrame(w *bufio.Writer, offset int64, k kind, payload Body) {
	put(w, h.appendFrameHeader(w.AvailableBuffer(), offset, frameHeader{k, payload.length, payload.sum}))
	for _, piece := range payload.pieces {
		put(w, piece)
	}
}

// put leaves the error for Flush to return.
func put(w *bufio.Writer, data []byte) { _, _ = w.Write(data) }

// roll moves to a new segment. The old one names it only once it is durable,
// so a named segment that is absent is always damage.
func (j *Journal) roll() error {
	successor, err := createSegment(j.fs, j.id, j.head.number+1)
	if err != nil {
		return err
	}
	if err := j.appendMark(kindNext); err != nil {
		return err
	}
	j.dropFile()
	j.setGeneration(successor.edition)
	j.head, j.end, j.reserve.checkAt = successor, headerSize, 0
	return j.resume()
}

func (j *Journal) resume() error {
	if j.file != nil {
		return nil
	}
	file, err := j.fs.Open(j.head.name(), ReadWrite)
	if errors.Is(err, fs.ErrNotExist) {
		return missingSegment(j.head.number)
	} else if err != nil {
		return err
	}
	if err := j.cut(file); err != nil {
		_ = file.Close()
		return err
	}
	j.file, j.size = file, j.end
	j.closeReader(j.head.edition) // it may be of a file that has been replaced
	return nil
}

// cut drops all that follows the last durable unit. It syncs, so that no old
// frame can show through a later torn write.
func (j *Journal) cut(file File) error {
	if size, err := file.Size(); err != nil {
		return err
	} else if size < j.end {
		return j.head.damaged(size, "it was cut short while in use")
	}
	if j.torn {
		if err := j.setTornAside(file); err != nil {
			return err
		}
	}
	if err := file.Truncate(j.end); err != nil {
		return err
	}
	return file.Sync()
}

func (j *Journal) dropFile() {
	if j.file != nil {
		_ = j.file.Close()
		j.file = nil
	}
}

func (j *Journal) closeWriter() error {
	if j.end == 0 {
		return nil // never recovered
	}
	defer j.dropFile()
	if j.size > j.end {
		j.dropFile() // so that Seal cuts the padding off
	}
	return j.Seal()
}
