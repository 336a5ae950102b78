package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
)

func (a *app) pinCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "pin ID...",
		Short:   "Keep objects, and all they reach, from collection",
		Long:    "Keep objects, and all they reach, from collection. What you put or add is already pinned.",
		Example: "cairn pin 32c145f1",
		Args:    arguments(1, unlimited),
		RunE:    a.changePins((*client.Client).Pin),
	}
}

func (a *app) unpinCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "unpin ID...",
		Short:   "Remove pins",
		Long:    "Remove pins. Nothing is deleted, and an object that another pin reaches stays covered by it.",
		Example: "cairn unpin 32c145f1",
		Args:    arguments(1, unlimited),
		RunE:    a.changePins((*client.Client).Unpin),
	}
}

func (a *app) changePins(change func(*client.Client, context.Context, []codec.ID) error) func(*cobra.Command, []string) error {
	return a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
		ids, err := a.resolveAll(ctx, daemon, args)
		if err == nil {
			err = change(daemon, ctx, ids)
		}
		if err != nil || !a.out.json {
			return err
		}
		return printJSON(a.out, api.IDs{IDs: ids})
	})
}
