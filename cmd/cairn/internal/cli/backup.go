package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/cmd/cairn/internal/launch"
	"github.com/cairn/cairn/repo"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup DIR",
		Short: "Copy the repository to a directory, or bring that copy up to date",
		Long: `Copy the repository as it is at one moment, while writers go on. DIR opens as the same
repository, with its objects, runs, events, chains, refs, pins and trusted keys. Run again, it
sends only what is new. A DIR that is another repository, or that has been written to since, is
refused with status 4 and left as it is.

Private keys are not in a backup. To sign after a restore, copy the keys directory into it, or
run ` + "`cairn key generate`.",
		Example: "cairn backup /mnt/backups/cairn",
		Args:    arguments(1, 1),
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			if args[0] == "" || args[0] == stdinArg {
				return usagef("a backup is a directory: name one, or write a tar with `cairn export`")
			}
			dir, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			source, err := daemon.Status(ctx)
			if err != nil {
				return err
			}
			if _, err := repo.CreateBackup(dir, source.Repository); err != nil {
				return err
			}
			added, err := a.backUp(ctx, daemon, launch.Target{Dir: dir, Note: a.out.notef})
			if err != nil {
				return fmt.Errorf("%s: %w", quote(dir), err)
			}
			a.out.notef("private keys are not in the backup: to sign after a restore, keep a copy of %s, or run `cairn key generate` then", quote(filepath.Join(source.Dir, "keys")))
			return a.printTransferred(added, "backed up %s to "+strings.ReplaceAll(quote(dir), "%", "%%"), quote(dir)+" is up to date")
		}),
	}
}

// backUp leaves no daemon on the target that it did not find there, so that the
// directory can be moved or unmounted.
func (a *app) backUp(ctx context.Context, source *client.Client, to launch.Target) (added api.Transferred, err error) {
	served, err := repo.Locked(to.Dir)
	if err != nil {
		return added, err
	}
	if !served {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stop := func() error {
			cancel() // or a retry would start the daemon again
			_, err := to.Stop(context.WithoutCancel(ctx))
			return err
		}
		defer onInterrupt(func() { _ = stop() })()
		added, err = a.relay(ctx, source, to, true)
		return added, errors.Join(err, stop())
	}
	return a.relay(ctx, source, to, true)
}
