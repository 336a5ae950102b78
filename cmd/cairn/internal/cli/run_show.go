package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/runs/run"
)

func (a *app) runShowCommand() *cobra.Command {
	var invocations bool
	command := &cobra.Command{
		Use:     "show RUN",
		Short:   "Describe a run",
		Long:    "Describe a run. Tokens are summed over the invocations that report them. --json gives every member.",
		Example: "cairn run show extract-17\ncairn run show --json extract-17 | jq .receipt",
		Args:    arguments(1, 1),
	}
	a.onRun(command, func(ctx context.Context, daemon *client.Client, key run.Key, _ []string) error {
		found, err := daemon.Run(ctx, key)
		if err != nil || !invocations {
			return a.printRun(found, err)
		}
		return table(a.out, func(yield func(run.Invocation, error) bool) {
			for _, v := range found.Invocations {
				if !yield(v, nil) {
					return
				}
			}
		}, func(v run.Invocation) ([]string, error) {
			return []string{v.ID.String(), string(v.Outcome), cmp.Or(elapsed(v.StartedAt, v.FinishedAt), "-"),
				quote(cmp.Or(v.ProviderResponse.ResponseModel, v.ConfiguredService, "-")), cmp.Or(tokensOf(v), "-")}, nil
		})
	})
	command.Flags().BoolVar(&invocations, "invocations", false, "list each invocation's outcome, duration, model and tokens, and nothing else")
	return command
}

// printRun describes the run that a call returned, or passes on its error.
func (a *app) printRun(r *run.Run, err error) error {
	if err != nil {
		return err
	}
	if a.out.json {
		return printJSON(a.out, r)
	}
	a.out.fields(field{"run", r.Run}, field{"context", r.Context}, field{"status", string(r.Status)},
		field{"started", exactTime(r.StartedAt)}, field{"finished", exactTime(r.FinishedAt)}, field{"duration", durationOf(r)},
		field{"version", fmt.Sprint(r.Version)})
	a.describeOrigin(r)
	a.out.fields(field{"counts", countsOf(r)}, field{"invocations", invocationsOf(r)}, field{"tokens", tokensOf(r.Invocations...)})
	for _, failure := range r.Failures {
		a.out.fields(field{"failure", describeFailure(failure)})
	}
	a.describeLinks("input", r.Inputs)
	a.describeLinks("output", r.Outputs)
	if !r.Ended() {
		return nil
	}
	a.out.fields(field{"outcome", r.Outcome.String()}, field{"fingerprint", r.Fingerprint})
	if r.Receipt == nil {
		a.out.fields(field{"receipt", "none"})
		return nil
	}
	receipt, err := oer.Parse(r.Receipt)
	if err == nil {
		a.out.fields(field{"receipt", receipt.Hash()}, field{"energy", strings.TrimSpace(energyOf(receipt) + " " + gradeOf(receipt))})
	}
	return err
}

// describeOrigin says where a run comes from and what it was asked to do.
func (a *app) describeOrigin(r *run.Run) {
	if l := r.Lineage; l.Parent != "" || l.Pass() != 0 {
		a.out.fields(field{"parent", l.Parent}, field{"root", l.Root}, field{"pass", fmt.Sprint(l.Pass())})
	}
	identity := "unavailable"
	if r.Identity != nil {
		identity = r.Identity.Attempt + " (" + r.Identity.Version + ")"
	}
	a.out.fields(field{"supersedes", r.Lineage.Supersedes}, field{"identity", identity})
	if r.Command != nil {
		a.out.fields(field{"command", fmt.Sprintf("%q", r.Command.Argv)})
	}
	if r.Profile != nil {
		a.out.fields(field{"profile", r.Profile.Name + "@" + r.Profile.Version})
	}
	if r.RequestedModel != nil {
		a.out.fields(field{"model", r.RequestedModel.RequestedModel})
	}
	for _, source := range r.SourceRevisions {
		a.out.fields(field{"source", source.SourceKey + "@" + source.SourceRevision})
	}
}

// shownLinks is how many inputs, and how many outputs, a description lists.
const shownLinks = 20

func (a *app) describeLinks(name string, ids []codec.ID) {
	for _, id := range ids[:min(len(ids), shownLinks)] {
		a.out.fields(field{name, id.String()})
	}
	if more := len(ids) - shownLinks; more > 0 {
		a.out.fields(field{name, fmt.Sprintf("(%d more; --json has all)", more)})
	}
}

// exactTime keeps every digit that a retry would have to send.
func exactTime(t run.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

func durationOf(r *run.Run) string {
	if r.Ended() {
		return elapsed(r.StartedAt, r.FinishedAt)
	}
	if now := run.At(time.Now()); r.StartedAt.Before(now) {
		return elapsed(r.StartedAt, now) + " so far"
	}
	return "0s so far"
}

// elapsed is empty if the end is absent.
func elapsed(from, to run.Time) string {
	const day = 24 * 60 * 60
	if to.IsZero() {
		return ""
	}
	// A time.Duration ends at 292 years.
	if days := (to.UTC().Unix() - from.UTC().Unix()) / day; days >= 3 {
		return count(days, "day")
	}
	duration := to.UTC().Sub(from.UTC())
	if duration < time.Minute {
		return duration.Round(time.Millisecond).String()
	}
	return duration.Round(time.Second).String()
}

func countsOf(r *run.Run) string {
	var parts []string
	for _, member := range countMembers {
		if n := *member.in(&r.Counts); n != 0 {
			parts = append(parts, fmt.Sprintf("%s=%d", member.name, n))
		}
	}
	return strings.Join(parts, " ")
}

func invocationsOf(r *run.Run) string {
	tally := map[run.InvocationOutcome]int{}
	for _, v := range r.Invocations {
		tally[v.Outcome]++
	}
	var parts []string
	for _, outcome := range run.InvocationOutcomes {
		if tally[outcome] > 0 {
			parts = append(parts, fmt.Sprint(tally[outcome], " ", outcome))
		}
	}
	return strings.Join(parts, ", ")
}

// tokensOf sums each kind of token, leaving out those that nobody reported.
func tokensOf(invocations ...run.Invocation) string {
	var parts []string
	for _, member := range tokenMembers {
		sum, reported := int64(0), false
		for _, v := range invocations {
			if n := *member.in(&v.Usage); n != nil {
				sum, reported = sum+*n, true
			}
		}
		if reported {
			parts = append(parts, humanize.Comma(sum)+" "+member.name)
		}
	}
	return strings.Join(parts, ", ")
}

func describeFailure(f run.Failure) string {
	parts := []string{string(f.Code)}
	if f.Stage != "" {
		parts[0] += " in " + string(f.Stage)
	}
	if f.Invocation != nil {
		parts = append(parts, "invocation "+f.Invocation.String())
	}
	if f.ProviderStatus != nil {
		parts = append(parts, fmt.Sprint("provider status ", *f.ProviderStatus))
	}
	if f.Measure != nil {
		parts = append(parts, fmt.Sprint(f.Measure.Quantity, " ", f.Measure.Value))
	}
	return strings.Join(append(parts, "at "+exactTime(f.At)), ", ")
}

// summaryOf is what a list says of a run after its status and times.
func summaryOf(r *run.Run) string {
	parts := []string{countsOf(r)}
	if tokens := tokensOf(r.Invocations...); tokens != "" {
		parts = append(parts, "tokens "+tokens)
	}
	if n := len(r.Failures); n > 0 {
		parts = append(parts, count(n, "failure")+", last "+string(r.Failures[n-1].Code))
	}
	if r.Lineage.Parent != "" {
		parts = append(parts, fmt.Sprintf("pass %d after %s", r.Lineage.Pass(), quote(r.Lineage.Parent)))
	}
	if r.Lineage.Supersedes != "" {
		parts = append(parts, "supersedes "+quote(r.Lineage.Supersedes))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}
