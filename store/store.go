// Package store defines what Cairn asks of a back end.
//
// A repository holds three things: objects, ordered key-value records, and
// numbered append-only logs. All are read in a snapshot and written together
// in one serial, durable transaction. The store knows nothing of runs, refs
// or receipts, so their rules hold on every back end that passes storetest.
package store

import (
	"context"
	"encoding/hex"
	"iter"
	"time"

	"github.com/cairn/cairn/codec"
)

// Repository is an open back end. It is safe for concurrent use.
type Repository interface {
	// ID identifies the repository for as long as it exists.
	ID() RepositoryID

	// View calls read once, on the calling goroutine, with a snapshot that
	// holds every acknowledged write and no write that is not durable.
	// Writers do not wait for it, but it keeps old pages alive: do not wait
	// on a socket inside it.
	View(ctx context.Context, read func(Snapshot) error, needs ...Needs) error

	// Update calls write at most once, possibly on another goroutine, while
	// no other transaction runs. If write returns an error, none of its
	// changes are kept. Either way Update returns only when all that write
	// saw and did is durable. After fault.Unavailable or fault.NoSpace the
	// transaction may or may not have been kept, but never in part. One that
	// only pins, unpins and deletes may succeed where others find no space.
	Update(ctx context.Context, write func(Tx) error, needs ...Needs) error

	// Prepare does the slow part of storing objects, on all cores, before a
	// transaction puts them. Their bytes must not change until it has ended.
	Prepare(ctx context.Context, objects []codec.Object) ([]Prepared, error)

	// GetObjects is a graph.Getter. It holds no snapshot while visit runs,
	// and admits each object to Memory before reading it.
	GetObjects(ctx context.Context, ids []codec.ID, visit func(i int, envelope []byte, err error) error) error

	// WaitLog returns once the log has more than after durable entries.
	WaitLog(ctx context.Context, name string, after uint64) error

	// Memory bounds the bytes of the objects being read and written.
	Memory() *Budget

	// Stats describes the repository as it is now.
	Stats(ctx context.Context) (Stats, error)

	// Check reads all that the back end keeps for itself, beside writers, and
	// reports where it is damaged or disagrees with itself. Whether an object's
	// bytes match its ID is for GetObjects to say.
	Check(ctx context.Context, report func(Damage)) error

	// Compact gives back the space of deleted objects, beside writers, and
	// returns how many bytes that was. It needs no free space to start with.
	Compact(ctx context.Context) (freed uint64, err error)

	// Close waits for running calls. Later ones are fault.Unavailable.
	Close() error
}

// Snapshot reads one state of a repository. It belongs to one goroutine and
// dies with the call that made it; what it returns belongs to the caller.
// An iterator ends after it has yielded an error.
type Snapshot interface {
	// Expect makes the reads that it names quick.
	Expect(needs Needs) error

	// Stat describes each object, in order. An absent one is no error: its
	// Info has only the ID.
	Stat(ids ...codec.ID) ([]Info, error)
	// Get returns an envelope that has been checked against its ID, or
	// fault.NotFound or fault.Corrupt. One that Compact has since removed is
	// not found, even by a snapshot that lists it.
	Get(id codec.ID) ([]byte, error)
	// Objects lists objects in order of ID.
	Objects(query Query) iter.Seq2[Info, error]
	// Referrers lists in order the stored objects, with IDs of from or above,
	// that link to target. The target need not be stored.
	Referrers(target, from codec.ID) iter.Seq2[codec.ID, error]

	// Record returns the value under a key.
	Record(key string) (value []byte, found bool, err error)
	// Records lists in byte order the records whose keys start with prefix
	// and are not below from.
	Records(prefix, from string) iter.Seq2[Record, error]

	// LogLength is the number of a log's last entry, or 0.
	LogLength(name string) (uint64, error)
	// Entries lists in order a log's entries with numbers above after.
	Entries(name string, after uint64) iter.Seq2[Entry, error]
}

// Tx is a write transaction. Its reads see its own writes, except that a
// running iterator sees none made since it began.
type Tx interface {
	Snapshot

	// Now is the time of the transaction, in UTC.
	Now() time.Time

	// PutObjects stores objects without looking at what they link to; Put is
	// the checked way. An object that is already stored has its put time
	// renewed, keeps its pin, and is healed if it was damaged.
	PutObjects(objects []Prepared, pin bool) (created []bool, err error)
	// SetPinned pins or unpins a stored object, or returns fault.NotFound.
	SetPinned(id codec.ID, pinned bool) error
	// DeleteObject removes an object, if it is stored, whatever refers to it.
	DeleteObject(id codec.ID) error

	// SetRecord stores a copy of value under key.
	SetRecord(key string, value []byte) error
	// DeleteRecord removes a record, if there is one.
	DeleteRecord(key string) error

	// Append adds a copy of value to a log and returns its number, from 1.
	Append(name string, value []byte) (uint64, error)
}

// Prepared is an object made ready by the repository that will store it.
type Prepared interface {
	Object() *codec.Object
}

// Info describes an object without its bytes.
type Info struct {
	ID      codec.ID
	Stored  bool
	Type    string
	Version uint64
	Size    int // of the envelope
	Links   int // how many different objects it links to
	Pinned  bool
	PutAt   time.Time // of the last put
	// Damaged says that a read since the repository was opened found the
	// stored bytes bad, so that whoever has the object should send it.
	Damaged bool
}

// Query selects objects. The zero value selects all.
type Query struct {
	From   codec.ID // the lowest ID
	Type   string
	Pinned bool // only pinned objects
}

// Matches reports whether an object has the type and pin that the query asks for.
func (q Query) Matches(info Info) bool {
	return (info.Pinned || !q.Pinned) && (q.Type == "" || q.Type == info.Type)
}

// Record is a key with its value.
type Record struct {
	Key   string
	Value []byte
}

// Entry is one entry of a log.
type Entry struct {
	Number uint64
	Value  []byte
}

// Stats describes a repository.
type Stats struct {
	Backend     string
	Format      int
	Objects     uint64
	ObjectBytes uint64 // of the plain envelopes
	DiskBytes   uint64
	// FreeBytes is the room left on the disk, if the back end can tell.
	FreeBytes *uint64
	// Commits counts the groups that this process has made durable.
	Commits uint64
	// WriteError says why writes are stopped, or is empty.
	WriteError string
	// Withheld says why Compact leaves some space taken, or is empty.
	Withheld string
}

// Damage is a fault in what a back end keeps for itself.
type Damage struct {
	// Place names the file or the table.
	Place  string
	Detail string
	// Lost says that writes are gone of which there is no other copy.
	Lost bool
	// Doubt says that this is worth knowing, but may well be no fault.
	Doubt bool
}

// RepositoryID is drawn at random when a repository is created.
type RepositoryID [16]byte

func (id RepositoryID) String() string { return hex.EncodeToString(id[:]) }
