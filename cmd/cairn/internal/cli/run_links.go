package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph/worktree"
)

const linkRule = "An input or output is an ID, or a path, which is stored as `cairn add` would.\n" + pathOrIDRule

// links returns the IDs of a run's inputs or outputs, by linkRule. It adds no path
// to destination until every name is known to be good.
// The files already read may have claimed stdin.
func (a *app) links(ctx context.Context, daemon *client.Client, destination worktree.Destination, names []string, alreadyRead ...string) ([]codec.ID, error) {
	var ids []codec.ID
	var paths []string
	stdinTaken := slices.Contains(alreadyRead, stdinArg)
	for _, name := range names {
		id, isPath, err := classify(ctx, daemon, name)
		switch {
		case errors.Is(err, fault.NotFound):
			return nil, fault.Errorf(fault.Invalid, "%w", err) // as for any missing link
		case err != nil:
			return nil, err
		case name == stdinArg && stdinTaken:
			return nil, usagef("standard input (-) can be read only once")
		case isPath:
			paths, stdinTaken = append(paths, name), stdinTaken || name == stdinArg
		default:
			ids = append(ids, id)
		}
	}
	if len(paths) == 0 {
		return ids, nil
	}
	options, err := a.addOptions(ctx, daemon)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		id, err := a.add(ctx, destination, path, options)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}
