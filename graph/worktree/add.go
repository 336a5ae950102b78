// Package worktree turns ordinary files and directories into objects, and back.
//
// It runs in the client, never in the daemon. It reads and hashes every byte,
// trusting no file time, and sends only what the destination lacks. Whatever
// it cannot record faithfully it refuses by name.
package worktree

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
)

// Destination is where objects go. It is called from several goroutines at
// once, and must not keep the objects' bytes after a call returns.
type Destination interface {
	// Missing returns those of ids that are not stored.
	Missing(ctx context.Context, ids []codec.ID) ([]codec.ID, error)
	// PutObjects stores objects in order.
	PutObjects(ctx context.Context, objects []codec.Object, pin bool) error
}

// AddOptions adjusts Add. Progress and Note may be nil. They are called from
// any goroutine, but never at the same time.
type AddOptions struct {
	// Exclude lists what to leave out of a directory, as in a .gitignore file
	// without negation.
	Exclude []string
	// Private lists directories that are never taken in, under any name: the
	// repository's own.
	Private []string
	// KeepLinks makes AddPaths store a named symlink itself, not what it leads to.
	KeepLinks bool
	// Resend sends every object, stored or not, which heals damaged ones.
	Resend bool
	// Progress receives running totals of what has been read.
	Progress func(files, bytes int64)
	// Note receives a line for the user when something private is left out.
	Note func(text string)
}

// Add stores a file or directory, pins it and returns its ID. If path is a
// symlink it is followed, and if it is a named pipe it is read as a stream.
//
// An absent path is fault.NotFound, and whatever cannot be recorded is
// fault.Invalid. After an error nothing is pinned, and collection will take
// what was already sent.
func Add(ctx context.Context, destination Destination, path string, options AddOptions) (codec.ID, error) {
	exclude, err := parseExcludes(options.Exclude)
	if err != nil {
		return codec.ID{}, err
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return codec.ID{}, refuseAbsent(path, err)
	case info.Mode().Type() == fs.ModeNamedPipe:
		return addStream(ctx, destination, options, func(w io.Writer) error { return copyPipe(w, path) })
	case !info.IsDir() && !info.Mode().IsRegular():
		return codec.ID{}, refuse(path, unsupported(info.Mode()))
	}
	private, err := findPrivate(options.Private)
	if err != nil {
		return codec.ID{}, err
	}
	if err := private.refuseWithin(path); err != nil {
		return codec.ID{}, err
	}
	return sendFiles(ctx, destination, options, func(ctx context.Context, out *sender, report *reporter) (codec.Object, error) {
		if info.IsDir() {
			return addTree(ctx, path, exclude, private, out, report)
		}
		root, _, err := newFileReader(ctx, out, report).read(unix.AT_FDCWD, path, 0)
		return root, named(err, func() string { return path })
	})
}

func refuseAbsent(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) {
		return fault.Errorf(fault.NotFound, "cannot add %q: no such file or directory", path)
	}
	return refuse(path, err)
}

// sendFiles is send for what can be read again.
func sendFiles(ctx context.Context, destination Destination, options AddOptions, read func(context.Context, *sender, *reporter) (codec.Object, error)) (codec.ID, error) {
	report := &reporter{options: options}
	for attempt := 1; ; attempt++ {
		// Collection can take an object after Missing has seen it. Its bytes
		// are no longer held, so the files are read again, and what is missing
		// now is sent. The last attempt renews everything.
		last := attempt == 3
		id, err := send(ctx, destination, options.Resend || last, func(ctx context.Context, out *sender) (codec.Object, error) {
			report.restart()
			return read(ctx, out, report)
		})
		if last || !errors.Is(err, fault.MissingLinks) {
			return id, err
		}
	}
}

// AddStream stores what r holds, pins it and returns the ID that Add gives a
// file with the same bytes. If it fails or ctx ends, it does not wait for a read
// of r that is under way.
func AddStream(ctx context.Context, destination Destination, r io.Reader, options AddOptions) (codec.ID, error) {
	return addStream(ctx, destination, options, func(w io.Writer) error {
		_, err := io.Copy(w, r)
		return err
	})
}

// addStream sends every part without asking: a stream cannot be read again if
// collection takes a part that was already stored.
func addStream(ctx context.Context, destination Destination, options AddOptions, write func(io.Writer) error) (codec.ID, error) {
	return send(ctx, destination, true, func(ctx context.Context, out *sender) (codec.Object, error) {
		// The pipe lets ctx end a read that would wait for ever.
		r, w := io.Pipe()
		context.AfterFunc(ctx, func() { w.CloseWithError(context.Cause(ctx)) })
		go func() { w.CloseWithError(write(w)) }()

		report := &reporter{options: options}
		root, err := new(graph.Cutter).Cut(reportingReader{r, report}, 0, out.add)
		if err == nil {
			report.count(1, 0)
		}
		return root, err
	})
}

func copyPipe(w io.Writer, path string) error {
	pipe, err := os.Open(path)
	if err != nil {
		return refuse(path, err)
	}
	defer pipe.Close()
	if _, err := io.Copy(w, pipe); err != nil {
		return refuse(path, err)
	}
	return nil
}
