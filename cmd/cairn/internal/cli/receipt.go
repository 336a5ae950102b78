package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/receipts/oer"
)

func (a *app) receiptCommand() *cobra.Command {
	return family("receipt", "Sign, append, show and verify receipts",
		a.receiptIssueCommand(), a.receiptAppendCommand(), a.receiptShowCommand(), a.receiptVerifyCommand(), a.receiptCommitmentCommand())
}

func (a *app) receiptShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show [CHAIN] RECEIPT",
		Short: "Describe a stored receipt",
		Long: `Describe the receipt with this receipt_hash or receipt_id or, in a chain, this number,
counted from 1. --json gives the whole receipt.`,
		Example: "cairn receipt show pipeline 1\ncairn receipt show --json $hash | jq .receipt",
		Args:    arguments(1, 2),
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) (err error) {
			var stored api.Receipt
			if len(args) == 1 {
				stored, err = daemon.FindReceipt(ctx, args[0])
			} else {
				stored, err = daemon.Receipt(ctx, args[0], args[1])
			}
			if err != nil {
				return err
			}
			if a.out.json {
				return printJSON(a.out, stored)
			}
			return a.describeReceipt(stored)
		}),
	}
}

func (a *app) describeReceipt(stored api.Receipt) error {
	r, err := oer.Parse(stored.Receipt)
	if err != nil {
		return err
	}
	var wasted, record string
	if r.Wasted() {
		wasted = "wasted"
	}
	if citation := r.Citation(); citation != nil {
		record = citation.RecordID
	}
	a.out.fields(
		field{"chain", stored.Chain}, field{"number", fmt.Sprint(stored.Number)},
		field{"kind", string(r.Kind())}, field{"capability", r.Capability()}, field{"intent", r.Intent()},
		field{"status", wasted}, field{"outcome", r.Outcome()}, field{"output", r.Output()}, field{"served from", record},
		field{"energy", energyOf(r)}, field{"grade", gradeOf(r)}, field{"boundary", r.Boundary()},
		field{"signer", r.Signer()}, field{"receipt_id", r.ID()}, field{"prev_hash", r.PrevHash()}, field{"receipt_hash", r.Hash()})
	return a.out.Flush()
}

// listReceipts prints a line for each receipt with a number above after.
func (a *app) listReceipts(ctx context.Context, daemon *client.Client, chain api.Chain, after uint64) error {
	width := len(fmt.Sprint(chain.Length))
	for stored, err := range daemon.Receipts(ctx, chain.Name, after) {
		// What was appended since is left out, so that the list ends at the head.
		if err != nil || stored.Number > chain.Length {
			return err
		}
		r, err := oer.Parse(stored.Receipt)
		if err != nil {
			return err
		}
		err = result(a.out, stored, "%*d  %-8s  %14s  %-9s  %s", width, stored.Number, r.Kind(), energyOf(r), gradeOf(r), quote(r.Capability()))
		if err != nil {
			return err
		}
	}
	return nil
}

// energyOf describes a stored receipt, which has a figure or the marker.
func energyOf(r *oer.Receipt) string {
	if joules, metered := r.Joules(); metered {
		return joules.String() + " J"
	}
	return "unmetered"
}

// gradeOf is empty where there is no figure to grade.
func gradeOf(r *oer.Receipt) string {
	if r.Unmetered() {
		return ""
	}
	return string(r.Grade())
}
