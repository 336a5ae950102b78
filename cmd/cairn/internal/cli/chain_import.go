package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
)

const admissionRules = `Each signer must be trusted already: see ` + "`cairn key add`" + `. Receipts that are stored
already are passed over. A fork or a gap exits 4 and names the head; a receipt that does
not verify exits 2 with its reasons.`

func (a *app) receiptAppendCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "append CHAIN FILE",
		Short: "Append receipts that were signed elsewhere",
		Long: "Append the receipts in FILE to a chain. It holds one receipt, an array, JSON Lines or a\nvector document.\n\n" +
			admissionRules,
		Example: "cairn receipt append meter-7 receipts.jsonl",
		Args:    arguments(2, 2),
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			return a.appendTo(ctx, daemon, args[0], args[1])
		}),
	}
}

func (a *app) chainImportCommand() *cobra.Command {
	var chain string
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Store the chains in an OER document",
		Long: "Store the chains in a vector document, such as `cairn chain export` prints, with their\n" +
			"records and closes. Receipts in an array or as JSON Lines need --chain.\n\n" + admissionRules,
		Example: "cairn chain import pipeline.json\ncairn chain import --chain meter-7 receipts.jsonl",
		Args:    arguments(1, 1),
		PreRunE: refuseEmptyFlags,
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			if chain != "" {
				return a.appendTo(ctx, daemon, chain, args[0])
			}
			imported, err := sendDocument(a, args[0], func(document io.ReadSeeker) (api.Imported, error) {
				return daemon.ImportChains(ctx, document)
			})
			if err != nil {
				return err
			}
			if a.out.json {
				return printJSON(a.out, imported)
			}
			for _, appended := range imported.Chains {
				if err := a.printAppended(appended); err != nil {
					return err
				}
			}
			return nil
		}),
	}
	command.Flags().StringVar(&chain, "chain", "", "store all the receipts in this `CHAIN`")
	return command
}

func (a *app) appendTo(ctx context.Context, daemon *client.Client, chain, arg string) error {
	appended, err := sendDocument(a, arg, func(document io.ReadSeeker) (api.Appended, error) {
		return daemon.Append(ctx, chain, document)
	})
	if err != nil {
		return err
	}
	return a.printAppended(appended)
}

func sendDocument[Answer any](a *app, arg string, send func(io.ReadSeeker) (Answer, error)) (answer Answer, err error) {
	document, err := spoolText(arg)
	if err != nil {
		return answer, err
	}
	defer document.Close()
	_, stop := a.out.startProgress("importing", "")
	defer stop()
	if answer, err = send(document); err != nil {
		err = fmt.Errorf("%s: %w", inputName(arg), err)
	}
	return answer, err
}

func (a *app) printAppended(appended api.Appended) error {
	added := count(appended.Appended, "receipt")
	if appended.NewCloses > 0 {
		added += " and " + count(appended.NewCloses, "close")
	}
	if appended.Known > 0 {
		added += " (" + count(appended.Known, "receipt") + " already stored)"
	}
	return result(a.out, appended, "%s: added %s; the head is %s", quote(appended.Chain.Name), added, quote(appended.Chain.Head))
}
