package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
)

const infoColumns = "The columns are ID, type, version, size of the envelope, pin, and time of the last put."

func (a *app) statCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "stat ID...",
		Short:   "Describe objects",
		Long:    "Describe objects, and exit 3 if any is not stored.\n" + infoColumns,
		Example: "cairn stat 32c145f1",
		Args:    arguments(1, unlimited),
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			var absent error
			err := a.forEachBatch(ctx, daemon, args, func(ids []codec.ID) error {
				infos, err := daemon.Stat(ctx, ids)
				for _, info := range infos {
					if !info.Stored {
						a.out.notef("object %s is not stored", info.ID)
						absent = exitStatus(exitNotFound)
					} else if err := a.printInfo(info); err != nil {
						return err
					}
				}
				return err
			})
			if err != nil {
				return err
			}
			return absent
		}),
	}
}

func (a *app) listCommand() *cobra.Command {
	var query api.ListQuery
	command := &cobra.Command{
		Use:     "list",
		Short:   "List stored objects",
		Long:    "List stored objects in order of ID.\n" + infoColumns,
		Example: "cairn list --type cairn.state --pinned",
		Args:    arguments(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, _ []string) error {
			for info, err := range daemon.List(ctx, query) {
				if err != nil {
					return err
				}
				if err := a.printInfo(info); err != nil {
					return err
				}
			}
			return nil
		}),
	}
	command.Flags().StringVar(&query.Type, "type", "", "only objects of this `TYPE`")
	command.Flags().BoolVar(&query.Pinned, "pinned", false, "only pinned objects")
	return command
}

func (a *app) printInfo(info api.ObjectInfo) error {
	pin, damaged := "unpinned", ""
	if info.Pinned {
		pin = "pinned"
	}
	if info.Damaged {
		damaged = "  damaged"
	}
	return result(a.out, info, "%s  %-15s  v%d  %9d  %-8s  %s%s",
		info.ID, quote(info.Type), info.Version, info.Size, pin, info.PutAt.UTC().Format(time.RFC3339), damaged)
}
