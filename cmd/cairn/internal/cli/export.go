package cli

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
)

func (a *app) exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export [ID...]",
		Short: "Write runs, their objects and their receipts as one tar",
		Long: `Write an archive that can be audited with no repository, or imported into another. It has
the selected runs, all that they reach, and their chains out to the ledger closes on either side.

Filters intersect. IDs add objects, and with no filter are all that is exported. With neither, it
has every run and chain, and all that they, refs and pins reach. It never has a private key.`,
		Example: "cairn export -o all.tar\ncairn export --context billing --since 2026-01-01 -o q1.tar\ncairn export 5f1c09ab | gzip > tree.tar.gz",
		Args:    arguments(0, unlimited),
	}
	selection := addSelection(command)
	path := command.Flags().StringP("output", "o", stdinArg, "write to `FILE`, which appears only when it is complete")
	command.RunE = a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) (err error) {
		toStdout := *path == stdinArg || *path == "/dev/stdout"
		switch {
		case toStdout && a.out.terminal:
			return usagef("an archive is not for a terminal: name a file with -o, or redirect the output")
		case toStdout && a.out.json:
			return usagef("--json needs -o FILE, or the archive and the result would share standard output")
		}
		if selection.IDs, err = a.resolveAll(ctx, daemon, args); err != nil {
			return err
		}
		if len(args) > 0 && len(selection.IDs) == 0 {
			return usagef("standard input has no IDs; to export everything, give no argument")
		}
		var exported api.Exported
		export := func(w io.Writer) (err error) {
			progress, stop := a.out.startProgress("exporting", "object")
			defer stop()
			exported, err = daemon.Export(ctx, *selection, w, progress.set)
			return err
		}
		if toStdout {
			err = writeBuffered(os.Stdout, export)
		} else {
			err = writeFile(*path, export)
		}
		if err != nil {
			return err
		}
		if a.noteExport(exported); toStdout {
			return nil
		}
		return result(a.out, exported, "exported %s, %s and %s to %s (%s)",
			count(exported.Runs, "run"), count(exported.Chains, "chain"), count(exported.Objects, "object"), quote(*path), byteSize(exported.Size))
	})
	return command
}

// noteExport says what the sender of an archive should know first.
func (a *app) noteExport(exported api.Exported) {
	for _, chain := range exported.Ranges {
		if chain.OtherReceipts > 0 {
			a.out.notef("the archive discloses %s of other runs or work in %s, since it needs receipts %d to %d unbroken; their runs and objects are not in it",
				count(chain.OtherReceipts, "receipt"), quote(chain.Name), chain.Start+1, chain.End)
		}
	}
	if exported.Unresolved > 0 {
		a.out.notef("the archive lacks %s that other producers' objects link to, and that the repository does not have", count(exported.Unresolved, "object"))
	}
	if exported.Objects+exported.Runs+exported.Chains == 0 {
		a.out.notef("the archive is empty: the repository has no runs, chains, refs or pins")
	}
}
