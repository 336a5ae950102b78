// Package postgres is the shared back end: any number of daemons on one
// PostgreSQL database and, for large bodies, one S3 bucket.
//
// A group of transactions is one transaction of PostgreSQL's, under an advisory
// lock that is shared if the group only puts objects. A View is a read-only
// transaction, which Views that begin together share. Nothing is cached between
// transactions, and nothing rests on the state of a connection.
package postgres

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/postgres/bucket"
)

const (
	readConnections = 12
	totalsSlots     = 256
	// Other daemons' appends are polled for, since LISTEN does not pass a pooler.
	logPoll = 50 * time.Millisecond
)

// Options configures Open. The zero value is the default.
type Options struct {
	Logger *slog.Logger
}

// Repository is a store.Repository in a database.
type Repository struct {
	identity         Identity
	log              *slog.Logger
	readers, writers *pgxpool.Pool
	firstTrips       combiner
	spent            spentLink
	queue            *store.Queue
	bodies           *bodies
	memory           *store.Budget
	slot             int32 // in the totals

	calls      store.Calls
	logs       store.LogWatch
	commits    atomic.Uint64
	writeError atomic.Pointer[string]
}

// Open opens the repository in a database. Secrets come from the environment and
// the user's files, as for psql and the AWS tools.
func Open(ctx context.Context, databaseURL string, options Options) (_ *Repository, err error) {
	r := &Repository{
		log: cmp.Or(options.Logger, slog.New(slog.DiscardHandler)), memory: store.NewBudget(),
		slot: rand.Int32N(totalsSlots), logs: store.LogWatch{Poll: logPoll},
	}
	r.queue, r.bodies = store.NewQueue(r.beginGroup), &bodies{log: r.log}
	if r.readers, err = newPool(databaseURL, readConnections); err != nil {
		return nil, err
	}
	// The writer has a connection of its own, so that no reader can keep it waiting.
	if r.writers, err = newPool(databaseURL, 1); err != nil {
		r.readers.Close()
		return nil, err
	}
	if r.identity, err = readIdentity(ctx, r.readers); err == nil && r.identity.Bucket != "" {
		r.bodies.bucket, err = bucket.Open(r.identity.Bucket, r.identity.ID.String())
	}
	if err != nil {
		_ = r.Close()
		return nil, classify(err)
	}
	return r, nil
}

// ID implements store.Repository.
func (r *Repository) ID() store.RepositoryID { return r.identity.ID }

// Memory implements store.Repository.
func (r *Repository) Memory() *store.Budget { return r.memory }

// View implements store.Repository.
func (r *Repository) View(ctx context.Context, read func(store.Snapshot) error, needs ...store.Needs) error {
	if err := r.calls.Enter(ctx); err != nil {
		return err
	}
	defer r.calls.Leave()
	v := &viewer{repository: r}
	defer v.leave()
	var questions []question
	for _, need := range needs {
		questions = questionsOf(questions, need)
	}
	answers, err := v.ask(questions) // fixes the snapshot, even with no questions
	if err != nil {
		return err
	}
	s := &snapshot{ctx: ctx, bodies: r.bodies, ask: v.ask}
	s.learn(questions, answers)
	return read(s)
}

// Update implements store.Repository.
func (r *Repository) Update(ctx context.Context, write func(store.Tx) error, needs ...store.Needs) error {
	if err := r.calls.Enter(ctx); err != nil {
		return err
	}
	defer r.calls.Leave()
	return r.queue.Update(ctx, write, needs)
}

// WaitLog implements store.Repository.
func (r *Repository) WaitLog(ctx context.Context, name string, after uint64) error {
	return r.logs.Wait(ctx, r, name, after)
}

// Stats implements store.Repository.
func (r *Repository) Stats(ctx context.Context) (store.Stats, error) {
	if err := r.calls.Enter(ctx); err != nil {
		return store.Stats{}, err
	}
	defer r.calls.Leave()
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	stats := store.Stats{Backend: "postgres", Format: Format, Commits: r.commits.Load()}
	if text := r.writeError.Load(); text != nil {
		stats.WriteError = *text
	}
	var copied bool
	err := r.readers.QueryRow(ctx, "SELECT ("+isCopy+`), coalesce(sum(objects), 0)::int8, coalesce(sum(bytes), 0)::int8,
			(SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relnamespace = 'cairn'::regnamespace AND relkind = 'r')::int8 +
			(SELECT coalesce(sum(stored), 0) FROM cairn.objects WHERE bucket_key IS NOT NULL)
		FROM cairn.totals`).Scan(&copied, &stats.Objects, &stats.ObjectBytes, &stats.DiskBytes)
	if copied {
		stats.Withheld = copyNotice
	}
	return stats, classify(err)
}

// Close implements store.Repository.
func (r *Repository) Close() error {
	if r.calls.Close() {
		r.logs.Wake()
		r.readers.Close()
		r.writers.Close()
	}
	return nil
}
