package postgres

import (
	"bytes"
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cairn/cairn/codec/fault"
)

// The advisory locks of a database: "cairn", and a number.
const (
	writeLock  int64 = 0x636169726e<<16 + 1
	createLock       = writeLock + 1
)

const (
	// A holder of the lock that the server has waited for so long is evicted.
	stallLimit = "4s"
	// A writer looks for such a holder this often, and gives up after lockTries.
	lockTimeout = "1s"
	lockTries   = 20
)

var errReplaced = fault.Errorf(fault.Unavailable, "the database now holds another repository than when the daemon started")

// serverState is what a writer checks, and the time at which it got the lock.
type serverState struct {
	settings
	version int
	id      []byte
	now     time.Time
}

// queueLock makes each read that follows see all that earlier holders committed. The
// checks come first, while no other daemon waits for them. They hold to the end of the
// transaction against whoever replaces the repository or locks its table to upgrade it.
func queueLock(batch *pgx.Batch, shared bool, state *serverState) {
	// synchronous_commit is fixed, or a reload could turn it off between the check and the commit.
	batch.Queue("SELECT " + settingColumns + `, version, id,
		set_config('lock_timeout', '` + lockTimeout + `', true), set_config('idle_in_transaction_session_timeout', '` + stallLimit + `', true),
		set_config('synchronous_commit', current_setting('synchronous_commit'), true) FROM cairn.repository`).QueryRow(func(r pgx.Row) error {
		return r.Scan(append(state.targets(), &state.version, &state.id, nil, nil, nil)...)
	})
	const onceLocked = "SELECT clock_timestamp(), set_config('lock_timeout', '0', true) FROM "
	take := onceLocked + "pg_advisory_xact_lock($1)"
	if shared {
		take = onceLocked + "pg_advisory_xact_lock_shared($1)"
	}
	batch.Queue(take, writeLock).QueryRow(func(r pgx.Row) error { return r.Scan(&state.now, nil) })
}

func (s *serverState) check(identity Identity) error {
	if !bytes.Equal(s.id, identity.ID[:]) {
		return errReplaced
	}
	if err := checkVersion(s.version); err != nil {
		return err
	}
	return s.settings.check()
}

// evict ends the sessions that hold the lock while their daemon says nothing. The
// server's own timeout does not, for one that froze in the middle of a message.
const evict = `
	SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
	WHERE locktype = 'advisory' AND granted AND classid::int8 << 32 | objid::int8 = $1 AND objsubid = 1
		AND datname = current_database() AND wait_event_type = 'Client' AND state_change < now() - $2::text::interval`

// lock begins a transaction that holds the write lock, on a server that is still
// fit for it. first queues its BEGIN, the lock and whatever else it starts with.
func (r *Repository) lock(pool *pgxpool.Pool, first func(*serverState) *pgx.Batch) (l link, state serverState, err error) {
	err = r.awaitLock(func() (err error) {
		l, err = open(pool, link{}, func() *pgx.Batch { return first(&state) })
		return err
	})
	if err == nil {
		if err = state.check(r.identity); err != nil {
			l.end()
		}
	}
	return l, state, classify(err)
}

// awaitLock calls take until it has got the lock, or fails for another reason.
func (r *Repository) awaitLock(take func() error) error {
	for try := 1; ; try++ {
		err := take()
		if stateOf(err) != lockNotAvailable {
			return err
		}
		if try == lockTries {
			return fault.Errorf(fault.Unavailable, "another daemon has held the database's write lock for %d seconds", lockTries)
		}
		ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
		if evicted, err := r.writers.Exec(ctx, evict, writeLock, stallLimit); err != nil {
			r.log.Warn("a stalled holder of the write lock cannot be evicted", "error", err)
		} else if evicted.RowsAffected() > 0 {
			r.log.Warn("evicted a stalled holder of the write lock")
		}
		cancel()
	}
}
