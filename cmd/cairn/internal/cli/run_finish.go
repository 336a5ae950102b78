package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/runs/run"
)

// ending is a terminal write in the making. The API replaces counts and
// failures whole, so a flag that names one starts from the stored run's.
type ending struct {
	api.TerminalRequest
	stored *run.Run
}

func (a *app) runFinishCommand() *cobra.Command {
	var given edits[ending]
	var outputs []string
	var file string
	var unsigned bool
	command := &cobra.Command{
		Use:   "finish RUN",
		Short: "End a run, exactly once",
		Long: `End a run, store its outcome and sign its receipt, all in one commit. It prints APPLIED, the
status and the outcome's ID. The same command again prints REPLAYED and the same ID. With
another status or --at, or with no --at and other outputs, it exits 4 and the first write stands.

Without --joules the receipt says that the work was unmetered, which is not 0 J.

` + linkRule,
		Example: `cairn run finish --status completed --output ./results --count sources_read=3 extract-17
cairn run finish --status failed --failure model_timeout:model_call extract-18
cairn run finish --status completed --joules 120.5 --grade measured --boundary gpu train-4`,
		Args: arguments(1, 1),
	}
	a.onRun(command, func(ctx context.Context, daemon *client.Client, key run.Key, _ []string) (err error) {
		var end ending
		if end.TerminalRequest, err = readRequest[api.TerminalRequest](file); err != nil {
			return err
		}
		if end.Status == "" && !command.Flags().Changed("status") {
			return usagef("--status is needed: completed, failed or cancelled")
		}
		if end.stored, err = daemon.Run(ctx, key); err != nil {
			return err
		}
		if given.apply(&end); unsigned {
			end.receipt().Unsigned = true
		}
		if r := end.Receipt; r != nil && r.Unsigned && *r != (api.ReceiptRequest{Unsigned: true}) {
			return usagef("an unsigned write has no receipt for --chain, --joules and the like to describe")
		}
		if err := end.Check(); err != nil {
			return err
		}
		ids, err := a.links(ctx, daemon, daemon, outputs, file)
		if err != nil {
			return err
		}
		end.Outputs = append(end.Outputs, ids...)
		finished, err := daemon.FinishRun(ctx, key, end.TerminalRequest)
		if err != nil {
			return err
		}
		if len(finished.Differs) > 0 {
			a.out.notef("the first write stands; this one differs in %s", strings.Join(finished.Differs, ", "))
		}
		return result(a.out, finished, "%s  %s  %s", finished.Result, finished.Run.Status, finished.Run.Outcome)
	})
	flags, e := command.Flags(), &given
	addEdit(flags, e, "status", "a `WORD`: completed, failed or cancelled", wordOf(run.TerminalStatuses), func(end *ending, s run.Status) { end.Status = s })
	addEdit(flags, e, "at", "the `TIME` it ended, in RFC 3339 (default now, or on a retry the stored time)", run.ParseTime,
		func(end *ending, t run.Time) { end.FinishedAt = t })
	flags.StringArrayVar(&outputs, "output", nil, "an output, by `ID-OR-PATH`; may be repeated")
	addEdit(flags, e, "count", countUsage, parseCount, func(end *ending, set func(*run.Counts)) {
		end.Counts = cmp.Or(end.Counts, &end.stored.Counts)
		set(end.Counts)
	})
	addEdit(flags, e, "failure", failureUsage, parseFailure, func(end *ending, add func([]run.Failure) []run.Failure) {
		if end.Failures == nil {
			end.Failures = end.stored.Failures
		}
		end.Failures = add(end.Failures)
	})
	flags.BoolVar(&unsigned, "no-receipt", false, "sign no receipt")
	addReceiptEdits(flags, e)
	flags.StringVar(&file, "file", "", "a `FILE` with the terminal write as the API's JSON, which other flags then change")
	return command
}

func (e *ending) receipt() *api.ReceiptRequest {
	e.Receipt = cmp.Or(e.Receipt, new(api.ReceiptRequest))
	return e.Receipt
}

func addReceiptEdits(flags *pflag.FlagSet, e *edits[ending]) {
	addEdit(flags, e, "chain", "append the receipt to this `CHAIN` (default the context's)", anyText, func(end *ending, name string) { end.receipt().Chain = name })
	addEdit(flags, e, "joules", "the energy in `J`, as an exact decimal; needs --grade and --boundary", anyText, func(end *ending, j string) { end.receipt().Joules = j })
	addEdit(flags, e, "grade", "a `WORD` for what the figure rests on: projected, simulated, derived or measured", anyText,
		func(end *ending, grade string) { end.receipt().Grade = oer.Grade(strings.ToLower(grade)) })
	addEdit(flags, e, "boundary", "`TEXT` that says what the figure covers: gpu, node, ...", anyText, func(end *ending, text string) { end.receipt().Boundary = text })
	addEdit(flags, e, "breakdown", "`TERM=J`,... of "+termNames+" (default all compute)",
		func(text string) (*oer.Breakdown, error) { return parseBreakdown(strings.Split(text, ",")) },
		func(end *ending, terms *oer.Breakdown) { end.receipt().Breakdown = terms })
}
