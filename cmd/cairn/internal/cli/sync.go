package cli

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/cmd/cairn/internal/launch"
)

func (a *app) syncCommand() *cobra.Command {
	var to, from string
	command := &cobra.Command{
		Use:   "sync --to|--from REPO-OR-SOCKET",
		Short: "Copy what another repository lacks, or what this one does",
		Long: `Copy the runs, chains and objects that the receiving repository lacks, by the rules of
` + "`cairn import`" + `. Writers may go on in both. What the sender's refs and pins name is pinned; the
refs themselves and the trusted keys stay where they are.`,
		Example: "cairn sync --to /srv/central\ncairn sync --from ./forwarded.sock",
		Args:    arguments(0, 0),
		PreRunE: refuseEmptyFlags,
		RunE: func(command *cobra.Command, _ []string) error {
			if (to == "") == (from == "") {
				return usagef("give either --to or --from")
			}
			sender, err := a.launchTarget()
			if err != nil {
				return err
			}
			receiver, err := a.otherTarget(to + from)
			if err != nil {
				return err
			}
			format := "sent %s"
			if from != "" {
				sender, receiver, format = receiver, sender, "received %s"
			}
			source := sender.Client()
			defer source.Close()
			added, err := a.relay(command.Context(), source, receiver, false)
			if err != nil {
				return err
			}
			return a.printTransferred(added, format, "already up to date")
		},
	}
	command.Flags().StringVar(&to, "to", "", "send to this `REPO-OR-SOCKET`")
	command.Flags().StringVar(&from, "from", "", "receive from this `REPO-OR-SOCKET`")
	return command
}

// otherTarget names a second daemon, by its socket or its repository.
func (a *app) otherTarget(path string) (launch.Target, error) {
	if info, err := os.Stat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		return launch.Target{Socket: path, Note: a.out.notef}, nil
	}
	dir, err := filepath.Abs(path)
	return launch.Target{Dir: dir, Note: a.out.notef}, err
}

// relay imports into a target what source has and it lacks.
func (a *app) relay(ctx context.Context, source *client.Client, to launch.Target, backup bool) (added api.Transferred, _ error) {
	target := to.Client()
	defer target.Close()
	progress, stop := a.out.startProgress("sending", "object")
	archive, err := exportMissing(ctx, source, target, to.Dir, backup, progress)
	if stop(); err != nil {
		return added, err
	}
	defer archive.Close()
	if backup {
		return a.upload(ctx, archive, target.ImportBackup)
	}
	return a.upload(ctx, archive, target.Import)
}

// exportMissing spools in the target's directory, if that is known: the temporary
// one may be too small, or in memory.
func exportMissing(ctx context.Context, source, target *client.Client, dir string, backup bool, p *progress) (*os.File, error) {
	inventory, err := spoolIn("", func(w io.Writer) error { return target.Inventory(ctx, backup, w) })
	if err != nil {
		return nil, err
	}
	defer inventory.Close()
	return spoolIn(dir, func(w io.Writer) error { return source.ExportMissing(ctx, inventory, w, p.set) })
}
