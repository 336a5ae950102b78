package postgres

import (
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// column is an array of bytea, which pgx encodes without reflection.
type column = pgtype.FlatArray[[]byte]

const (
	fromAll   = " FROM unnest($1::bytea[], $2::bytea[], $3::int8[], $4::int4[]) WITH ORDINALITY q(name, start, number, most, n)"
	infoValue = "int4send(size) || int4send(links) || int8send(version) || int8send(put_at) || boolsend(pinned) || type"
	inPage    = " WHERE before < 1048576"
)

// No statement has a join that the planner could turn round: for a table that it saw
// empty, it would read the whole of that for as long as it keeps the plan.

// askByName answers the kinds of question that are a name and no more, given the names of each.
// A row starts with the number of its kind.
const askByName = `
	SELECT 0, key, value FROM cairn.records WHERE key = ANY($1) UNION ALL
	SELECT 1, name, int8send(number) FROM unnest($2::bytea[]) name, LATERAL (SELECT number FROM cairn.entries WHERE log = name ORDER BY number DESC LIMIT 1) last UNION ALL
	SELECT 2, id, ` + infoValue + " FROM cairn.objects WHERE id = ANY($3)"

// statements answer the other kinds, with the place of the question.
var statements = [kindCount]string{
	askBody: "SELECT n, int4send(size) || int4send(stored) || convert_to(coalesce(bucket_key, ''), 'UTF8'), CASE WHEN octet_length(body) <= number THEN body END" +
		fromAll + ", LATERAL (SELECT size, stored, bucket_key, body FROM cairn.objects WHERE id = name LIMIT 1) found",
	askRecords: "SELECT n, key, value" + fromAll + `, LATERAL (
		SELECT key, value, sum(octet_length(value)) OVER (ORDER BY key ROWS UNBOUNDED PRECEDING) - octet_length(value) AS before
		FROM cairn.records WHERE key >= start AND key < name ORDER BY key LIMIT most) page` + inPage,
	askEntries: "SELECT n, int8send(page.number), value" + fromAll + `, LATERAL (
		SELECT e.number, value, sum(octet_length(value)) OVER (ORDER BY e.number ROWS UNBOUNDED PRECEDING) - octet_length(value) AS before
		FROM cairn.entries e WHERE log = name AND e.number > q.number ORDER BY e.number LIMIT most) page` + inPage,
	askReferrers: "SELECT n, referrer, ''::bytea" + fromAll + `, LATERAL (
		SELECT referrer FROM cairn.links WHERE target = name AND referrer >= start ORDER BY referrer LIMIT most) page`,
	askObjects: "SELECT n, id, " + infoValue + fromAll + `, LATERAL (
		SELECT id, size, links, version, put_at, pinned, type FROM cairn.objects
		WHERE id >= start AND (name = '' OR type = name) AND (pinned OR number = 0) ORDER BY id LIMIT most) page`,
}

// queue adds the statements that answer questions to a batch. Once that has been
// sent, answers holds the rows of each.
func queue(batch *pgx.Batch, questions []question, answers [][]row) {
	var byKind [kindCount][]int
	for i, q := range questions {
		k := max(q.kind, lastByName)
		byKind[k], answers[i] = append(byKind[k], i), nil // an earlier try may have left rows
	}
	for k, indexes := range byKind {
		if len(indexes) == 0 {
			continue
		}
		if a := (&asking{questions: questions, answers: answers, indexes: indexes}); kind(k) == lastByName {
			a.queueByName(batch)
		} else {
			a.queueByPlace(batch, statements[k])
		}
	}
}

// asking is one statement's share of the questions.
type asking struct {
	questions []question
	answers   [][]row
	indexes   []int
	guessed   int // bytes
}

func (a *asking) add(i int, r row) {
	if a.questions[i].guess {
		if a.guessed += len(r.key) + len(r.value); a.guessed > maxRehearsalBytes {
			a.answers[i] = []row{{dropped: true}}
			return
		}
	}
	a.answers[i] = append(a.answers[i], r)
}

func (a *asking) queueByName(batch *pgx.Batch) {
	type named struct {
		kind kind
		name string
	}
	var names [lastByName + 1]column
	askers := make(map[named][]int, len(a.indexes))
	for n, i := range a.indexes {
		q := named{a.questions[i].kind, a.questions[i].name}
		if others := askers[q]; others != nil {
			askers[q] = append(others, i)
		} else {
			names[q.kind], askers[q] = append(names[q.kind], []byte(q.name)), a.indexes[n:n+1:n+1]
		}
	}
	batch.Queue(askByName, names[askRecord], names[askLength], names[askInfo]).Query(func(rows pgx.Rows) error {
		var k int32
		var name pgtype.DriverBytes
		var value []byte
		_, err := pgx.ForEachRow(rows, []any{&k, &name, &value}, func() error {
			for _, i := range askers[named{kind(k), string(name)}] {
				a.add(i, row{value: value})
			}
			return nil
		})
		return err
	})
}

func (a *asking) queueByPlace(batch *pgx.Batch, statement string) {
	count := len(a.indexes)
	names, froms, numbers, limits := make(column, count), make(column, count), make([]int64, count), make([]int32, count)
	for n, i := range a.indexes {
		q := &a.questions[i]
		names[n], froms[n], numbers[n], limits[n] = []byte(q.name), []byte(q.from), q.number, q.limit
	}
	batch.Queue(statement, names, froms, numbers, limits).Query(func(rows pgx.Rows) error {
		var n int64
		var key pgtype.DriverBytes
		var value []byte
		_, err := pgx.ForEachRow(rows, []any{&n, &key, &value}, func() error {
			a.add(a.indexes[n-1], row{key: string(key), value: value})
			return nil
		})
		return err
	})
}
