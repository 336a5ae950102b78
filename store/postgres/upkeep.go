package postgres

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/postgres/bucket"
)

// orphanAge is how long a key stays in the bucket after no row names it. That
// covers uploads whose row is still to come, readers, and a restore of the
// database to an earlier time of the day.
const orphanAge = 24 * time.Hour

// noteOrphans takes keys that are in the bucket, and returns those that may go.
const noteOrphans = `
	WITH unnamed AS (SELECT k FROM unnest($1::text[]) k WHERE NOT EXISTS (SELECT FROM cairn.objects WHERE bucket_key = k)),
		noted AS (INSERT INTO cairn.orphans SELECT k FROM unnamed ON CONFLICT DO NOTHING)
	SELECT k FROM unnamed JOIN cairn.orphans ON bucket_key = k WHERE since < now() - $2::interval`

// Compact implements store.Repository. The space of deleted rows becomes free for
// new ones, and that of the bucket comes back a day after its objects went.
func (r *Repository) Compact(ctx context.Context) (freed uint64, err error) {
	if err := r.calls.Enter(ctx); err != nil {
		return 0, err
	}
	defer r.calls.Leave()
	copied, err := r.isCopy(ctx)
	if copied {
		r.log.Warn(copyNotice)
	} else if err == nil && r.bodies.bucket != nil {
		err = r.bodies.bucket.List(ctx, func(page []bucket.Entry) error {
			reaped, err := r.reap(ctx, page)
			freed += reaped
			return err
		})
	}
	if err == nil {
		_, err = r.readers.Exec(ctx, "VACUUM (SKIP_LOCKED) cairn.objects, cairn.links")
	}
	return freed, classify(err)
}

const (
	claimBucket = "INSERT INTO cairn.home VALUES (cairn.here())"
	copyNotice  = "this database may be a copy: it was restored, promoted or recovered after a crash. So gc deletes nothing from the bucket. " +
		"If no other database uses that, run in this one: " + claimBucket
)

// isCopy asks whether the bucket may hold bodies that another database names.
const isCopy = "SELECT bucket <> '' AND NOT EXISTS (SELECT FROM cairn.home WHERE place = cairn.here()) FROM cairn.repository"

func (r *Repository) isCopy(ctx context.Context) (copied bool, err error) {
	err = r.readers.QueryRow(ctx, isCopy).Scan(&copied)
	return copied, err
}

func (r *Repository) reap(ctx context.Context, page []bucket.Entry) (freed uint64, err error) {
	// To the rows of another repository or a later format, every key might look unnamed.
	if identity, err := readIdentity(ctx, r.readers); err != nil || identity != r.identity {
		return 0, cmp.Or(err, errReplaced)
	}
	sizes := make(map[string]int64, len(page))
	keys := make([]string, 0, len(page))
	for _, entry := range page {
		if isBodyKey(entry.Key) {
			sizes[entry.Key], keys = entry.Size, append(keys, entry.Key)
		}
	}
	rows, _ := r.readers.Query(ctx, noteOrphans, keys, orphanAge) // the rows keep the error
	old, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil || len(old) == 0 {
		return 0, err
	}
	if err := r.bodies.bucket.Remove(ctx, old); err != nil {
		return 0, err
	}
	for _, key := range old {
		freed += uint64(sizes[key])
	}
	_, err = r.readers.Exec(ctx, "DELETE FROM cairn.orphans WHERE bucket_key = ANY($1)", old)
	return freed, err
}

// isBodyKey spares whatever someone else has put among the bodies.
func isBodyKey(key string) bool {
	name, suffix, _ := strings.Cut(key, ".")
	_, err := codec.ParseID(name)
	return err == nil && suffix != "" && strings.Trim(suffix, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == ""
}

// checks are statements that count faults, each in one snapshot.
var checks = []struct {
	table, statement, detail string
	lost                     bool
}{
	{"cairn.totals", `SELECT ((SELECT (count(*), coalesce(sum(size), 0)::numeric) FROM cairn.objects) IS DISTINCT FROM
		(SELECT (coalesce(sum(objects), 0)::int8, coalesce(sum(bytes), 0)) FROM cairn.totals))::int`, "the totals differ from the objects' (%d)", false},
	{"cairn.links", "SELECT count(*) FROM cairn.links WHERE NOT EXISTS (SELECT FROM cairn.objects WHERE id = referrer)", "%d links are of no object", false},
	{"cairn.links", `SELECT count(*) FROM cairn.objects LEFT JOIN (SELECT referrer, count(*) AS found FROM cairn.links GROUP BY referrer) l ON referrer = id
		WHERE links > coalesce(found, 0)`, "%d objects lack some of their links here; put them again", false},
	{"cairn.entries", "SELECT coalesce(sum(lost), 0)::int8 FROM (SELECT max(number) - count(*) AS lost FROM cairn.entries GROUP BY log) logs", "%d entries of logs are gone", true},
}

// Check implements store.Repository.
func (r *Repository) Check(ctx context.Context, report func(store.Damage)) error {
	if err := r.calls.Enter(ctx); err != nil {
		return err
	}
	defer r.calls.Leave()
	if copied, err := r.isCopy(ctx); err != nil {
		return classify(err)
	} else if copied {
		report(store.Damage{Place: "cairn.home", Detail: copyNotice, Doubt: true})
	}
	for _, check := range checks {
		var faults int64
		if err := r.readers.QueryRow(ctx, check.statement).Scan(&faults); err != nil {
			return classify(err)
		}
		if faults > 0 {
			report(store.Damage{Place: check.table, Detail: fmt.Sprintf(check.detail, faults), Lost: check.lost})
		}
	}
	return nil
}

// Repair makes again what the objects' rows determine, while writers wait.
func (r *Repository) Repair(ctx context.Context) error {
	if err := r.calls.Enter(ctx); err != nil {
		return err
	}
	defer r.calls.Leave()
	held, _, err := r.lock(r.readers, func(state *serverState) *pgx.Batch {
		batch := new(pgx.Batch) // not begin, whose plans are wrong for whole tables
		batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE")
		queueLock(batch, false, state)
		return batch
	})
	if err != nil {
		return err
	}
	defer held.end()
	_, err = held.conn.Exec(ctx, `
		DELETE FROM cairn.links WHERE NOT EXISTS (SELECT FROM cairn.objects WHERE id = referrer);
		DELETE FROM cairn.totals;
		INSERT INTO cairn.totals SELECT 0, count(*), coalesce(sum(size), 0) FROM cairn.objects;
		COMMIT`)
	return classify(err)
}
