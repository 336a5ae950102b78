package stdin

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"math"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Feed is the standard input of one command.
type Feed struct {
	// File is for the command.
	File *os.File

	source *source // nil if nothing is recorded
	record Record
	digest hash.Hash

	// Unless the command has our own input, it has a pipe that relay fills.
	// Closing stop makes stopped readable.
	commandEnd, ourEnd, stopped int
	stop                        *os.File
	relayed                     chan error
}

// NewFeed takes nothing from the input. The caller closes the feed.
func NewFeed() (*Feed, error) {
	from, err := openSource()
	f := &Feed{File: os.Stdin, source: from, digest: sha256.New()}
	switch {
	case from == nil:
	case isWholeFile(from):
		// The command may need to seek or map it, so all of it counts.
		f.record.Then = End
		f.record.Size, err = io.Copy(f.digest, io.NewSectionReader(os.Stdin, 0, math.MaxInt64))
	default:
		err = f.openPipes()
	}
	return f, cannotRead(err)
}

func cannotRead(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot read standard input (%w); if the command needs none, add </dev/null", err)
}

func isWholeFile(s *source) bool {
	offset, err := position()
	return s.kind.IsRegular() && err == nil && offset == 0
}

func (f *Feed) openPipes() error {
	var data, stop [2]int
	if err := errors.Join(unix.Pipe(data[:]), unix.Pipe(stop[:])); err != nil {
		return err
	}
	for _, end := range append(data[:], stop[:]...) {
		unix.CloseOnExec(end)
	}
	f.commandEnd, f.ourEnd, f.stopped = data[0], data[1], stop[0]
	if err := unix.SetNonblock(f.ourEnd, true); err != nil {
		return err
	}
	f.File, f.stop = os.NewFile(uintptr(f.commandEnd), "stdin"), os.NewFile(uintptr(stop[1]), "stop")
	return nil
}

// Close releases the pipes. A feed that was started must be finished first.
func (f *Feed) Close() {
	if f.stop == nil {
		return
	}
	_, _, _ = f.File.Close(), f.stop.Close(), unix.Close(f.stopped) // nothing was written through them
	if f.relayed == nil {
		_ = unix.Close(f.ourEnd)
	}
}

// Start begins to feed the command. Finish must follow.
func (f *Feed) Start() {
	if f.stop == nil {
		return
	}
	f.relayed = make(chan error)
	go func() {
		var err error
		f.record.Then, err = f.relay()
		f.relayed <- errors.Join(err, unix.Close(f.ourEnd))
	}()
}

// relay offers one chunk at a time, and consumes as much of it as the command read.
func (f *Feed) relay() (Sequel, error) {
	for {
		chunk, err := f.source.peek(chunkSize)
		switch {
		case errors.Is(err, io.EOF):
			return End, nil
		case errors.Is(err, errSilent) && f.isStopped():
			return Silence, nil
		case errors.Is(err, errSilent):
			readable(forever, unix.Stdin, f.stopped)
			continue
		case err != nil:
			return End, err
		case f.isStopped():
			return Unread, nil
		}
		offered, err := unix.Write(f.ourEnd, chunk) // the pipe is empty, so some of it fits
		if err != nil {
			return End, err
		}
		left, err := f.awaitReading()
		if err != nil {
			return End, err
		}
		read := max(offered-left, 0)
		f.digest.Write(chunk[:read])
		f.record.Size += int64(read)
		if err := f.source.consume(read); err != nil || left > 0 {
			return Unread, err
		}
	}
}

func (f *Feed) isStopped() bool { return readable(0, f.stopped) }

// awaitReading returns what is in the command's pipe once that is empty or the
// command has ended. No system reports an empty pipe, so it keeps asking.
func (f *Feed) awaitReading() (left int, err error) {
	for pause := 10 * time.Microsecond; ; pause = min(2*pause, 16*time.Millisecond) {
		ended := f.isStopped()
		if left, err = unix.IoctlGetInt(f.commandEnd, countUnread); err != nil || left == 0 || ended {
			return left, err
		}
		if pause < time.Millisecond { // which is the least that poll or time.Sleep waits
			_, _ = unix.Select(0, nil, nil, nil, new(unix.NsecToTimeval(pause.Nanoseconds())))
		} else {
			readable(pause, f.stopped)
		}
	}
}

// Fed is how feeding went.
type Fed struct {
	Record *Record // nil for a terminal or the null device
	// Lost counts the bytes that were taken from the input and that the command did not read.
	Lost int64
	// Err means that the command may have taken a failure for the end of its input.
	Err error
}

// Finish is called once, when the command has ended.
func (f *Feed) Finish() Fed {
	if f.source == nil {
		return Fed{}
	}
	var err error
	if f.relayed == nil {
		f.record.Consumed, err = position()
	} else {
		err = errors.Join(f.stop.Close(), <-f.relayed)
		f.record.Consumed = f.record.Size
	}
	f.record.SHA256 = f.digest.Sum(nil)
	return Fed{Record: &f.record, Lost: int64(len(f.source.taken)), Err: cannotRead(err)}
}
