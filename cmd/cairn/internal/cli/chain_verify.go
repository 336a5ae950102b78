package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/check"
)

func (a *app) chainVerifyCommand() *cobra.Command {
	var outside verifyFlags
	command := &cobra.Command{
		Use:   "verify [CHAIN...]",
		Short: "Check stored receipts and ledger closes again",
		Long: `Check every receipt, link, record and ledger close of these chains, or of all, under the
repository's trusted keys. Exit 1 if anything fails, a recorded mismatch included.

A chain cannot show that its tail was cut. Pass a head that you kept to prove that.`,
		Example: "cairn chain verify\ncairn chain verify --head \"pipeline=$head\" pipeline",
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			options, err := outside.options()
			if err != nil {
				return err
			}
			chains, err := chainsNamed(ctx, daemon, args)
			if err != nil {
				return err
			}
			heads, err := headsByChain(ctx, daemon, options.Heads, chains)
			if err != nil {
				return err
			}
			query := api.ChainCheck{Trust: keysInHex(options.Trust)}
			var failed []string
			for i, chain := range chains {
				if i > 0 && !a.out.json {
					fmt.Fprintln(a.out)
				}
				query.Heads = heads[chain]
				if err := a.verifyChain(ctx, daemon, chain, query); errors.Is(err, exitStatus(exitFault)) {
					failed = append(failed, chain)
				} else if err != nil {
					return err
				}
			}
			return a.concludeChains(len(chains), failed)
		}),
	}
	outside.addTrust(command)
	outside.addHead(command)
	return command
}

// headsByChain gives each head to its chain, so that none goes unchecked.
func headsByChain(ctx context.Context, daemon *client.Client, heads []check.Head, chains []string) (map[string][]check.Head, error) {
	if len(chains) == 1 {
		return map[string][]check.Head{chains[0]: heads}, nil
	}
	byChain := map[string][]check.Head{}
	for _, head := range heads {
		chain, err := daemon.Chain(ctx, head.Chain)
		if err != nil {
			return nil, fmt.Errorf("--head: %w", err)
		}
		if !slices.Contains(chains, chain.Name) {
			return nil, usagef("--head names %s, which is not among the chains to verify", quote(chain.Name))
		}
		byChain[chain.Name] = append(byChain[chain.Name], head)
	}
	return byChain, nil
}

func (a *app) verifyChain(ctx context.Context, daemon *client.Client, chain string, query api.ChainCheck) error {
	_, stop := a.out.startProgress("verifying "+quote(chain), "")
	report, err := daemon.VerifyChain(ctx, chain, query)
	stop()
	switch {
	case errors.Is(err, fault.Corrupt): // one damaged chain must not hide the state of the others
		a.out.notef("%s: %v", quote(chain), err)
		return exitStatus(exitFault)
	case err != nil:
		return err
	case !a.out.json:
		return a.printCheckReport(report)
	}
	if err := printJSON(a.out, report); err != nil {
		return err
	}
	return a.concludeCheck(report)
}

// concludeChains keeps a failure from scrolling away behind the chains that passed.
func (a *app) concludeChains(verified int, failed []string) error {
	if verified == 0 {
		a.out.notef("no chain is stored, so nothing was checked")
	}
	if len(failed) == 0 {
		return nil
	}
	if verified > 1 {
		a.out.notef("%d of %s failed: %q", len(failed), count(verified, "chain"), failed)
	}
	return exitStatus(exitFault)
}
