package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

func (a *app) referrersCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "referrers ID[:PATH]",
		Short: "List the objects that link to an object",
		Long: "List in order of ID the objects that link directly to one. It exits 3 if there are none\n" +
			"and the object is not stored.\n" + infoColumns,
		Example: "cairn referrers 32c145f1",
		Args:    arguments(1, 1),
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			entry, err := resolveEntry(ctx, daemon, args[0])
			if err != nil {
				return err
			}
			found := false
			for info, err := range daemon.Referrers(ctx, entry.ID) {
				if err != nil {
					return err
				}
				if err := a.printInfo(info); err != nil {
					return err
				}
				found = true
			}
			if found {
				return nil
			}
			infos, err := daemon.Stat(ctx, []codec.ID{entry.ID})
			if err == nil && !infos[0].Stored {
				err = fault.Errorf(fault.NotFound, "object %s is not stored, and nothing links to it", entry.ID)
			}
			return err
		}),
	}
}
