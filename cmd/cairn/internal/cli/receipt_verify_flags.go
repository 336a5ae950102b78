package cli

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec/fault"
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
		if err := addTrusted(options.Trust, arg); err != nil {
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

// maxKeyFile keeps a wrong file from being read whole.
const maxKeyFile = 4 << 20

// addTrusted adds SIGNER=HEX, or each key in a file from `key show`.
func addTrusted(keys oer.Keys, arg string) error {
	if _, err := os.Stat(arg); err != nil && strings.Contains(arg, "=") {
		return addTrustedLine(keys, arg)
	}
	text, err := readText(arg, maxKeyFile)
	if err != nil {
		return err
	}
	text = bytes.TrimSpace(text)
	if len(text) == 0 {
		return fault.Errorf(fault.Invalid, "%s is not a file from `cairn key show`", inputName(arg))
	}
	lines := strings.Split(string(text), "\n")
	if json.Unmarshal(text, new(api.Key)) == nil {
		lines = []string{string(text)}
	}
	for i, line := range lines {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if err := addTrustedLine(keys, line); err != nil {
			return fmt.Errorf("%s, line %d: %w", inputName(arg), i+1, err)
		}
	}
	return nil
}

// addTrustedLine never repeats the line in an error: it may be from a private key.
func addTrustedLine(keys oer.Keys, line string) error {
	var stated api.Key
	if json.Unmarshal([]byte(line), &stated) != nil {
		cut := strings.LastIndexByte(line, '=')
		stated = api.Key{Signer: line[:max(0, cut)], PublicKey: line[cut+1:]}
	}
	if stated.Signer == "" {
		return fault.Errorf(fault.Invalid, "expected SIGNER=HEX, or what `cairn key show` prints")
	}
	key, err := oer.ParsePublicKey(strings.ToLower(strings.TrimSpace(stated.PublicKey)))
	if err != nil {
		return err
	}
	if other, found := keys[stated.Signer]; found && other != key {
		return fault.Errorf(fault.Invalid, "the signer %s is given two different keys", quote(stated.Signer))
	}
	keys[stated.Signer] = key
	return nil
}
