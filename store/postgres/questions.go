package postgres

import (
	"encoding/binary"
	"math"
	"strings"
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/store"
)

// question is one read. All are answered with rows of a key and a value, so that
// any number of them, from any number of callers, go in a statement for each kind.
type question struct {
	kind   kind
	name   string
	from   string
	number int64
	limit  int32
	// guess says that the answer may be dropped, if the trip has brought too much.
	guess bool
}

type row struct {
	key   string
	value []byte
	// dropped stands for all the rows of a guess.
	dropped bool
}

type kind int

const (
	askRecord    kind = iota // under the key name
	askLength                // of the log name
	askInfo                  // of the object name
	askBody                  // of the object name: where it is, and its bytes if they are at most number
	askRecords               // with keys of from or above, and below name
	askEntries               // of the log name, above number
	askReferrers             // of the object name, with IDs of from or above
	askObjects               // with IDs of from or above; of the type name, if any; pinned, if number is 1
	kindCount

	lastByName = askInfo
)

// A page ends with the row that takes its values to pageBytes.
const pageBytes = 1 << 20

func nameOf(id codec.ID) string { return string(id[:]) }

func idOf(name string) (id codec.ID) {
	copy(id[:], name)
	return id
}

func recordQuestion(key string) question  { return question{kind: askRecord, name: key} }
func lengthQuestion(name string) question { return question{kind: askLength, name: name} }
func infoQuestion(id codec.ID) question   { return question{kind: askInfo, name: nameOf(id)} }

func bodyQuestion(id codec.ID, most int) question {
	return question{kind: askBody, name: nameOf(id), number: int64(most)}
}

// Pages start short, since most listings want a row or two, and grow fast.
const (
	firstPage   = 8
	pageGrowth  = 16
	longestPage = 4096
)

func recordsQuestion(prefix, from string) question {
	return question{kind: askRecords, name: pastPrefix(prefix), from: max(prefix, from), limit: firstPage}
}

func entriesQuestion(name string, after uint64) question {
	return question{kind: askEntries, name: name, number: int64(min(after, math.MaxInt64)), limit: 1}
}

func referrersQuestion(target, from codec.ID) question {
	return question{kind: askReferrers, name: nameOf(target), from: nameOf(from), limit: firstPage}
}

func objectsQuestion(query store.Query) question {
	q := question{kind: askObjects, name: query.Type, from: nameOf(query.From), limit: firstPage * pageGrowth}
	if query.Pinned {
		q.number = 1
	}
	return q
}

// pastPrefix returns a string above every key that has the prefix, and above no other that follows.
func pastPrefix(prefix string) string {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] < 0xff {
			return prefix[:i] + string([]byte{prefix[i] + 1})
		}
	}
	return pastAllKeys
}

var pastAllKeys = strings.Repeat("\xff", store.MaxKeySize+1)

// next returns the question for the page that follows, if there may be one.
func (q question) next(page []row) (_ question, more bool) {
	size := 0
	for _, r := range page {
		size += len(r.value)
	}
	if len(page) < int(q.limit) && size < pageBytes {
		return q, false
	}
	last := page[len(page)-1].key
	if q.limit = min(q.limit*pageGrowth, longestPage); q.kind == askEntries {
		q.number = int64(numberOf(last))
	} else {
		q.from = last + "\x00"
	}
	return q, true
}

func numberOf[T string | []byte](b T) uint64 { return binary.BigEndian.Uint64([]byte(b)) }

// parseInfo reads infoValue.
func parseInfo(id codec.ID, b []byte) store.Info {
	order := binary.BigEndian
	return store.Info{
		ID: id, Stored: true, Size: int(order.Uint32(b)), Links: int(order.Uint32(b[4:])), Version: order.Uint64(b[8:]),
		PutAt: time.Unix(0, int64(order.Uint64(b[16:]))).UTC(), Pinned: b[24] == 1, Type: string(b[25:]),
	}
}

// smallBody is the most bytes that are fetched without knowing that they are few.
const smallBody = 4 << 10

// questionsOf appends those that needs foresee.
func questionsOf(all []question, needs store.Needs) []question {
	for _, key := range needs.Records {
		all = append(all, recordQuestion(key))
	}
	for _, prefix := range needs.Prefixes {
		all = append(all, recordsQuestion(prefix, ""))
	}
	for _, name := range needs.Logs {
		all = append(all, lengthQuestion(name))
	}
	for _, entry := range needs.Entries {
		all = append(all, entriesQuestion(entry.Log, entry.Number-1))
	}
	for _, id := range needs.Objects {
		all = append(all, infoQuestion(id))
	}
	for _, id := range needs.Bodies {
		all = append(all, bodyQuestion(id, smallBody))
	}
	for _, id := range needs.Referrers {
		all = append(all, referrersQuestion(id, codec.ID{}))
	}
	for _, put := range needs.Puts {
		object := put.Object()
		if all = append(all, infoQuestion(object.ID)); len(object.Links) <= longestPage {
			for _, link := range store.CheckedLinks(object) {
				all = append(all, infoQuestion(link.ID))
			}
		}
	}
	return all
}
