package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/graph/history"
)

func (a *app) logCommand() *cobra.Command {
	var limit, effects uint
	var oneline bool
	command := &cobra.Command{
		Use:   "log ID...",
		Short: "Show the history of an operation or an intent",
		Long: `List operations and their ancestors, each once and before its parents, with goal, effects
and evidence. The author and date are the intent's. Given an intent, list that and its ancestors.`,
		Example: "cairn log main\ncairn log --oneline -n 10 main",
		Args:    arguments(1, unlimited),
	}
	command.RunE = a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
		heads, err := a.resolveAll(ctx, daemon, args)
		if err != nil || limit == 0 && command.Flags().Changed("limit") {
			return err
		}
		var shown uint
		brief := oneline && !a.out.json
		reader := daemon.History(!brief)
		for entry, err := range reader.Log(ctx, heads...) {
			switch {
			case err != nil:
			case brief:
				_, err = fmt.Fprintf(a.out, "%s  %s  %s\n", abbreviate(entry.ID), entry.Intent.CreatedAt.Format(time.RFC3339), quote(entry.Intent.Goal))
			default:
				err = a.printLogEntry(ctx, daemon, reader, entry, effects)
			}
			if shown++; err != nil || shown == limit {
				return err
			}
		}
		return nil
	})
	command.Flags().UintVarP(&limit, "limit", "n", 0, "stop after `N` entries")
	command.Flags().BoolVar(&oneline, "oneline", false, "print only a short ID, the date and the goal")
	command.Flags().UintVar(&effects, "effects", 20, "show at most `N` effects of an operation; --json has all")
	return command
}

func (a *app) printLogEntry(ctx context.Context, daemon *client.Client, reader *history.Reader, entry history.Entry, mostEffects uint) error {
	evidence, err := evidenceAbout(ctx, daemon, reader, entry.ID)
	if err != nil {
		return err
	}
	if a.out.json {
		return printJSON(a.out, viewLogEntry(entry, evidence))
	}
	lines := []field{{"intent", entry.ID.String()}}
	if entry.Operation != nil {
		lines[0].name = "operation"
	}
	for _, parent := range entry.Parents() {
		lines = append(lines, field{"parent", parent.String()})
	}
	if entry.Operation != nil {
		lines = append(lines, field{"intent", entry.Operation.Intent.String()})
	}
	lines = append(lines, field{"goal", entry.Intent.Goal}, field{"author", entry.Intent.Author}, field{"date", entry.Intent.CreatedAt.Format(time.RFC3339)})
	for _, next := range evidence {
		lines = append(lines, field{"evidence", abbreviate(next.ID) + "  " + evidenceText(next)})
	}
	if entry.Operation != nil {
		lines = append(lines, effectFields(entry.Operation.Effects, mostEffects)...)
	}
	a.out.fields(lines...)
	return a.out.WriteByte('\n')
}

func evidenceAbout(ctx context.Context, daemon *client.Client, reader *history.Reader, subject codec.ID) ([]history.Evidence, error) {
	candidates, known := reader.Evidence(subject)
	if known {
		return history.EvidenceAbout(ctx, reader, subject, candidates)
	}
	for info, err := range daemon.Referrers(ctx, subject) {
		if err != nil {
			return nil, err
		}
		if info.Type == codec.TypeEvidence {
			candidates = append(candidates, info.ID)
		}
	}
	return history.EvidenceAbout(ctx, daemon, subject, candidates)
}

func evidenceText(evidence history.Evidence) string {
	if reported := evidence.Reported; reported != nil {
		return fmt.Sprintf("%s: %s (%s)", reported.Result, quote(reported.Claim), quote(reported.Reporter))
	}
	end := "no exit status"
	if evidence.Executed.TimedOut {
		end = "timed out"
	} else if code := evidence.Executed.ExitCode; code != nil {
		end = fmt.Sprint("exit status ", *code)
	}
	return end + ": " + quote(strings.Join(evidence.Executed.Argv, " "))
}

func effectFields(effects []codec.Effect, most uint) (lines []field) {
	for _, effect := range effects[:min(most, uint(len(effects)))] {
		lines = append(lines, field{"", fmt.Sprintf("%-8s  %s", graph.Change(effect), quote(effect.Path))})
	}
	if hidden := len(effects) - len(lines); hidden > 0 {
		lines = append(lines, field{"", "(" + count(hidden, "effect") + " not shown)"})
	} else if len(effects) == 0 {
		lines = []field{{"", "none"}}
	}
	lines[0].name = "effects"
	return lines
}
