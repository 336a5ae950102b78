// Package repo manages a repository's directory: it creates it, opens it under
// a lock so that it has one daemon, and says where that daemon listens.
package repo

import (
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/bolt"
)

var (
	// ErrLocked means that a daemon already has the repository open.
	ErrLocked = errors.New("the repository is in use by a running daemon")
	// ErrNoRepository means that a directory is absent or holds no repository.
	ErrNoRepository = errors.New("no repository")
)

// Repository is an open repository. It holds the lock until it is closed.
type Repository struct {
	store.Repository
	lock *os.File
}

// Exists reports whether dir holds a repository, even a damaged one.
func Exists(dir string) bool { return bolt.Exists(dir) }

// Open takes the lock and opens the repository in dir. It creates nothing
// where there is none.
func Open(dir string, logger *slog.Logger) (*Repository, error) {
	if _, err := os.Stat(dir); errors.Is(err, os.ErrPermission) {
		return nil, err
	}
	if !Exists(dir) {
		return nil, fmt.Errorf("%w in %q: check the path, or make one with `cairn init`", ErrNoRepository, dir)
	}
	lock, err := gated(dir, func() (*os.File, error) { return takeLock(dir) })
	if err != nil {
		return nil, err
	}
	backend, err := bolt.Open(dir, bolt.Options{Logger: logger})
	if err != nil {
		return nil, errors.Join(err, unlock(lock))
	}
	return &Repository{Repository: backend, lock: lock}, nil
}

// Close closes the store, and only then gives up the lock.
func (r *Repository) Close() error {
	return errors.Join(r.Repository.Close(), unlock(r.lock))
}
