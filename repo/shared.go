package repo

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store/postgres"
)

// Joining says what Join did.
type Joining int

// The things that Join can do.
const (
	AlreadyMember Joining = iota
	JoinedShared
	CreatedShared
)

// IsShared reports whether dir belongs to a repository in PostgreSQL.
func IsShared(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, sharedName))
	return err == nil
}

// Join makes dir a member of the repository in a database, with a signing key of
// its own, and creates that repository if the database has none. The directory
// is judged first and filled last, so a refusal of either leaves both as they were.
func Join(ctx context.Context, dir, databaseURL, bucketURL string) (Joining, error) {
	if err := checkDatabaseURL(databaseURL); err != nil {
		return 0, err
	}
	vacant, err := isVacant(dir)
	if err != nil {
		return 0, err
	}
	if !vacant {
		return AlreadyMember, confirmMember(ctx, dir, databaseURL, bucketURL)
	}
	identity, first, err := postgres.Init(ctx, databaseURL, bucketURL)
	if err != nil {
		return 0, err
	}
	joined, err := createSigning(dir, func() error { return enrol(dir, membership{databaseURL, identity.ID.String()}) })
	switch {
	case err != nil:
		return 0, err
	case !joined: // another caller was quicker
		return AlreadyMember, confirmMember(ctx, dir, databaseURL, bucketURL)
	case first:
		return CreatedShared, nil
	}
	return JoinedShared, nil
}

// checkDatabaseURL also refuses relative paths, since a daemon runs in another directory.
func checkDatabaseURL(databaseURL string) error {
	if err := postgres.CheckURL(databaseURL); err != nil {
		return err
	}
	parsed, _ := url.Parse(databaseURL) // CheckURL has parsed it
	for _, setting := range []string{"passfile", "servicefile", "sslcert", "sslkey", "sslrootcert"} {
		if path := parsed.Query().Get(setting); path != "" && path != "system" && !filepath.IsAbs(path) {
			return fault.Errorf(fault.Invalid, "%s in the database's URL must be an absolute path", setting)
		}
	}
	return nil
}

// enrol fills a directory that was empty, or leaves it so.
func enrol(dir string, member membership) error {
	err := member.write(dir)
	if err != nil {
		for _, name := range []string{sharedName, sharedDraft, keysDraft} {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
		}
	}
	return err
}

// isVacant reports whether dir could become a repository, and fails if it neither
// could nor is one.
func isVacant(dir string) (bool, error) {
	vacant, err := gated(dir, func() (bool, error) {
		if Exists(dir) {
			return false, nil
		}
		return true, checkEmpty(dir)
	})
	if errors.Is(err, os.ErrNotExist) {
		return true, nil
	}
	return vacant, err
}

// confirmMember succeeds if the repository in dir is the one that was asked for.
func confirmMember(ctx context.Context, dir, databaseURL, bucketURL string) error {
	if !IsShared(dir) {
		return fault.Errorf(fault.Conflict, "%q is an embedded repository: join in a new directory with --repo, then copy this one there with `cairn sync`", dir)
	}
	member, err := readMembership(dir)
	if err != nil {
		return err
	}
	if member.Postgres != databaseURL {
		return fault.Errorf(fault.Conflict, "%q already belongs to the repository in %q: choose another directory or, if that database has moved, edit %q",
			dir, member.Postgres, filepath.Join(dir, sharedName))
	}
	backend, err := openShared(ctx, dir, nil)
	if err != nil {
		return err
	}
	// Now that the repository is known to be there, Init only compares and tries the bucket.
	_, _, err = postgres.Init(ctx, databaseURL, bucketURL)
	return errors.Join(err, backend.Close())
}

func openShared(ctx context.Context, dir string, logger *slog.Logger) (*postgres.Repository, error) {
	member, err := readMembership(dir)
	if err != nil {
		return nil, err
	}
	backend, err := postgres.Open(ctx, member.Postgres, postgres.Options{Logger: logger})
	if errors.Is(err, postgres.ErrNoRepository) {
		return nil, fault.Errorf(fault.Conflict, "%q belongs to repository %s, but the PostgreSQL database %q holds none: restore the database, or run `cairn init` in a new directory",
			dir, member.Repository, member.Postgres)
	}
	if err != nil {
		return nil, err
	}
	if found := backend.ID().String(); found != member.Repository {
		return nil, errors.Join(fault.Errorf(fault.Conflict, "%q belongs to repository %s, but the PostgreSQL database %q holds another, %s: restore the database, or join that one in a new directory",
			dir, member.Repository, member.Postgres, found), backend.Close())
	}
	return backend, nil
}
