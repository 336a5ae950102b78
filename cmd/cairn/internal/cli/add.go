package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/refs"
	"github.com/cairn/cairn/graph/worktree"
)

func (a *app) addCommand() *cobra.Command {
	var exclude []string
	var resend bool
	var ref refFlag
	command := &cobra.Command{
		Use:   "add PATH...",
		Short: "Store files and directories and print their IDs",
		Long: `Store and pin files of any size, directories and standard input ("-"), and print one ID
for each argument. Only what the repository lacks is sent.

Executable bits, empty directories and symlinks are kept; no symlink below PATH is followed.
The repository itself is left out. A socket, device, unreadable file, name that is not
UTF-8, or file that changes while it is read is refused by name.`,
		Example: "cairn add --exclude .git --exclude '*.tmp' ./results\npg_dump mydb | cairn add -",
		Args:    inputArguments,
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			if ref != "" && len(args) > 1 {
				return usagef("--ref names one object, so it takes one PATH")
			}
			options, err := a.addOptions(ctx, daemon)
			if err != nil {
				return err
			}
			options.Exclude, options.Resend = exclude, resend
			small := &smallFiles{Destination: daemon, stored: func(ids []codec.ID) error {
				for _, id := range ids {
					if err := ref.point(ctx, daemon, id, refs.Any); err != nil {
						return err
					}
					if err := result(a.out, api.Stored{ID: id}, "%s", id); err != nil {
						return err
					}
				}
				return a.out.Flush()
			}}
			return small.addEach(ctx, args, func(to worktree.Destination, arg string) (codec.ID, error) { return a.add(ctx, to, arg, options) })
		}),
	}
	ref.addFlag(command, "what is added")
	flags := command.Flags()
	flags.StringArrayVar(&exclude, "exclude", nil, "leave out what matches `GLOB`, as a line of .gitignore would; may be repeated")
	flags.BoolVar(&resend, "resend", false, "send what is already stored too, which heals damaged objects")
	return command
}

// addOptions leave the repository out of what is added, with a note.
func (a *app) addOptions(ctx context.Context, daemon *client.Client) (worktree.AddOptions, error) {
	status, err := daemon.Status(ctx)
	return worktree.AddOptions{Private: []string{status.Dir}, Note: func(text string) { a.out.notef("%s", text) }}, err
}

func (a *app) add(ctx context.Context, to worktree.Destination, arg string, options worktree.AddOptions) (codec.ID, error) {
	progress, stop := a.startProgressReading([]string{arg}, "adding", "file")
	defer stop()
	options.Progress = progress.set
	if arg == stdinArg {
		return worktree.AddStream(ctx, to, os.Stdin, options)
	}
	return worktree.Add(ctx, to, arg, options)
}
