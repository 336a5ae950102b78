package postgres

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/postgres/bucket"
)

// Format is the version of the schema.
const Format = 1

//go:embed schema.sql
var schema string

var (
	// ErrNewerFormat means that a later Cairn made or upgraded the schema.
	ErrNewerFormat = errors.New("the shared repository has a newer format")
	// ErrNoRepository means that the database holds no repository.
	ErrNoRepository = errors.New("the database holds no repository")
)

// Identity is the one row that says what a database holds.
type Identity struct {
	ID store.RepositoryID
	// Bucket is the URL of the bucket, or empty.
	Bucket string
}

// Init creates a repository in a database, or joins the one that is there. Of
// any number of callers at once, one creates it. An empty bucketURL means none
// for a new repository, and whichever it has for another.
func Init(ctx context.Context, databaseURL, bucketURL string) (identity Identity, created bool, err error) {
	pool, err := newPool(databaseURL, 1)
	if err != nil {
		return identity, false, err
	}
	defer pool.Close()
	if identity, err = readIdentity(ctx, pool); errors.Is(err, ErrNoRepository) {
		// The bucket is tried first, so that a wrong one is not recorded for good.
		if err = probe(ctx, bucketURL); err == nil {
			err = pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) (err error) {
				identity, created, err = createUnlessPresent(ctx, tx, bucketURL)
				return err
			})
		}
	}
	switch {
	case err != nil:
		return identity, false, classify(err)
	case created:
		return identity, true, nil
	case bucketURL != "" && identity.Bucket == "":
		return identity, false, fault.Errorf(fault.Conflict, "the repository in this database was made without a bucket: leave out --s3")
	case bucketURL != "" && bucketURL != identity.Bucket:
		return identity, false, fault.Errorf(fault.Conflict, "the repository in this database uses the bucket %s: leave out --s3", identity.Bucket)
	}
	return identity, false, probe(ctx, identity.Bucket)
}

func createUnlessPresent(ctx context.Context, tx pgx.Tx, bucketURL string) (identity Identity, created bool, err error) {
	if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", createLock); err != nil {
		return identity, false, err
	}
	if identity, err = readIdentity(ctx, tx); !errors.Is(err, ErrNoRepository) {
		return identity, false, err
	}
	identity.Bucket = bucketURL
	rand.Read(identity.ID[:])
	if _, err = tx.Exec(ctx, schema); err == nil {
		_, err = tx.Exec(ctx, "INSERT INTO cairn.repository VALUES ($1, $2, $3)", Format, identity.ID[:], bucketURL)
	}
	return identity, err == nil, err
}

func probe(ctx context.Context, bucketURL string) error {
	if bucketURL == "" {
		return nil
	}
	b, err := bucket.Open(bucketURL, "probe")
	if err != nil {
		return err
	}
	return b.Probe(ctx)
}

type rowQuerier interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

func readIdentity(ctx context.Context, db rowQuerier) (identity Identity, err error) {
	var present, unlogged bool
	err = db.QueryRow(ctx, `
		SELECT count(*) FILTER (WHERE relname = 'repository') > 0, count(*) FILTER (WHERE relpersistence <> 'p' AND relname <> 'home') > 0
		FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE nspname = 'cairn'`).Scan(&present, &unlogged)
	if err != nil {
		return identity, err
	}
	if !present {
		return identity, fmt.Errorf("%w: check its URL, or make one with `cairn init --postgres`", ErrNoRepository)
	}
	// The version is read alone, since a later format may have other columns.
	var version int
	if err := db.QueryRow(ctx, "SELECT version FROM cairn.repository").Scan(&version); err != nil {
		return identity, err
	}
	if err := checkVersion(version); err != nil {
		return identity, err
	}
	if unlogged {
		return identity, fmt.Errorf("%w: a table of the schema cairn is unlogged; ALTER it to SET LOGGED", ErrNotDurable)
	}
	var id []byte
	err = db.QueryRow(ctx, "SELECT id, bucket FROM cairn.repository").Scan(&id, &identity.Bucket)
	copy(identity.ID[:], id)
	return identity, err
}

func checkVersion(version int) error {
	if version > Format {
		return fmt.Errorf("%w: it is format %d and this cairn reads format %d; upgrade cairn", ErrNewerFormat, version, Format)
	}
	return nil
}
