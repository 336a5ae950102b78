package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/receipts/keys"
	"github.com/cairn/cairn/receipts/oer"
)

func (a *app) keyAddCommand() *cobra.Command {
	var signer string
	var sign bool
	command := &cobra.Command{
		Use:   "add KEY...",
		Short: "Trust a signer, or sign with a key of your own",
		Long: `Trust signers, so that their receipts can be appended and imported. KEY is SIGNER=HEX, a
file from ` + "`cairn key show`" + `, or an ssh .pub file. A name is bound to its key for ever.

With --sign, KEY is a private Ed25519 key file with no passphrase, as ssh-keygen writes it.
The repository keeps a copy, and signs with it from now on.`,
		Example: "cairn key add signer.key\ncairn key add --signer lab id_ed25519.pub\ncairn key add --sign --signer lab id_ed25519",
		Args:    arguments(1, unlimited),
		PreRunE: refuseEmptyFlags,
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			if len(args) > 1 && (sign || signer != "") {
				return usagef("--sign and --signer take one key")
			}
			if !sign {
				return a.trust(ctx, daemon, signer, args)
			}
			private, err := readText(args[0], keys.MaxFileSize)
			if err != nil {
				return err
			}
			if _, err := keys.Parse(private); err != nil {
				return fmt.Errorf("%s: %w", inputName(args[0]), err)
			}
			return a.signWith(ctx, daemon, signer, private)
		}),
	}
	command.Flags().StringVar(&signer, "signer", "", "the `NAME` of an ssh key's signer (default derived from the key)")
	command.Flags().BoolVar(&sign, "sign", false, "sign with this private key from now on")
	return command
}

// trust reads every key before it binds any, since a binding is for ever.
func (a *app) trust(ctx context.Context, daemon *client.Client, signer string, args []string) error {
	given := oer.Keys{}
	for _, arg := range args {
		if err := readPublicKeys(given, signer, arg); err != nil {
			return err
		}
	}
	if _, named := given[signer]; signer != "" && (!named || len(given) > 1) {
		return usagef("--signer names an ssh key; this one has its name already")
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		key, err := daemon.TrustKey(ctx, name, given[name].String())
		if err != nil {
			return err
		}
		if err := a.printKey(key); err != nil {
			return err
		}
	}
	return nil
}
