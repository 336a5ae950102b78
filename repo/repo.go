// Package repo manages a repository's directory: it creates it, opens it under
// a lock so that it has one daemon, and says where that daemon listens. The
// directory holds an embedded repository, or names a shared one.
package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts"
	"github.com/cairn/cairn/receipts/keys"
	"github.com/cairn/cairn/runs"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/bolt"
)

var (
	// ErrLocked means that a daemon already has the repository open.
	ErrLocked = errors.New("the repository is in use by a running daemon")
	// ErrNoRepository means that a directory is absent or holds no repository.
	ErrNoRepository = errors.New("no repository")
	// ErrDisplaced means that an open repository is no longer at its path.
	ErrDisplaced = errors.New("the repository was moved or deleted while its daemon ran")
)

// Repository is an open repository. It holds the lock until it is closed.
type Repository struct {
	store.Repository
	// Receipts keeps the chains, and signs with the key in the directory.
	Receipts *receipts.Keeper
	Runs     *runs.Keeper

	dir                   string // absolute
	lock                  *os.File
	landmarks             []landmark
	shared                bool
	importing, collecting *turn
}

// Open takes the lock and opens the repository in dir. It creates nothing
// where there is none.
func Open(dir string, logger *slog.Logger) (*Repository, error) {
	logger = cmp.Or(logger, slog.New(slog.DiscardHandler))
	dir, lock, err := lockExisting(dir)
	if err != nil {
		return nil, err
	}
	backend, err := openBackend(dir, logger)
	if errors.Is(err, fault.Corrupt) {
		err = fmt.Errorf("%w; run `cairn fsck --repair`", err)
	}
	if err != nil {
		return nil, errors.Join(err, unlock(lock))
	}
	r := &Repository{Repository: backend, Receipts: receipts.NewKeeper(backend, keyRing(dir)), dir: dir, lock: lock, shared: IsShared(dir)}
	var leases store.Repository
	if r.shared {
		leases = backend
	}
	r.importing, r.collecting = newTurn("import", leases), newTurn("gc", leases)
	r.Runs = runs.NewKeeper(backend, r.Receipts)
	if r.landmarks, err = findLandmarks(dir); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	// Asking for the signer makes it trusted. Without one, all else still works.
	if _, err := r.Receipts.Signer(context.Background()); err != nil {
		logger.Warn("receipts cannot be signed", "error", err.Error())
	}
	return r, nil
}

func openBackend(dir string, logger *slog.Logger) (store.Repository, error) {
	if IsShared(dir) {
		return openShared(context.Background(), dir, logger)
	}
	return bolt.Open(dir, bolt.Options{Logger: logger})
}

// lockExisting locks the repository in dir, and returns its absolute path.
func lockExisting(dir string) (string, *os.File, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", nil, err
	}
	if _, err := os.Stat(dir); errors.Is(err, os.ErrPermission) {
		return "", nil, err
	}
	if !Exists(dir) {
		return "", nil, fmt.Errorf("%w in %q: check the path, or make one with `cairn init`", ErrNoRepository, dir)
	}
	lock, err := gated(dir, func() (*os.File, error) {
		if err := adoptFirstKey(dir); err != nil {
			return nil, err
		}
		return takeLock(dir)
	})
	return dir, lock, err
}

const keysName = "keys"

func keyRing(dir string) *keys.Ring { return keys.NewRing(filepath.Join(dir, keysName)) }

// Close closes the store, and only then gives up the lock.
func (r *Repository) Close() error {
	return errors.Join(r.Repository.Close(), unlock(r.lock))
}
