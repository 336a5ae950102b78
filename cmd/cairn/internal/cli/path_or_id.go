package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph/refs"
	"github.com/cairn/cairn/graph/worktree"
)

const pathOrIDRule = `A whole ID is always an ID, and "-" is the content of standard input. Any other name is a path
if it exists, and else a ref or the start of an ID, with :PATH if need be. A name that is both a
path and a ref is refused: write ./NAME for the path, or NAME: for the ref.`

// classify applies pathOrIDRule. Unless name is a path, it returns the ID.
//
// A path wins over the start of an ID, or else a directory named 2027 would stop
// working on the day that some object's ID began so.
func classify(ctx context.Context, daemon *client.Client, name string) (id codec.ID, isPath bool, err error) {
	if id, err := codec.ParseID(strings.ToLower(name)); err == nil {
		return id, false, nil
	}
	_, noPath := os.Lstat(name)
	switch {
	case name == stdinArg:
	case errors.Is(noPath, fs.ErrPermission):
		return id, false, cannotOpen(name, noPath)
	case noPath != nil:
		entry, err := resolveEntry(ctx, daemon, name)
		if errors.Is(err, fault.NotFound) || errors.Is(err, fault.Invalid) {
			err = fault.Errorf(fault.CodeOf(err), "%q is no file or directory, and %w", name, err)
		}
		return entry.ID, false, err
	case refs.CheckName(name) == nil:
		if _, err := daemon.Ref(ctx, name); err == nil {
			return id, false, usagef("%q is both a path and a ref: write %q for the path, or %q for the ref", name, "./"+name, name+":")
		} else if !errors.Is(err, fault.NotFound) {
			return id, false, err
		}
	}
	return id, true, nil
}

// pathOrID returns the ID that name stands for. A path is added to destination.
func (a *app) pathOrID(ctx context.Context, daemon *client.Client, destination worktree.Destination, name string, exclude []string) (codec.ID, error) {
	id, isPath, err := classify(ctx, daemon, name)
	if err != nil || !isPath {
		return id, err
	}
	options, err := a.addOptions(ctx, daemon)
	if err != nil {
		return codec.ID{}, err
	}
	options.Exclude = exclude
	return a.add(ctx, destination, name, options)
}
