package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/refs"
)

func (a *app) refCommand() *cobra.Command {
	return family("ref", "Name objects", a.refSetCommand(), a.refGetCommand(), a.refListCommand(), a.refDeleteCommand(), a.refLogCommand())
}

func (a *app) refSetCommand() *cobra.Command {
	return a.refWrite(&cobra.Command{
		Use:   "set NAME ID",
		Short: "Point a ref at an object",
		Long: `Point a ref at a stored object. From then on NAME works wherever an ID does.

With --expect it exits 4 and changes nothing unless the ref has that value, so of several
racing writers one wins. Setting a ref to its present value always succeeds.
A name that could be read as an ID, such as "2027" or "cafe", is refused.`,
		Example: "cairn ref set results/latest 32c145f1\ncairn ref set --expect none release-1 results/latest",
		Args:    arguments(2, 2),
	}, func(ctx context.Context, daemon *client.Client, args []string, expect refs.Expect) (api.Ref, error) {
		ids, err := a.resolveAll(ctx, daemon, args[1:])
		if err != nil {
			return api.Ref{}, err
		}
		if len(ids) != 1 {
			return api.Ref{}, usagef("a ref names one object, but stdin has %s", count(len(ids), "ID"))
		}
		return daemon.SetRef(ctx, args[0], ids[0], expect)
	})
}

func (a *app) refDeleteCommand() *cobra.Command {
	return a.refWrite(&cobra.Command{
		Use:     "delete NAME",
		Short:   "Remove a ref, and keep its log",
		Long:    "Remove a ref. Its log stays, and so do the objects that the log names.",
		Example: "cairn ref delete results/latest",
		Args:    arguments(1, 1),
	}, func(ctx context.Context, daemon *client.Client, args []string, expect refs.Expect) (api.Ref, error) {
		return daemon.DeleteRef(ctx, args[0], expect)
	})
}

// refWrite completes a command that changes the ref in its first argument.
func (a *app) refWrite(command *cobra.Command, write func(context.Context, *client.Client, []string, refs.Expect) (api.Ref, error)) *cobra.Command {
	expected := command.Flags().String("expect", "", "go ahead only if the ref names this `ID`, or with none, if it does not exist")
	command.PreRunE = refuseEmptyFlags
	command.RunE = a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
		if err := refs.CheckName(args[0]); err != nil {
			return err
		}
		expect := refs.Expect(*expected)
		if expect != refs.Any && expect != refs.None {
			id, err := daemon.Resolve(ctx, *expected)
			if err != nil {
				return fmt.Errorf("--expect: %w", err)
			}
			expect = refs.ExpectID(id)
		}
		ref, err := write(ctx, daemon, args, expect)
		if problem, ok := errors.AsType[*api.Problem](err); ok && a.out.json && problem.Reason == api.ReasonRefMoved {
			return errors.Join(err, printJSON(a.out, problem))
		}
		if err != nil || !a.out.json {
			return err
		}
		return printJSON(a.out, ref)
	})
	return command
}

func (a *app) refGetCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "get NAME...",
		Short:   "Print the IDs that refs name",
		Example: "cairn ref get results/latest",
		Args:    arguments(1, unlimited),
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			for _, name := range args {
				ref, err := daemon.Ref(ctx, name)
				if err != nil {
					return err
				}
				if err := result(a.out, ref, "%s", ref.ID); err != nil {
					return err
				}
			}
			return nil
		}),
	}
}

func (a *app) refListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list [PREFIX]",
		Short:   "List refs",
		Long:    "List the refs whose names start with PREFIX, or all of them, in order of name. The columns are ID and name.",
		Example: "cairn ref list results/",
		Args:    arguments(0, 1),
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			return table(a.out, daemon.Refs(ctx, append(args, "")[0]), func(ref api.Ref) ([]string, error) {
				return []string{ref.ID.String(), quote(ref.Name)}, nil
			})
		}),
	}
}

func (a *app) refLogCommand() *cobra.Command {
	side := func(id *codec.ID) string {
		if id == nil {
			return refs.None
		}
		return id.String()
	}
	return &cobra.Command{
		Use:     "log NAME",
		Short:   "List every change of a ref",
		Long:    "List every change of a ref, the oldest first, also after its deletion.\nThe columns are number, time, old ID and new ID.",
		Example: "cairn ref log results/latest",
		Args:    arguments(1, 1),
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			return table(a.out, daemon.RefLog(ctx, args[0]), func(change api.RefChange) ([]string, error) {
				return []string{strconv.FormatUint(change.Number, 10), change.At.Format(time.RFC3339), side(change.Old), side(change.New)}, nil
			})
		}),
	}
}
