package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

const linkRule = `An input or output is an ID or a path. A whole ID is always an ID. Any other name is a path if
it exists, and is stored as ` + "`cairn add`" + ` would; otherwise it is a ref or the start of an ID. "-" is
the content of standard input.`

// links returns the IDs of a run's inputs or outputs, by linkRule. It stores no
// path until every name is known to be good. The files already read may have claimed stdin.
func (a *app) links(ctx context.Context, daemon *client.Client, names []string, alreadyRead ...string) ([]codec.ID, error) {
	var ids []codec.ID
	var paths []string
	stdinTaken := slices.Contains(alreadyRead, stdinArg)
	for _, name := range names {
		_, notWhole := codec.ParseID(strings.ToLower(name))
		_, noPath := os.Lstat(name)
		switch {
		case name == stdinArg && stdinTaken:
			return nil, usagef("standard input (-) can be read only once")
		case name == stdinArg, notWhole != nil && noPath == nil:
			paths, stdinTaken = append(paths, name), stdinTaken || name == stdinArg
			continue
		case notWhole != nil && errors.Is(noPath, fs.ErrPermission):
			return nil, cannotOpen(name, noPath)
		}
		id, err := daemon.Resolve(ctx, name)
		if errors.Is(err, fault.Invalid) || errors.Is(err, fault.NotFound) {
			err = fault.Errorf(fault.Invalid, "%q is no file or directory, and %w", name, err)
		}
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	if len(paths) == 0 {
		return ids, nil
	}
	options, err := a.addOptions(ctx, daemon)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		id, err := a.add(ctx, daemon, path, options)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}
