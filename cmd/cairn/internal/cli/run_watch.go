package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/run"
)

func (a *app) runWatchCommand() *cobra.Command {
	var query api.EventQuery
	var onlyNew, everywhere bool
	command := &cobra.Command{
		Use:   "watch [RUN]",
		Short: "Follow runs as they end",
		Long: `Print each run that has ended, in commit order, and wait for more. With RUN, return once that
run has ended, whatever its status. If the daemon stops, wait for the next one and miss nothing.

The columns are the event's number, finish, status, context, run and duration.`,
		Example: "cairn run watch --new\ncairn run watch --json extract-17 | jq -r .run.status\ncairn run watch --all-contexts --after 1200 --follow=false",
		Args:    arguments(0, 1),
	}
	contextName := inContext(command)
	flags := command.Flags()
	flags.BoolVar(&everywhere, "all-contexts", false, "watch every context")
	flags.Uint64Var(&query.After, "after", 0, "resume after the event with this `NUMBER`")
	flags.BoolVar(&onlyNew, "new", false, "leave out the runs that have already ended")
	flags.BoolVar(&query.Follow, "follow", true, "wait for more; --follow=false prints what there is")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		switch {
		case onlyNew && flags.Changed("after"):
			return usagef("give --new or --after, not both")
		case len(args) == 1 && (everywhere || onlyNew || flags.Changed("after")):
			return usagef("a RUN ends only once, so it takes no --all-contexts, --new or --after")
		case everywhere && flags.Changed("context"):
			return usagef("give --context or --all-contexts, not both")
		case len(args) == 1:
			query.Context, query.Run = *contextName, args[0]
			err = run.Key{Context: query.Context, Run: query.Run}.Check()
		case !everywhere:
			query.Context, err = *contextName, run.CheckContext(*contextName)
		}
		if err != nil {
			return err
		}
		target, err := a.launchTarget()
		if err != nil {
			return err
		}
		daemon := target.Client()
		if query.Follow {
			daemon = target.Follower()
		}
		defer daemon.Close()
		if onlyNew || query.After > 0 {
			status, err := daemon.Status(command.Context())
			if err != nil {
				return err
			}
			if onlyNew {
				query.After = status.Events
			} else if query.After > status.Events {
				// As after a restore from a backup, or with another repository's number.
				a.out.notef("the last event is number %d, so --after %d skips runs that are yet to end", status.Events, query.After)
			}
		}
		return a.watch(command.Context(), daemon, query)
	}
	return command
}

func (a *app) watch(ctx context.Context, daemon *client.Client, query api.EventQuery) error {
	if query.Run != "" {
		_, err := daemon.Run(ctx, run.Key{Context: query.Context, Run: query.Run})
		if errors.Is(err, fault.NotFound) && query.Follow {
			a.out.notef("%v yet; waiting for it", err)
		} else if err != nil {
			return err
		}
	}
	for event, err := range daemon.Events(ctx, query) {
		if err != nil {
			return err
		}
		r := event.Run
		err = result(a.out, event, "%d  %s  %-9s  %s  %s  %s",
			event.Number, r.FinishedAt.UTC().Format(time.RFC3339), r.Status, quote(r.Context), quote(r.Run), durationOf(r))
		if err == nil {
			err = a.out.Flush()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
