package repo

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/durable"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/bolt"
)

// Create makes a repository and its signing key in dir, private to their owner,
// unless a repository is there.
// Of any number of callers at once, exactly one creates it and all succeed.
// A directory that holds other files is refused.
func Create(dir string) (created bool, err error) {
	return createSigning(dir, func() error { return bolt.Create(dir) })
}

// CreateBackup is Create for a backup: the repository has the ID of its source,
// in hex, and no signing key.
func CreateBackup(dir, source string) (created bool, err error) {
	id, err := hex.DecodeString(source)
	if err != nil || len(id) != len(store.RepositoryID{}) {
		return false, fault.Errorf(fault.Invalid, "%.80q is not the ID of a repository", source)
	}
	return create(dir, func() error { return bolt.CreateWithID(dir, store.RepositoryID(id)) })
}

func create(dir string, fill func() error) (created bool, err error) {
	if err := makeDurableDir(filepath.Clean(dir)); err != nil {
		return false, fmt.Errorf("create repository: %w", err)
	}
	return gated(dir, func() (bool, error) {
		if Exists(dir) {
			return false, adoptFirstKey(dir)
		}
		if err := checkEmpty(dir); err != nil {
			return false, err
		}
		if err := os.Chmod(dir, 0o700); err != nil {
			return false, err
		}
		if err := os.RemoveAll(filepath.Join(dir, keysDraft)); err != nil { // it has signed nothing
			return false, err
		}
		lock, err := takeLock(dir)
		if err != nil {
			return false, err
		}
		err = errors.Join(fill(), unlock(lock))
		return err == nil, err
	})
}

// checkEmpty allows only what a file system or an interrupted Create leaves.
func checkEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); !isBlankLock(entry) && name != "lost+found" && name != sharedDraft && name != keysDraft && !slices.Contains(bolt.Unfinished, name) {
			return fault.Errorf(fault.Invalid, "%q holds other files (%q) and is not a repository: choose a new or empty directory", dir, entry.Name())
		}
	}
	return nil
}

// isBlankLock tells Create's own lock from a user's file of that name, which
// taking the lock would empty.
func isBlankLock(entry os.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && entry.Name() == lockName && info.Mode().IsRegular() && info.Size() == 0
}

// makeDurableDir is os.MkdirAll, with each new name synced to its parent.
func makeDurableDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := makeDurableDir(filepath.Dir(dir)); err != nil {
		return err
	}
	return durable.Mkdir(dir)
}
