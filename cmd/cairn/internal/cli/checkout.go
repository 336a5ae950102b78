package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/worktree"
)

type checkoutFlags struct {
	overwrite, keepIdentical bool
	maxFiles                 int64
	maxBytes                 string
}

func (a *app) checkoutCommand() *cobra.Command {
	var chosen checkoutFlags
	command := &cobra.Command{
		Use:   "checkout ID[:PATH] DIR",
		Short: "Restore a directory or a file",
		Long: `Restore a directory into DIR: content, executable bits, symlinks and empty directories.
For a single file, give the path that it is to have.

Nothing is written outside DIR or through a symlink, and other files in DIR are left alone.
If a file is in the way (exit 4) or a limit would be passed (exit 5), nothing is written.`,
		Example: "cairn checkout 5f1c09ab ./results\ncairn checkout --overwrite main:bin/tool ./tool",
		Args:    arguments(2, 2),
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			options, err := checkoutOptions(ctx, daemon)
			if err == nil {
				err = chosen.apply(&options)
			}
			if err != nil {
				return err
			}
			entry, err := resolveTree(ctx, daemon, args[0])
			if err != nil {
				return err
			}
			report, err := a.checkout(ctx, daemon, entry, args[1], options)
			if err != nil {
				return explainCheckout(err, report, options)
			}
			kept := ""
			if report.Kept > 0 {
				kept = "; kept " + count(report.Kept, "identical file")
			}
			return result(a.out, report, "wrote %s, %s%s", count(report.Files, "file"), byteSize(report.Bytes), kept)
		}),
	}
	flags := command.Flags()
	flags.BoolVar(&chosen.overwrite, "overwrite", false, "replace files and symlinks that are in the way")
	flags.BoolVar(&chosen.keepIdentical, "keep-identical", false, "accept files that are already right, and refuse only those that differ")
	flags.Int64Var(&chosen.maxFiles, "max-files", worktree.DefaultMaxFiles, "make at most `N` files, symlinks and directories")
	flags.StringVar(&chosen.maxBytes, "max-bytes", byteSize(int64(worktree.DefaultMaxBytes)), "write at most `SIZE` of content")
	return command
}

func (f checkoutFlags) apply(options *worktree.CheckoutOptions) error {
	maxBytes, err := humanize.ParseBytes(f.maxBytes)
	switch {
	case err != nil || maxBytes < 1 || maxBytes > math.MaxInt64:
		return usagef("--max-bytes is %q: want a size above 0, such as 500MiB or 4TiB", f.maxBytes)
	case f.maxFiles < 1:
		return usagef("--max-files must be at least 1")
	case f.overwrite && f.keepIdentical:
		return usagef("--overwrite and --keep-identical disagree about files that differ: pass one")
	case f.overwrite:
		options.Existing = worktree.Overwrite
	case f.keepIdentical:
		options.Existing = worktree.KeepIdentical
	}
	options.MaxFiles, options.MaxBytes = f.maxFiles, int64(maxBytes)
	return nil
}

// checkoutOptions keep a checkout out of the repository, and let it take sizes
// from the catalogue.
func checkoutOptions(ctx context.Context, daemon *client.Client) (worktree.CheckoutOptions, error) {
	stat := func(ctx context.Context, ids []codec.ID, visit func(codec.ID, string, int)) error {
		infos, err := daemon.Stat(ctx, ids)
		for _, info := range infos {
			if info.Stored {
				visit(info.ID, info.Type, info.Size)
			}
		}
		return err
	}
	status, err := daemon.Status(ctx)
	return worktree.CheckoutOptions{Private: []string{status.Dir}, Stat: stat}, err
}

func (a *app) checkout(ctx context.Context, daemon *client.Client, entry codec.Entry, path string, options worktree.CheckoutOptions) (worktree.CheckoutReport, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() && entry.Kind != codec.KindDir && entry.Name != "" {
		path += string(filepath.Separator) + entry.Name // as cp does
	}
	// An interrupted checkout first removes the files that it has not finished.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan struct{})
	defer onInterrupt(func() { cancel(); <-ended })()
	defer close(ended)

	progress, stop := a.out.startProgress("checking out", "file")
	defer stop()
	options.Progress = progress.set
	return worktree.CheckoutEntry(ctx, daemon, entry, path, options)
}

func explainCheckout(err error, report worktree.CheckoutReport, options worktree.CheckoutOptions) error {
	switch {
	case errors.Is(err, worktree.ErrOverLimit):
		return fmt.Errorf("%w; --max-files and --max-bytes set the limits", err)
	case errors.Is(err, worktree.ErrInTheWay) && options.Existing == worktree.Refuse:
		return fmt.Errorf("%w; nothing was written: pass --overwrite to replace files, or --keep-identical to accept those that are right", err)
	case errors.Is(err, worktree.ErrInTheWay):
		return fmt.Errorf("%w; nothing was written: use --overwrite to replace it", err)
	case report.Files > 0 && options.Existing != worktree.Overwrite:
		return fmt.Errorf("%w\nThe checkout stopped after %s. Once this is mended, --keep-identical will finish it", err, count(report.Files, "whole file"))
	}
	return err
}
