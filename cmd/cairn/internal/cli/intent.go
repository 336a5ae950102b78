package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/refs"
)

func (a *app) intentCommand() *cobra.Command {
	var by byline
	var parents []string
	var ref refFlag
	command := &cobra.Command{
		Use:     "intent GOAL",
		Short:   "Record what a piece of work is for",
		Long:    "Store and pin an intent, which operations can share, and print its ID.",
		Example: "cairn intent --ref goals/cleanup 'Remove duplicate sources'",
		Args:    arguments(1, 1),
		PreRunE: refuseEmptyFlags,
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			ids, err := a.resolveAll(ctx, daemon, parents)
			if err != nil {
				return err
			}
			intent, err := newIntent(args[0], by, ids)
			if err != nil {
				return err
			}
			return a.record(ctx, daemon, ref, refs.Any, intent)
		}),
	}
	by.addFlags(command, "author")
	command.Flags().StringArrayVar(&parents, "parent", nil, "the `ID` of a larger or earlier intent; may be repeated")
	ref.addFlag(command, "the intent")
	return command
}

func newIntent(goal string, by byline, parents []codec.ID) (codec.Object, error) {
	if strings.TrimSpace(goal) == "" {
		return codec.Object{}, usagef("the goal is blank")
	}
	return codec.Intent{Goal: goal, Author: by.name(), CreatedAt: by.time(), Parents: parents}.Encode()
}
