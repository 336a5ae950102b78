package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/receipts/check"
	"github.com/cairn/cairn/receipts/oer"
)

// verifyFlags is what a verifier is told from outside the receipts.
type verifyFlags struct{ trust, heads []string }

func (f *verifyFlags) addTrust(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.trust, "trust", nil, "count only this `KEY`: SIGNER=HEX or a file from \"cairn key show\"; may be repeated")
}

func (f *verifyFlags) addHead(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.heads, "head", nil, "`CHAIN=HASH`: fail unless the chain reaches this receipt_hash; may be repeated")
}

func (f *verifyFlags) options() (options check.Options, err error) {
	if len(f.trust) > 0 {
		options.Trust = oer.Keys{}
	}
	for _, arg := range f.trust {
		if err := readPublicKeys(options.Trust, "", arg); err != nil {
			return options, fmt.Errorf("--trust: %w", err)
		}
	}
	for _, arg := range f.heads {
		head, err := check.ParseHead(arg)
		if err != nil {
			return options, usagef("--head: %w", err)
		}
		options.Heads = append(options.Heads, head)
	}
	return options, nil
}

// keysInHex gives keys as the API takes them, and nil for nil.
func keysInHex(keys oer.Keys) map[string]string {
	if keys == nil {
		return nil
	}
	inHex := map[string]string{}
	for signer, key := range keys {
		inHex[signer] = key.String()
	}
	return inHex
}
