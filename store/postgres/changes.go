package postgres

import (
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/codec"
)

const addToTotals = " ON CONFLICT (slot) DO UPDATE SET objects = totals.objects + excluded.objects, bytes = totals.bytes + excluded.bytes"

const deleteObjects = `
	WITH unlinked AS (DELETE FROM cairn.links WHERE referrer = ANY($2)),
		gone AS (DELETE FROM cairn.objects WHERE id = ANY($2) RETURNING size)
	INSERT INTO cairn.totals SELECT $1, -count(*), -coalesce(sum(size), 0) FROM gone` + addToTotals

// insertObjects takes the arguments of putColumns.
const insertObjects = `
	INSERT INTO cairn.objects AS o (put_at, id, type, version, size, stored, links, pinned, bucket_key, body)
	SELECT $2, unnest($3::bytea[]), unnest($4::bytea[]), unnest($5::int8[]), unnest($6::int4[]), unnest($7::int4[]),
		unnest($8::int4[]), unnest($9::bool[]), nullif(unnest($10::text[]), ''), unnest($11::bytea[])`

// putObjects may run beside another daemon's. It takes rows in order of ID, and
// the totals last, so that neither can wait for the other in a circle. A row that
// was inserted, not updated, has no xmax.
const putObjects = "WITH put AS (" + insertObjects + `
		ON CONFLICT (id) DO UPDATE SET put_at = excluded.put_at, pinned = o.pinned OR excluded.pinned,
			type = excluded.type, version = excluded.version, size = excluded.size, links = excluded.links,
			stored = CASE WHEN excluded.stored = 0 THEN o.stored ELSE excluded.stored END,
			bucket_key = CASE WHEN excluded.stored = 0 THEN o.bucket_key ELSE excluded.bucket_key END,
			body = CASE WHEN excluded.stored = 0 OR excluded.body = o.body THEN o.body ELSE excluded.body END
		RETURNING size, xmax = 0 AS created)
	INSERT INTO cairn.totals SELECT $1, count(*), coalesce(sum(size), 0) FROM put WHERE created` + addToTotals

// writeAlone is all that most groups under the exclusive lock write. The other daemons
// wait for it, so it is one statement, and its objects are known to be absent.
const writeAlone = "WITH put AS (" + insertObjects + `),
	counted AS (INSERT INTO cairn.totals SELECT $1, cardinality($3), $18 WHERE cardinality($3) > 0` + addToTotals + `),
	dropped AS (DELETE FROM cairn.records WHERE key = ANY($12)),
	kept AS (INSERT INTO cairn.records SELECT unnest($13::bytea[]), unnest($14::bytea[]) ON CONFLICT (key) DO UPDATE SET value = excluded.value)
	INSERT INTO cairn.entries (log, number, value) SELECT unnest($15::bytea[]), unnest($16::int8[]), unnest($17::bytea[])`

const (
	putLinks = "INSERT INTO cairn.links SELECT unnest($1::bytea[]), unnest($2::bytea[]) ON CONFLICT DO NOTHING"
	setPins  = "UPDATE cairn.objects SET pinned = $2 WHERE id = ANY($1)"
)

// linksPerStatement keeps each statement, and so each silence of the daemon, short.
const linksPerStatement = 1 << 15

// queueChanges adds the statements for what the group has changed.
func (t *tx) queueChanges(batch *pgx.Batch, slot int32) {
	absent := t.queueObjects(batch, slot)
	if len(absent.ids)+len(t.records)+len(t.appended) == 0 {
		return
	}
	var deleted, keys, values column
	for key, value := range t.records {
		if value == nil {
			deleted = append(deleted, []byte(key))
		} else {
			keys, values = append(keys, []byte(key)), append(values, value)
		}
	}
	var logs, entries column
	var numbers []int64
	for name, log := range t.appended {
		for i, entry := range log.entries {
			logs, numbers, entries = append(logs, []byte(name)), append(numbers, int64(log.length)+int64(i)+1), append(entries, entry)
		}
	}
	batch.Queue(writeAlone, append(absent.arguments(slot, t.now), deleted, keys, values, logs, numbers, entries, absent.bytes)...)
}

// queueObjects leaves out the objects that no other daemon can have put, and returns them.
func (t *tx) queueObjects(batch *pgx.Batch, slot int32) (absent putColumns) {
	var deleted, targets, referrers column
	repinned := map[bool]column{}
	var puts putColumns
	ids := slices.SortedFunc(maps.Keys(t.objects), codec.ID.Compare)
	for i := range ids {
		c, id := t.objects[ids[i]], ids[i][:]
		if c.deleted {
			deleted = append(deleted, id)
		}
		if c.pinSet && !c.created {
			repinned[c.info.Pinned] = append(repinned[c.info.Pinned], id)
		}
		if c.put == nil {
			continue
		}
		if c.created && !t.onlyPuts {
			absent.add(c.put, c.info.Pinned)
		} else {
			puts.add(c.put, c.info.Pinned)
		}
		for n := range c.put.targets {
			targets, referrers = append(targets, c.put.targets[n][:]), append(referrers, id)
		}
	}
	if len(deleted) > 0 {
		batch.Queue(deleteObjects, slot, deleted)
	}
	for from := 0; from < len(targets); from += linksPerStatement {
		to := min(from+linksPerStatement, len(targets))
		batch.Queue(putLinks, targets[from:to], referrers[from:to])
	}
	if len(puts.ids) > 0 {
		batch.Queue(putObjects, puts.arguments(slot, t.now)...)
	}
	for pinned, ids := range repinned {
		batch.Queue(setPins, ids, pinned)
	}
	return absent
}

type putColumns struct {
	ids, types, bodies   column
	versions             []int64
	sizes, stored, links []int32
	pins                 []bool
	bucketKeys           []string
	bytes                int64 // the sum of the sizes
}

func (c *putColumns) add(p *prepared, pinned bool) {
	c.bytes += int64(len(p.object.Bytes))
	c.ids, c.types, c.bodies = append(c.ids, p.object.ID[:]), append(c.types, []byte(p.object.Type)), append(c.bodies, p.body)
	c.versions, c.pins, c.bucketKeys = append(c.versions, int64(p.object.Version)), append(c.pins, pinned), append(c.bucketKeys, p.bucketKey)
	c.sizes, c.stored, c.links = append(c.sizes, int32(len(p.object.Bytes))), append(c.stored, int32(p.stored)), append(c.links, int32(len(p.targets)))
}

func (c *putColumns) arguments(slot int32, now time.Time) []any {
	return []any{slot, now.UnixNano(), c.ids, c.types, c.versions, c.sizes, c.stored, c.links, c.pins, c.bucketKeys, c.bodies}
}
