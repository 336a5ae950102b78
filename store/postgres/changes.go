package postgres

import (
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/codec"
)

const addToTotals = " ON CONFLICT (slot) DO UPDATE SET objects = totals.objects + excluded.objects, bytes = totals.bytes + excluded.bytes"

const deleteObjects = `
	WITH unlinked AS (DELETE FROM cairn.links WHERE referrer = ANY($2)),
		gone AS (DELETE FROM cairn.objects WHERE id = ANY($2) RETURNING size)
	INSERT INTO cairn.totals SELECT $1, -count(*), -coalesce(sum(size), 0) FROM gone` + addToTotals

// putObjects may run beside another daemon's. It takes rows in order of ID, and
// the totals last, so that neither can wait for the other in a circle. A row that
// was inserted, not updated, has no xmax.
const putObjects = `
	WITH put AS (
		INSERT INTO cairn.objects AS o (put_at, id, type, version, size, stored, links, pinned, bucket_key, body)
		SELECT $2, unnest($3::bytea[]), unnest($4::bytea[]), unnest($5::int8[]), unnest($6::int4[]), unnest($7::int4[]),
			unnest($8::int4[]), unnest($9::bool[]), nullif(unnest($10::text[]), ''), unnest($11::bytea[])
		ON CONFLICT (id) DO UPDATE SET put_at = excluded.put_at, pinned = o.pinned OR excluded.pinned,
			type = excluded.type, version = excluded.version, size = excluded.size, links = excluded.links,
			stored = CASE WHEN excluded.stored = 0 THEN o.stored ELSE excluded.stored END,
			bucket_key = CASE WHEN excluded.stored = 0 THEN o.bucket_key ELSE excluded.bucket_key END,
			body = CASE WHEN excluded.stored = 0 OR excluded.body = o.body THEN o.body ELSE excluded.body END
		RETURNING size, xmax = 0 AS created)
	INSERT INTO cairn.totals SELECT $1, count(*), coalesce(sum(size), 0) FROM put WHERE created` + addToTotals

const (
	putLinks      = "INSERT INTO cairn.links SELECT unnest($1::bytea[]), unnest($2::bytea[]) ON CONFLICT DO NOTHING"
	setPins       = "UPDATE cairn.objects SET pinned = $2 WHERE id = ANY($1)"
	deleteRecords = "DELETE FROM cairn.records WHERE key = ANY($1)"
	setRecords    = "INSERT INTO cairn.records SELECT unnest($1::bytea[]), unnest($2::bytea[]) ON CONFLICT (key) DO UPDATE SET value = excluded.value"
	appendEntries = "INSERT INTO cairn.entries (log, number, value) SELECT unnest($1::bytea[]), unnest($2::int8[]), unnest($3::bytea[])"
)

// linksPerStatement keeps each statement, and so each silence of the daemon, short.
const linksPerStatement = 1 << 15

// queueChanges adds a statement for each kind of change that the group has made.
func (t *tx) queueChanges(batch *pgx.Batch, slot int32) {
	t.queueObjects(batch, slot)
	var deleted, keys, values column
	for key, value := range t.records {
		if value == nil {
			deleted = append(deleted, []byte(key))
		} else {
			keys, values = append(keys, []byte(key)), append(values, value)
		}
	}
	queueAny(batch, len(deleted), deleteRecords, deleted)
	queueAny(batch, len(keys), setRecords, keys, values)

	var logs, entries column
	var numbers []int64
	for name, log := range t.appended {
		for i, entry := range log.entries {
			logs, numbers, entries = append(logs, []byte(name)), append(numbers, int64(log.length)+int64(i)+1), append(entries, entry)
		}
	}
	queueAny(batch, len(logs), appendEntries, logs, numbers, entries)
}

// queueAny leaves out a statement that has no rows.
func queueAny(batch *pgx.Batch, rows int, statement string, columns ...any) {
	if rows > 0 {
		batch.Queue(statement, columns...)
	}
}

func (t *tx) queueObjects(batch *pgx.Batch, slot int32) {
	var deleted, targets, referrers column
	repinned := map[bool]column{}
	var puts putColumns
	ids := slices.SortedFunc(maps.Keys(t.objects), codec.ID.Compare)
	for i := range ids {
		c, id := t.objects[ids[i]], ids[i][:]
		if c.deleted {
			deleted = append(deleted, id)
		}
		if c.pinSet {
			repinned[c.info.Pinned] = append(repinned[c.info.Pinned], id)
		}
		if c.put != nil {
			puts.add(c.put, c.info.Pinned)
			for n := range c.put.targets {
				targets, referrers = append(targets, c.put.targets[n][:]), append(referrers, id)
			}
		}
	}
	queueAny(batch, len(deleted), deleteObjects, slot, deleted)
	for from := 0; from < len(targets); from += linksPerStatement {
		to := min(from+linksPerStatement, len(targets))
		batch.Queue(putLinks, targets[from:to], referrers[from:to])
	}
	queueAny(batch, len(puts.ids), putObjects, slot, t.now.UnixNano(),
		puts.ids, puts.types, puts.versions, puts.sizes, puts.stored, puts.links, puts.pins, puts.bucketKeys, puts.bodies)
	for pinned, ids := range repinned {
		batch.Queue(setPins, ids, pinned)
	}
}

type putColumns struct {
	ids, types, bodies   column
	versions             []int64
	sizes, stored, links []int32
	pins                 []bool
	bucketKeys           []string
}

func (c *putColumns) add(p *prepared, pinned bool) {
	c.ids, c.types, c.bodies = append(c.ids, p.object.ID[:]), append(c.types, []byte(p.object.Type)), append(c.bodies, p.body)
	c.versions, c.pins, c.bucketKeys = append(c.versions, int64(p.object.Version)), append(c.pins, pinned), append(c.bucketKeys, p.bucketKey)
	c.sizes, c.stored, c.links = append(c.sizes, int32(len(p.object.Bytes))), append(c.stored, int32(p.stored)), append(c.links, int32(len(p.targets)))
}
