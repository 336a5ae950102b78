package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// pipeCapacity is the most that a pipe can hold. Reading no more than this
// after the end keeps a writer that left the group from holding us for ever.
const pipeCapacity = 1 << 20

// Stream is a command's stdout or stderr. It passes all of it on as it comes,
// and keeps a copy, up to a limit, in a temporary file that has no name.
type Stream struct {
	live               io.Writer
	limit              int64 // 0: none
	ourEnd, commandEnd *os.File
	spool              *os.File
	passed             chan struct{}

	mutex sync.Mutex
	kept  Kept
}

// Kept is the copy of a stream.
type Kept struct {
	Size int64
	// Truncated says that the command may have written more.
	Truncated bool
	// Err is a failure to pass output on or to keep it. A reader that went
	// away is none.
	Err error
}

func NewStream(live io.Writer, limit int64) (*Stream, error) {
	spool, err := os.CreateTemp("", "cairn-exec-")
	if err != nil {
		return nil, fmt.Errorf("no place for the command's output (%w): set TMPDIR to a writable directory", err)
	}
	s := &Stream{live: live, limit: limit, spool: spool, passed: make(chan struct{})}
	if err = os.Remove(spool.Name()); err == nil {
		s.ourEnd, s.commandEnd, err = os.Pipe()
	}
	if err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return s, nil
}

// Close drops the copy.
func (s *Stream) Close() error {
	_, _ = s.ourEnd.Close(), s.commandEnd.Close() // closed already if the command ran
	return s.spool.Close()
}

// Copy returns what was kept.
func (s *Stream) Copy() (io.Reader, Kept) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return io.NewSectionReader(s.spool, 0, s.kept.Size), s.kept
}

func (s *Stream) pass() {
	go func() {
		defer close(s.passed)
		// If our reader has gone, this lets the command find that out too.
		defer s.ourEnd.Close()
		buffer := make([]byte, 64<<10)
		for s.live != nil {
			n, err := s.ourEnd.Read(buffer)
			if err != nil {
				break
			}
			s.take(buffer[:n])
		}
		if ended := s.drain(buffer); !ended && s.live == nil {
			s.cut(nil)
		}
	}()
}

// drain takes what is in the pipe without waiting, and reports whether every
// writer has closed it.
func (s *Stream) drain(buffer []byte) (ended bool) {
	pipe, err := s.ourEnd.SyscallConn()
	for total := 0; err == nil && total <= pipeCapacity; {
		n := -1
		err = pipe.Control(func(descriptor uintptr) { n, _ = syscall.Read(int(descriptor), buffer) })
		if n <= 0 {
			return n == 0
		}
		s.take(buffer[:n])
		total += n
	}
	return false
}

func (s *Stream) take(output []byte) {
	s.keep(output)
	if s.live == nil {
		return
	}
	if _, err := s.live.Write(output); err != nil {
		if s.live = nil; !errors.Is(err, syscall.EPIPE) {
			s.cut(err)
		}
	}
}

func (s *Stream) keep(output []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.kept.Truncated {
		return
	}
	if room := s.limit - s.kept.Size; s.limit > 0 && room < int64(len(output)) {
		output, s.kept.Truncated = output[:room], true
	}
	n, err := s.spool.Write(output)
	if s.kept.Size += int64(n); err != nil {
		s.kept.Truncated, s.kept.Err = true, err
	}
}

// cut keeps nothing more.
func (s *Stream) cut(cause error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.kept.Truncated, s.kept.Err = true, errors.Join(s.kept.Err, cause)
}

// finish waits until what the group wrote has been passed on, or ctx ends.
func (s *Stream) finish(ctx context.Context) {
	_ = s.ourEnd.SetReadDeadline(time.Now()) // fails only if the stream has ended
	select {
	case <-s.passed:
	case <-ctx.Done():
		s.cut(nil)
	}
}
