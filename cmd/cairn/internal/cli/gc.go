package cli

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/repo/gc/tally"
)

func (a *app) gcCommand() *cobra.Command {
	var prune bool
	grace := api.DefaultGrace
	command := &cobra.Command{
		Use:   "gc",
		Short: "Report the objects that nothing keeps, or delete them",
		Long: `Report the objects that nothing keeps. With --prune, delete them and give their space back.

Kept is whatever a pin, a ref or its log, or a run reaches, and whatever was put within the
grace period, with all it reaches. It is safe beside writers, on a full disk, and to interrupt.
If damage hides what must be kept, nothing is deleted and the exit status is 1.`,
		Example: "cairn gc\ncairn gc --prune\ncairn unpin 32c145f1 && cairn gc --prune --grace 0",
		Args:    arguments(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, _ []string) error {
			if grace < 0 {
				return usagef("--grace cannot be negative")
			}
			if prune {
				defer onInterrupt(func() { a.out.notef("interrupted: some garbage may be gone; run it again to finish") })()
			}
			report, err := a.collect(ctx, daemon, api.CollectRequest{Prune: prune, GraceSeconds: new(grace.Seconds())})
			if report == nil {
				return err
			}
			if err := describe(a.out, report, func() { a.printCollection(report) }); err != nil {
				return err
			}
			if err != nil {
				return err
			}
			return a.concludeCollection(report)
		}),
	}
	command.Flags().BoolVar(&prune, "prune", false, "delete what nothing keeps, and give the space back")
	command.Flags().Var((*duration)(&grace), "grace", "keep whatever was put within this `DURATION`, such as 7d, 1h or 0")
	return command
}

// collect shows a line of progress for each phase.
func (a *app) collect(ctx context.Context, daemon *client.Client, query api.CollectRequest) (*tally.Report, error) {
	var phase tally.Phase
	line, stop := a.out.startProgress("waiting", "")
	defer func() { stop() }()
	return daemon.Collect(ctx, query, func(now tally.Progress) {
		if now.Phase != phase {
			stop()
			noun := "object"
			if phase = now.Phase; phase == tally.Compacting {
				noun = ""
			}
			line, stop = a.out.startProgress(string(phase), noun)
		}
		line.set(int64(now.Objects), int64(now.Bytes))
	})
}

func (a *app) printCollection(report *tally.Report) {
	if report.OK {
		a.printAmounts(report)
		return
	}
	for _, damage := range report.Damage {
		fmt.Fprintf(a.out, "%s %s\n    %s\n", damage.Code, damage.ID, quote(damage.Detail))
	}
	fmt.Fprintf(a.out, "failed: %s in what must be kept\n", count(report.Damaged, "fault"))
}

func (a *app) printAmounts(report *tally.Report) {
	rows := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	row := func(name string, amount tally.Amount) {
		fmt.Fprintf(rows, "%s\t%s\t%s\n", name, count(amount.Objects, "object"), byteSize(amount.Bytes))
	}
	row("kept by pins", report.Kept.Pins)
	row("kept by refs", report.Kept.Refs)
	row("kept by runs", report.Kept.Runs)
	row("kept only by the grace period", report.Kept.Grace)
	if report.Kept.Spared.Objects > 0 {
		row("kept by writes meanwhile", report.Kept.Spared)
	}
	if report.Prune {
		row("deleted", report.Garbage.Amount)
	} else {
		row("would delete", report.Garbage.Amount)
	}
	for _, garbage := range report.Garbage.Types {
		row("    "+quote(garbage.Type), garbage.Amount)
	}
	_ = rows.Flush() // out keeps a failure
	if len(report.Garbage.Top) > 0 {
		fmt.Fprintln(a.out, "among them, with nothing above:")
	}
	for _, object := range report.Garbage.Top {
		fmt.Fprintf(a.out, "    %s  %s\n", object.ID, quote(object.Type))
	}
	if report.Unresolved > 0 {
		fmt.Fprintf(a.out, "unresolved: %s in objects of other producers\n", count(report.Unresolved, "link"))
	}
	if report.Prune {
		fmt.Fprintf(a.out, "on disk: %s before, %s after\n", byteSize(report.DiskBefore), byteSize(report.DiskAfter))
	} else {
		fmt.Fprintf(a.out, "on disk: %s\n", byteSize(report.DiskBefore))
	}
}

// concludeCollection says what to do next, and gives the exit status.
func (a *app) concludeCollection(report *tally.Report) error {
	if report.Withheld != "" {
		a.out.notef("%s", report.Withheld)
	}
	switch gone := report.Garbage.Objects; {
	case !report.OK && gone == 0:
		a.out.notef("damage hides what must be kept, so nothing was deleted; run `cairn fsck`")
		return exitStatus(exitFault)
	case !report.OK:
		a.out.notef("damage hides what must be kept, so deleting stopped after %s; run `cairn fsck`", count(gone, "object"))
		return exitStatus(exitFault)
	case !report.Prune && gone > 0 && !a.out.json:
		a.out.notef("nothing was deleted; add --prune to do that")
	}
	return nil
}
