package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/runs/run"
)

func (a *app) runInvocationCommand() *cobra.Command {
	var given edits[run.Invocation]
	var file string
	command := &cobra.Command{
		Use:   "invocation RUN INDEX [ATTEMPT]",
		Short: "Record one try of one call to a model",
		Long: `Record a call, counted from 0, and its try, counted from 1 (the default).

While a record is IN_FLIGHT, each write replaces the whole of it. Once it has another outcome
it cannot change: the same write succeeds, and any other exits 4.`,
		Example: `cairn run invocation --outcome succeeded --input-tokens 1200 --output-tokens 300 extract-17 0
cairn run invocation --service gateway extract-17 1 2`,
		Args: arguments(2, 3),
	}
	a.onRun(command, func(ctx context.Context, daemon *client.Client, key run.Key, args []string) error {
		id, err := parseInvocationID(args)
		if err != nil {
			return err
		}
		record, err := readRequest[run.Invocation](file)
		if err != nil {
			return err
		}
		if record.ID != (run.InvocationID{}) && record.ID != id {
			return usagef("id: %s holds invocation %s, not %s", inputName(file), record.ID, id)
		}
		record.ID = id
		given.apply(&record)
		if err := record.Check(); err != nil {
			return err
		}
		recorded, err := daemon.RecordInvocation(ctx, key, record)
		if err != nil {
			return err
		}
		return result(a.out, recorded, "recorded invocation %s of %s", id, quote(key.Run))
	})
	flags, e := command.Flags(), &given
	addEdit(flags, e, "outcome", "a `WORD`: in_flight (the default), succeeded, failed or cancelled", wordOf(run.InvocationOutcomes),
		func(v *run.Invocation, outcome run.InvocationOutcome) { v.Outcome = outcome })
	addEdit(flags, e, "started-at", "the `TIME` of the request, in RFC 3339", run.ParseTime, func(v *run.Invocation, t run.Time) { v.StartedAt = t })
	addEdit(flags, e, "finished-at", "the `TIME` of the answer", run.ParseTime, func(v *run.Invocation, t run.Time) { v.FinishedAt = t })
	addEdit(flags, e, "service", "the `NAME` of the service that was called", anyText, func(v *run.Invocation, name string) { v.ConfiguredService = name })
	addEdit(flags, e, "model", "the `NAME` of the model that answered", anyText, func(v *run.Invocation, name string) { v.ProviderResponse.ResponseModel = name })
	for _, member := range tokenMembers {
		addEdit(flags, e, member.flag, "the provider reported `N` "+member.name+" tokens", wholeNumber, func(v *run.Invocation, n int64) { *member.in(&v.Usage) = &n })
	}
	flags.StringVar(&file, "file", "", "a `FILE` with the record as the API's JSON, which other flags then change")
	return command
}

func parseInvocationID(args []string) (id run.InvocationID, err error) {
	id.Attempt = 1
	if id.Index, err = wholeNumber(args[0]); err == nil && len(args) > 1 {
		id.Attempt, err = wholeNumber(args[1])
	}
	if err != nil {
		return id, usagef("INDEX and ATTEMPT must be whole numbers")
	}
	return id, nil
}

var tokenMembers = []struct {
	name, flag string
	in         func(*run.Usage) **int64
}{
	{"input", "input-tokens", func(u *run.Usage) **int64 { return &u.InputTokens }},
	{"cached input", "cached-input-tokens", func(u *run.Usage) **int64 { return &u.CachedInputTokens }},
	{"output", "output-tokens", func(u *run.Usage) **int64 { return &u.OutputTokens }},
	{"reasoning", "reasoning-tokens", func(u *run.Usage) **int64 { return &u.ReasoningTokens }},
	{"total", "total-tokens", func(u *run.Usage) **int64 { return &u.TotalTokens }},
}
