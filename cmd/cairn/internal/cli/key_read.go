package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/keys"
	"github.com/cairn/cairn/receipts/oer"
)

// maxKeyFile keeps a wrong file from being read whole.
const maxKeyFile = 4 << 20

// readPublicKeys adds SIGNER=HEX, each key in a file from `key show`, or an ssh
// key under the name signer, which by default is derived from the key.
func readPublicKeys(given oer.Keys, signer, arg string) error {
	if _, err := os.Stat(arg); err != nil && strings.Contains(arg, "=") {
		return addNamedKey(given, arg)
	}
	text, err := readText(arg, maxKeyFile)
	if err != nil {
		return err
	}
	text = bytes.TrimSpace(text)
	switch {
	case keys.IsPrivate(text):
		return usagef("%s is a private key: give its .pub file to trust it, or sign with it by `cairn key add --sign`", inputName(arg))
	case len(text) == 0:
		return fault.Errorf(fault.Invalid, "%s holds no key", inputName(arg))
	}
	lines := strings.Split(string(text), "\n")
	if json.Unmarshal(text, new(api.Key)) == nil { // one key, perhaps indented
		lines = []string{string(text)}
	}
	for i, line := range lines {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if err := addPublicLine(given, signer, line); err != nil {
			return fmt.Errorf("%s, line %d: %w", inputName(arg), i+1, err)
		}
	}
	return nil
}

var sshAlgorithm = regexp.MustCompile(`^(ssh|ecdsa|sk)-`)

func addPublicLine(given oer.Keys, signer, line string) error {
	// An ssh key is its algorithm, then base64 that starts with a small length.
	words := strings.Fields(line)
	if len(words) < 2 || !strings.HasPrefix(words[1], "AAAA") || !sshAlgorithm.MatchString(words[0]) {
		return addNamedKey(given, line)
	}
	public, err := keys.ParsePublic([]byte(line))
	if err != nil {
		return err
	}
	return addNamedKey(given, fmt.Sprintf("%s=%x", cmp.Or(signer, keys.DefaultSigner(public)), []byte(public)))
}

// addNamedKey never repeats the line in an error: it may be from a private key.
func addNamedKey(given oer.Keys, line string) error {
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
	if other, found := given[stated.Signer]; found && other != key {
		return fault.Errorf(fault.Invalid, "the signer %s is given two different keys", quote(stated.Signer))
	}
	given[stated.Signer] = key
	return nil
}
