package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
)

func (a *app) importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE",
		Short: "Store the runs, chains and objects of an archive",
		Long: `Check all of an archive, and then store what the repository lacks and pin the archive's roots.
It can be run again, and finishes what an interrupted import began.

A running run may advance and a chain may grow. Any other disagreement exits 4, and an archive
that is broken or changed exits 2; neither stores anything. Each signer must be trusted
already: see ` + "`cairn key add`.",
		Example: "cairn import q1.tar\ngunzip < q1.tar.gz | cairn import -",
		Args:    arguments(1, 1),
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			if args[0] == stdinArg && isTerminal(os.Stdin) {
				return usagef("an archive cannot be typed: name its file, or pipe it in")
			}
			file, err := openSeekable(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			added, err := a.upload(ctx, file, daemon.Import)
			if err != nil {
				return fmt.Errorf("%s: %w", inputName(args[0]), err)
			}
			return a.printTransferred(added, "imported %s", "the repository already has all of it")
		}),
	}
}

func (a *app) upload(ctx context.Context, archive *os.File, take func(context.Context, io.ReadSeeker) (api.Transferred, error)) (api.Transferred, error) {
	info, err := archive.Stat()
	if err != nil {
		return api.Transferred{}, err
	}
	_, stop := a.out.startProgress("checking and storing "+byteSize(info.Size()), "")
	defer stop()
	return take(ctx, archive)
}

// printTransferred puts what was added into format, or says nothingNew.
func (a *app) printTransferred(added api.Transferred, format, nothingNew string) error {
	if added.Unresolved > 0 {
		a.out.notef("unresolved: other producers' objects link to %s that the repository does not have", count(added.Unresolved, "object"))
	}
	var parts []string
	for _, part := range []struct {
		n          uint64
		noun, more string
	}{
		{added.Runs, "run", ""}, {added.RunsAdvanced, "update", " of running runs"}, {added.Receipts, "receipt", ""}, {added.Closes, "close", ""},
		{added.Objects, "object", " (" + byteSize(added.ObjectBytes) + ")"}, {added.Pinned, "pin", ""}, {added.Unpinned, "unpin", ""},
		{added.RefChanges, "change", " of refs"}, {added.Keys, "trusted key", ""},
	} {
		if part.n > 0 {
			parts = append(parts, count(part.n, part.noun)+part.more)
		}
	}
	if len(parts) == 0 {
		return result(a.out, added, "%s", nothingNew)
	}
	return result(a.out, added, format, strings.Join(parts, ", "))
}
