package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/oer"
)

func (a *app) receiptIssueCommand() *cobra.Command {
	var issue api.IssueRequest
	var recordsFile string
	var described bodyFlags
	command := &cobra.Command{
		Use:   "issue CHAIN [FILE]",
		Short: "Sign a receipt and append it to a chain",
		Long: `Sign a receipt, append it to a chain of this repository, and print its receipt_hash.
The first receipt begins the chain.

Describe the work with flags, or give an OER body in FILE: a receipt without receipt_id
and chain. --boundary is always needed. Without --joules the receipt says that the work
was unmetered, which is not 0 J; with it, --grade says what the figure rests on.

Under one --idempotency-key the same body gives the same receipt again, and another body
exits 4. Without one, each command adds a receipt.`,
		Example: `cairn receipt issue pipeline --capability etl.extract --boundary node
cairn receipt issue pipeline --capability etl.train --boundary gpu --joules 3600.25 --grade measured
cairn receipt issue pipeline --idempotency-key job-17 --records records.json body.json`,
		Args:    arguments(1, 2),
		PreRunE: refuseEmptyFlags,
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) (err error) {
			if recordsFile != "" {
				if issue.Records, err = readJSON(recordsFile); err != nil {
					return err
				}
			}
			switch given := described.firstGiven(); {
			case len(args) == 1 && given == "":
				err = usagef("describe the work with flags, such as --capability and --boundary, or give a body in a file")
			case len(args) == 1:
				issue.Body, err = described.build(ctx, daemon, args[0], issue.Records)
			case given != "":
				err = usagef("--%s cannot change a body that is given in a file", given)
			default:
				issue.Body, err = readJSON(args[1])
			}
			if err != nil {
				return err
			}
			issued, err := daemon.Issue(ctx, args[0], issue)
			if err != nil {
				return err
			}
			return a.printIssued(issued)
		}),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&issue.IdempotencyKey, "idempotency-key", "", "a `KEY` that names this receipt in the chain, so that the command is safe to repeat")
	flags.StringVar(&recordsFile, "records", "", "store the records in `FILE` with the chain: {RECORD_ID: {key, answer, created}}")
	described.addTo(command)
	return command
}

func (a *app) printIssued(issued api.Issued) error {
	receipt, err := oer.Parse(issued.Receipt)
	if err != nil {
		return err
	}
	if issued.Replayed && !a.out.json {
		a.out.notef("already issued under this key, as receipt %d of %s", issued.Number, quote(issued.Chain))
	}
	return result(a.out, issued, "%s", receipt.Hash())
}

// readJSON reads a file that holds one value, under the rules of an OER document.
func readJSON(arg string) (jsontext.Value, error) {
	text, err := readText(arg, oer.MaxReceiptSize)
	if err != nil {
		return nil, err
	}
	if _, err := oer.Parse(text); err != nil {
		return nil, fmt.Errorf("%s: %w", inputName(arg), err)
	}
	return text, nil
}

// bodyFlags describe a unit of work.
type bodyFlags struct {
	names     []string
	flags     *pflag.FlagSet
	body      oer.Body
	class     oer.Class
	breakdown []string
	stages    []string
	recordID  string
	served    bool
}

func (f *bodyFlags) addTo(command *cobra.Command) {
	flags, body := command.Flags(), &f.body
	others := map[string]bool{}
	flags.VisitAll(func(flag *pflag.Flag) { others[flag.Name] = true })

	flags.StringVar(&body.Capability, "capability", "", "the `NAME` of what was done")
	flags.StringVar((*string)(&body.Kind), "kind", "", "the `KIND` of work, such as task, decision or job (default task)")
	flags.StringVar(&body.Intent, "intent", "", "`TEXT` that says what the work was for")
	flags.StringArrayVar(&body.Inputs, "input", nil, "an input's ID or other `TEXT`; may be repeated")
	flags.StringVar(&body.Output, "output", "", "the output's ID, a decision's answer, a job's \"receipt commitment\", or other `TEXT`")
	flags.StringVar(&body.Outcome, "outcome", "", "a `WORD` for how it ended; abstain claims no answer")
	flags.BoolVar(&body.Wasted, "wasted", false, "the work did not complete")
	flags.StringVar(&body.LatencyS, "latency", "", "how many `SECONDS` it took")
	flags.StringVar(&body.Boundary, "boundary", "", "`TEXT` that says what the figure covers, or would cover: gpu, node, ...")
	flags.StringVar(&body.Joules, "joules", "", "the energy in `J`, as an exact decimal (default unmetered)")
	addChoice(command, &body.Grade, "grade", "what the figure rests on", oer.Grades...)
	flags.StringSliceVar(&f.breakdown, "breakdown", nil, "`TERM=J`,... of "+termNames+" (default all compute)")
	flags.StringVar(&body.Method, "method", "", "`TEXT` that says how the figure was taken")
	flags.StringVar(&body.Device, "device", "", "`TEXT` that says where the work ran")
	flags.StringVar(&f.class.Label, "class", "", "the acquisition `CLASS`: CalibratedInstrument, OnChipCounter, ModelBased or Estimator")
	flags.Int64Var(&f.class.RelativePPM, "relative-ppm", 0, "an instrument's or counter's uncertainty, in `N` parts per million")
	flags.Int64Var(&f.class.WindowUS, "window-us", 0, "its integration window, in `N` microseconds")
	addChoice(command, &f.class.Filtering, "filtering", "whether a counter filters its output", "Unknown", "Off", "On")
	flags.StringVar(&f.class.CalibrationRef, "calibration-ref", "", "the `ID` of an instrument's certificate")
	flags.StringVar(&f.recordID, "record", "", "the decision settles the record with this `ID` in --records")
	flags.BoolVar(&f.served, "served", false, "the decision was served from that record instead")
	flags.StringArrayVar(&f.stages, "stage", nil, "make a bundle that sums this `RECEIPT` of the chain; may be repeated")
	addChoice(command, &body.HashAlg, "hash", "the hash algorithm (default sha-256)", oer.SHA256, oer.BLAKE3)

	f.flags = flags
	flags.VisitAll(func(flag *pflag.Flag) {
		if !others[flag.Name] {
			f.names = append(f.names, flag.Name)
		}
	})
}

// firstGiven returns the name of a flag that was given, or "".
func (f *bodyFlags) firstGiven() string {
	for _, name := range f.names {
		if f.flags.Changed(name) {
			return name
		}
	}
	return ""
}

func (f *bodyFlags) build(ctx context.Context, daemon *client.Client, chain string, records jsontext.Value) (_ jsontext.Value, err error) {
	body := f.body
	if len(f.stages) > 0 {
		if err := f.bundle(ctx, daemon, chain, &body); err != nil {
			return nil, err
		}
	}
	switch {
	case body.Boundary == "":
		return nil, usagef("--boundary is needed: it says what the figure covers, or would cover, such as gpu or node")
	case body.Joules != "" && body.Grade == "":
		return nil, usagef("--joules needs --grade: projected, simulated, derived or measured")
	case body.Joules == "" && (body.Grade != "" && body.Grade != oer.Projected || f.breakdown != nil || f.class != oer.Class{}):
		return nil, usagef("--grade, --breakdown and --class describe a figure, which --joules gives")
	}
	if f.class != (oer.Class{}) {
		body.Class = &f.class
	}
	if body.Breakdown, err = parseBreakdown(f.breakdown); err != nil {
		return nil, err
	}
	if body.Settlement, err = f.settlement(records); err != nil {
		return nil, err
	}
	draft, err := body.Draft()
	if err != nil {
		return nil, err
	}
	return draft.Canonical(), nil
}

// bundle gives a body its stages, and the figure and grade that follow from them.
func (f *bodyFlags) bundle(ctx context.Context, daemon *client.Client, chain string, body *oer.Body) error {
	if body.Joules != "" || body.Grade != "" || body.Kind != "" && body.Kind != oer.KindBundle {
		return usagef("--stage makes a bundle, whose --joules and --grade follow from its stages")
	}
	stages := make([]*oer.Receipt, len(f.stages))
	for i, stage := range f.stages {
		stored, err := daemon.Receipt(ctx, chain, stage)
		if err != nil {
			return err
		}
		if stages[i], err = oer.Parse(stored.Receipt); err != nil {
			return err
		}
	}
	sum, err := oer.Bundle(body.Capability, body.Boundary, stages...)
	body.Kind, body.Stages, body.Joules, body.Grade = sum.Kind, sum.Stages, sum.Joules, sum.Grade
	return err
}

func (f *bodyFlags) settlement(records jsontext.Value) (*oer.Settlement, error) {
	if f.recordID == "" {
		if f.served {
			return nil, usagef("--served needs --record")
		}
		return nil, nil
	}
	var byID map[string]jsontext.Value
	if err := json.Unmarshal(records, &byID); err != nil || byID[f.recordID] == nil {
		return nil, usagef("--record needs a --records file that holds %q", f.recordID)
	}
	record, err := oer.ParseRecord(byID[f.recordID])
	if err != nil {
		return nil, fault.Errorf(fault.Invalid, "record %q: %w", f.recordID, err)
	}
	return &oer.Settlement{Record: record, RecordID: f.recordID, Served: f.served}, nil
}

const termNames = "compute, movement, idle_alloc, shared_alloc and upstream"

func parseBreakdown(pairs []string) (*oer.Breakdown, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	var b oer.Breakdown
	terms := map[string]*string{
		"compute": &b.Compute, "movement": &b.Movement, "idle_alloc": &b.IdleAlloc, "shared_alloc": &b.SharedAlloc, "upstream": &b.Upstream,
	}
	for _, pair := range pairs {
		name, joules, _ := strings.Cut(pair, "=")
		term := terms[strings.TrimSuffix(name, "_j")]
		if term == nil || *term != "" || joules == "" {
			return nil, usagef("--breakdown %q: want TERM=J, once for any of %s", pair, termNames)
		}
		*term = joules
	}
	return &b, nil
}
