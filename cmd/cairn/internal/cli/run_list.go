package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/runs/run"
)

const runColumns = "The columns are run, status, start, duration, and its counts, tokens, failures and lineage."

func (a *app) runListCommand() *cobra.Command {
	var given edits[api.RunQuery]
	command := &cobra.Command{
		Use:     "list",
		Short:   "List the runs of a context",
		Long:    "List the runs of a context, the latest start first.\n" + runColumns,
		Example: "cairn run list --limit 20\ncairn run list --status failed --since 24h\ncairn run list --root extract-17",
		Args:    arguments(0, 0),
	}
	contextName, limit := inContext(command), addLimit(command)
	command.RunE = a.withDaemon(func(ctx context.Context, daemon *client.Client, _ []string) error {
		if err := run.CheckContext(*contextName); err != nil {
			return err
		}
		query := api.RunQuery{PageSize: min(*limit, api.DefaultLimit)}
		given.apply(&query)
		return a.listRuns(daemon.Runs(ctx, *contextName, query), *limit)
	})
	flags, e := command.Flags(), &given
	addEdit(flags, e, "status", "only runs with this status `WORD`: running, completed, failed or cancelled", wordOf(run.Statuses),
		func(q *api.RunQuery, s run.Status) { q.Status = s })
	addEdit(flags, e, "since", "only runs started at this `TIME` or later: RFC 3339, a UTC date, or an age such as 24h", parseBound,
		func(q *api.RunQuery, t run.Time) { q.Since = t })
	addEdit(flags, e, "until", "only runs started before this `TIME`", parseBound, func(q *api.RunQuery, t run.Time) { q.Until = t })
	addEdit(flags, e, "parent", "only the children of this `RUN`", anyText, func(q *api.RunQuery, name string) { q.Parent = name })
	addEdit(flags, e, "root", "only this first `RUN` of a line, and its descendants", anyText, func(q *api.RunQuery, name string) { q.Root = name })
	return command
}

func (a *app) runAncestorsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "ancestors RUN",
		Short:   "List a run's parent, that run's parent, and so on",
		Long:    "List a run's ancestors, nearest first, as far as they are stored.\n" + runColumns,
		Example: "cairn run ancestors extract-17/pass-2",
		Args:    arguments(1, 1),
	}
	limit := addLimit(command)
	a.onRun(command, func(ctx context.Context, daemon *client.Client, key run.Key, _ []string) error {
		// A mistyped name must not look like a run with no parent.
		if _, err := daemon.Run(ctx, key); err != nil {
			return err
		}
		return a.listRuns(daemon.Ancestors(ctx, key), *limit)
	})
	return command
}

func (a *app) runContextsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "contexts",
		Short:   "List the contexts that have runs",
		Example: "cairn run contexts",
		Args:    arguments(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, _ []string) error {
			return table(a.out, daemon.Contexts(ctx), func(c api.Context) ([]string, error) { return []string{quote(c.Name)}, nil })
		}),
	}
}

// addLimit gives a command --limit, whose value is 0 if it is left out.
func addLimit(command *cobra.Command) *int {
	limit := new(int)
	command.Flags().Var(&parsedFlag{set: func(text string) error {
		n, err := wholeNumber(text)
		if *limit = int(n); err != nil || n < 1 {
			return errors.New("want a whole number above 0")
		}
		return nil
	}}, "limit", "list at most `N` runs (default all)")
	return limit
}

// parseBound reads a time, the start of a day in UTC, or how long ago.
func parseBound(text string) (run.Time, error) {
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return run.At(time.Now().Add(-age)), nil
	}
	if _, err := time.Parse(time.DateOnly, text); err == nil {
		text += "T00:00:00Z"
	}
	bound, err := run.ParseTime(text)
	if err != nil {
		err = fmt.Errorf("%w; or a date, or an age in h, m or s, such as 168h for a week", err)
	}
	return bound, err
}

func (a *app) listRuns(runs iter.Seq2[*run.Run, error], limit int) error {
	first := func(yield func(*run.Run, error) bool) {
		listed := 0
		for r, err := range runs {
			if listed++; !yield(r, err) || listed == limit {
				return
			}
		}
	}
	return table(a.out, first, func(r *run.Run) ([]string, error) {
		cells := []string{quote(r.Run), string(r.Status), r.StartedAt.UTC().Format(time.RFC3339), durationOf(r)}
		if summary := summaryOf(r); summary != "" {
			return append(cells, summary), nil
		}
		return append(cells, "-"), nil
	})
}
