package worktree

import (
	"context"
	"errors"
	"io"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph"
)

// clockTick is the longest step of the clock that the kernel stamps files with.
const clockTick = 10 * time.Millisecond

// fileReader turns one file after another into objects, reusing its buffer. It
// works on bare descriptors: an os.File would double the system calls.
type fileReader struct {
	ctx    context.Context
	out    *sender
	report *reporter
	cutter graph.Cutter

	fd     int
	unread int64 // bytes still expected of the open file
}

func newFileReader(ctx context.Context, out *sender, report *reporter) *fileReader {
	return &fileReader{ctx: ctx, out: out, report: report}
}

// read queues the parts of a regular file, if it has any, and returns its root,
// which is valid until the next call.
func (r *fileReader) read(dirFD int, name string, flags int) (root codec.Object, executable bool, err error) {
	if r.fd, err = openAt(dirFD, name, flags); err != nil {
		return root, false, fileError{err}
	}
	defer unix.Close(r.fd) //nolint:errcheck // only read

	var before, after unix.Stat_t
	if err := unix.Fstat(r.fd, &before); err != nil {
		return root, false, fileError{err}
	}
	if before.Mode&unix.S_IFMT != unix.S_IFREG {
		return root, false, fileError{errChanged}
	}
	// A write in the same tick as the last one would leave the times as they are.
	if age := time.Since(time.Unix(before.Ctim.Unix())); age >= 0 && age < clockTick {
		time.Sleep(clockTick - age)
	}
	r.unread = before.Size
	if root, err = r.cutter.Cut(r, before.Size, r.out.add); err != nil {
		return root, false, err
	}
	if err := unix.Fstat(r.fd, &after); err != nil {
		return root, false, fileError{err}
	}
	if after.Size != before.Size || after.Mtim != before.Mtim || after.Ctim != before.Ctim {
		return root, false, fileError{errChanged}
	}
	r.report.count(1, 0)
	return root, before.Mode&unix.S_IXUSR != 0, nil
}

// Read reads the open file, and fails once its length is not the one expected.
func (r *fileReader) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	n, err := uninterrupted(func() (int, error) { return unix.Read(r.fd, p) })
	if err != nil {
		return 0, fileError{err}
	}
	r.unread -= int64(n)
	if r.unread < 0 || n == 0 && r.unread > 0 {
		return 0, fileError{errChanged}
	}
	r.report.count(0, int64(n))
	if r.unread == 0 && n < len(p) {
		return n, io.EOF // a short read at the expected end needs no second call
	}
	return n, nil
}

// readLink returns an artifact that holds a symlink's target.
func (r *fileReader) readLink(dirFD int, name string) (codec.Object, error) {
	for room := 256; ; room *= 4 {
		target := make([]byte, room)
		n, err := uninterrupted(func() (int, error) { return unix.Readlinkat(dirFD, name, target) })
		if errors.Is(err, unix.EINVAL) {
			err = errChanged // it is no longer a symlink
		}
		if err != nil {
			return codec.Object{}, fileError{vanished(err)}
		}
		if n < room {
			r.report.count(1, int64(n))
			return codec.NewArtifact(target[:n])
		}
	}
}

// openAt opens for reading, and does not wait if a pipe has taken the name.
func openAt(dirFD int, name string, flags int) (int, error) {
	flags |= unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NONBLOCK | unix.O_NOCTTY
	fd, err := uninterrupted(func() (int, error) { return unix.Openat(dirFD, name, flags, 0) })
	return fd, vanished(err)
}

// uninterrupted repeats a call that a signal cut short, as the runtime's own
// signals do on network file systems.
func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
