// Package repo manages a repository's directory: it creates it, opens it under
// a lock so that it has one daemon, and says where that daemon listens.
package repo

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"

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
	dir  string // absolute
	lock *os.File
}

// Exists reports whether dir holds a repository, even a damaged one.
func Exists(dir string) bool { return bolt.Exists(dir) }

// Open takes the lock and opens the repository in dir. It creates nothing
// where there is none.
func Open(dir string, logger *slog.Logger) (*Repository, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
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
	return &Repository{Repository: backend, dir: dir, lock: lock}, nil
}

// CheckPlace returns ErrDisplaced once the path that was opened no longer leads
// to the lock that is held, so that another daemon could start there. A path
// that merely cannot be examined proves nothing, and passes.
func (r *Repository) CheckPlace() error {
	path := filepath.Join(r.dir, lockName)
	held, errHeld := r.lock.Stat()
	found, err := os.Stat(path)
	gone := errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if gone || err == nil && errHeld == nil && !os.SameFile(held, found) {
		return fmt.Errorf("%w: %q is gone or replaced", ErrDisplaced, path)
	}
	return nil
}

// Close closes the store, and only then gives up the lock.
func (r *Repository) Close() error {
	return errors.Join(r.Repository.Close(), unlock(r.lock))
}
