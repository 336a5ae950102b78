package repo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cairn/cairn/receipts/durable"
	"github.com/cairn/cairn/receipts/keys"
)

// keysDraft holds the first key from before the repository exists until just
// after. So no crash leaves a repository without one, and a key that is missing
// later is never made anew.
const keysDraft = keysName + ".unfinished"

// createSigning is create for a repository with a signing key.
func createSigning(dir string, fill func() error) (created bool, err error) {
	return create(dir, func() error {
		key := keys.Generate()
		if err := keys.NewRing(filepath.Join(dir, keysDraft)).Install(keys.DefaultSigner(keys.Public(key)), key); err != nil {
			return err
		}
		if err := fill(); err != nil {
			return err
		}
		return adoptFirstKey(dir)
	})
}

// adoptFirstKey is the last step of creation, and does nothing once it is done or
// if the repository has other keys. It must be called through gated.
func adoptFirstKey(dir string) error {
	draft := filepath.Join(dir, keysDraft)
	if _, err := os.Lstat(draft); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err := durable.Rename(draft, filepath.Join(dir, keysName)); err != nil && !errors.Is(err, os.ErrExist) {
		return fmt.Errorf("put the signing key in place: %w", err)
	}
	return nil
}
