package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cairn/cairn/codec/fault"
)

const (
	connectTimeout = 5 * time.Second
	// tripTimeout ends a round trip to a server that has gone silent.
	tripTimeout = 30 * time.Second
)

// ErrNotDurable means that the server could lose a commit that it has acknowledged.
var ErrNotDurable = errors.New("PostgreSQL is not set up to keep every commit")

// CheckURL refuses a URL that is not PostgreSQL's, or that holds a secret. Its
// errors never quote the URL.
func CheckURL(databaseURL string) error {
	parsed, err := url.Parse(databaseURL)
	if err != nil || parsed.Scheme != "postgres" && parsed.Scheme != "postgresql" {
		return fault.Errorf(fault.Invalid, "the database's URL must look like postgres://USER@HOST:PORT/DATABASE")
	}
	query, err := url.ParseQuery(parsed.RawQuery)
	if err != nil {
		return fault.Errorf(fault.Invalid, "the database's URL has a malformed query")
	}
	if _, has := parsed.User.Password(); has || query.Has("password") || query.Has("sslpassword") {
		return fault.Errorf(fault.Invalid, "the database's URL holds a password, which would be saved with it: give that in PGPASSWORD or ~/.pgpass instead")
	}
	return nil
}

// newPool connects only when a connection is first wanted.
func newPool(databaseURL string, size int32) (*pgxpool.Pool, error) {
	if err := CheckURL(databaseURL); err != nil {
		return nil, err
	}
	config, err := pgxpool.ParseConfig(databaseURL)
	if err != nil {
		return nil, fault.Errorf(fault.Invalid, "the database's URL: %w", err)
	}
	config.MaxConns = size
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	config.ConnConfig.RuntimeParams["application_name"] = cmp.Or(config.ConnConfig.RuntimeParams["application_name"], "cairn")
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		var s settings
		if err := conn.QueryRow(ctx, "SELECT "+settingColumns).Scan(s.targets()...); err != nil {
			return err
		}
		return s.check()
	}
	return pgxpool.NewWithConfig(context.Background(), config)
}

// settings are those that durability rests on. A reload can change them, so each
// write transaction reads them again.
type settings struct {
	fsync, commit, pages string
	standby              bool
}

const settingColumns = "current_setting('fsync'), current_setting('synchronous_commit'), current_setting('full_page_writes'), pg_is_in_recovery()"

func (s *settings) targets() []any { return []any{&s.fsync, &s.commit, &s.pages, &s.standby} }

func (s *settings) check() error {
	if s.standby { // it would answer reads from the past
		return fault.Errorf(fault.Unavailable, "PostgreSQL is a standby: name the primary, or all servers with target_session_attrs=read-write")
	}
	for name, value := range map[string]string{"fsync": s.fsync, "synchronous_commit": s.commit, "full_page_writes": s.pages} {
		if value == "off" {
			return fmt.Errorf("%w: %s is off; turn it on", ErrNotDurable, name)
		}
	}
	return nil
}

// The SQLSTATE codes that mean more than "try again".
const (
	diskFull         = "53100"
	lockNotAvailable = "55P03"
	dataCorrupted    = "XX001"
	indexCorrupted   = "XX002"
	statementExists  = "42P05"
	statementUnknown = "26000"
)

func stateOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

// classify gives a code to an error from the database.
func classify(err error) error {
	switch state := stateOf(err); {
	case err == nil || fault.CodeOf(err) != "" || errors.Is(err, context.Canceled) || errors.Is(err, ErrNoRepository):
		return err
	case errors.Is(err, ErrNewerFormat) || errors.Is(err, ErrNotDurable):
		return fault.Errorf(fault.Unavailable, "%w", err)
	case state == diskFull:
		return fault.Errorf(fault.NoSpace, "PostgreSQL's disk is full: %w", err)
	case state == dataCorrupted || state == indexCorrupted:
		return fault.Errorf(fault.Corrupt, "PostgreSQL reports damage: %w", err)
	case state == statementExists || state == statementUnknown:
		return fault.Errorf(fault.Unavailable, "a pooler mixes up prepared statements: set its max_prepared_statements, or add default_query_exec_mode=cache_describe to the database's URL: %w", err)
	}
	// Its text alone is kept: a caller must not take this timeout for its own.
	return fault.Errorf(fault.Unavailable, "PostgreSQL: %s; see that it runs and that the URL is right, then try again", err.Error())
}

// link is one connection, for the length of one transaction.
type link struct{ conn *pgxpool.Conn }

// begin returns a batch that starts a transaction. Its settings are local, so
// they hold behind a pooler too. Every statement has one good plan, on an index,
// which must not depend on how small a table was when it was made.
func begin(mode string) *pgx.Batch {
	batch := new(pgx.Batch)
	batch.Queue("BEGIN ISOLATION LEVEL " + mode)
	batch.Queue(`SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
		set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true),
		set_config('plan_cache_mode', 'force_generic_plan', true), set_config('jit', 'off', true)`)
	return batch
}

// open makes the first round trip of a transaction, on the spent link if that has a
// connection. It tries again on another if this one proves to have been closed while it lay idle.
func open(pool *pgxpool.Pool, spent link, first func() *pgx.Batch) (l link, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), tripTimeout)
	defer cancel()
	for range 2 {
		batch := first()
		if l, spent = spent, (link{}); l.conn != nil {
			batch.QueuedQueries = slices.Insert(batch.QueuedQueries, 0, &pgx.QueuedQuery{SQL: "ROLLBACK"})
		} else if l.conn, err = pool.Acquire(ctx); err != nil {
			return l, err
		}
		if err = l.conn.SendBatch(ctx, batch).Close(); err == nil {
			return l, nil
		}
		broken := l.conn.Conn().IsClosed()
		if l.end(); !broken || ctx.Err() != nil {
			break
		}
		pool.Reset()
	}
	return link{}, err
}

func (l link) send(batch *pgx.Batch) error {
	ctx, cancel := context.WithTimeout(context.Background(), tripTimeout)
	defer cancel()
	return classify(l.conn.SendBatch(ctx, batch).Close())
}

// What the server says of a connection. One that is closed counts as idle.
const (
	idle          = 'I'
	inTransaction = 'T'
)

func (l link) status() byte {
	if raw := l.conn.Conn(); !raw.IsClosed() {
		return raw.PgConn().TxStatus()
	}
	return idle
}

// end rolls back unless the transaction has ended. If that fails, the pool drops
// the connection, which does the same.
func (l link) end() {
	if l.status() != idle {
		ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
		defer cancel()
		_, _ = l.conn.Exec(ctx, "ROLLBACK")
	}
	l.conn.Release()
}
