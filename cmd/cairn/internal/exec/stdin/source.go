package stdin

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// chunkSize is what a pipe holds on Linux.
const chunkSize = 64 << 10

// errSilent means that the input is open and has nothing to give now.
var errSilent = errors.New("standard input is silent")

// source is standard input, read in two steps: peek, then consume. Other
// processes share its flags, so it is polled and never made non-blocking.
type source struct {
	kind fs.FileMode
	// look copies the next bytes and leaves them. It is nil where the system cannot.
	look   func(buffer []byte) (int, error)
	buffer []byte
	// taken is what a peek without look had to remove, and is not yet consumed.
	taken []byte
}

// openSource returns nil for an input that is not recorded.
func openSource() (*source, error) {
	info, err := os.Stdin.Stat()
	if err != nil {
		return nil, err
	}
	null, err := os.Stat(os.DevNull)
	if err == nil && os.SameFile(info, null) || info.IsDir() || term.IsTerminal(unix.Stdin) {
		return nil, nil
	}
	s := &source{kind: info.Mode().Type(), buffer: make([]byte, chunkSize)}
	switch {
	case s.kind.IsRegular():
		s.look = lookInFile
	case s.kind == fs.ModeSocket:
		s.look = lookInSocket
	case s.kind == fs.ModeNamedPipe:
		s.look = lookInPipe
	}
	return s, nil
}

func position() (int64, error) { return os.Stdin.Seek(0, io.SeekCurrent) }

func lookInFile(buffer []byte) (int, error) {
	offset, err := position()
	if err != nil {
		return 0, err
	}
	return unix.Pread(unix.Stdin, buffer, offset)
}

func lookInSocket(buffer []byte) (int, error) {
	n, _, err := unix.Recvfrom(unix.Stdin, buffer, unix.MSG_PEEK|unix.MSG_DONTWAIT)
	return n, err
}

// peek never waits. It returns from 1 to most bytes, or errSilent, or io.EOF.
func (s *source) peek(most int64) ([]byte, error) {
	if len(s.taken) > 0 {
		return s.taken[:min(most, int64(len(s.taken)))], nil
	}
	if !readable(0, unix.Stdin) {
		return nil, errSilent
	}
	buffer, read := s.buffer[:min(most, chunkSize)], s.look
	if read == nil {
		read = os.Stdin.Read
	}
	n, err := read(buffer)
	switch {
	case errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR):
		return nil, errSilent
	case err != nil:
		return nil, err
	case n == 0:
		return nil, io.EOF
	case s.look == nil:
		s.taken = buffer[:n]
	}
	return buffer[:n], nil
}

// consume removes the first n bytes of the last peek, and overwrites its result.
func (s *source) consume(n int) error {
	if s.look == nil {
		s.taken = s.taken[n:]
		return nil
	}
	if n == 0 || !readable(0, unix.Stdin) { // another reader may have been quicker
		return nil
	}
	_, err := os.Stdin.Read(s.buffer[:n])
	return err
}

// forever is a limit for readable.
const forever = -time.Millisecond

// readable waits until a read of one of the descriptors would not block. A signal
// may end the wait early.
func readable(limit time.Duration, descriptors ...int) bool {
	watched := make([]unix.PollFd, len(descriptors))
	for i, descriptor := range descriptors {
		watched[i] = unix.PollFd{Fd: int32(descriptor), Events: unix.POLLIN}
	}
	for {
		if ready, err := unix.Poll(watched, int(limit.Milliseconds())); limit != 0 || !errors.Is(err, unix.EINTR) {
			return ready > 0
		}
	}
}
