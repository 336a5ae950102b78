package bolt

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store/journal"
)

const (
	catalogueName = "cairn.db"
	// mapSize is address space only. With it bbolt need not remap, which
	// would wait for the longest reader and hold up all the others.
	mapSize    = 64 << 30
	growthStep = 256 << 10
	pageFill   = 0.75
)

var (
	bucketName = []byte("cairn")
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// catalogue is cairn.db: one bucket in which every value ends in a checksum of
// its key and itself, since bbolt has none on its data pages.
type catalogue struct {
	db *bbolt.DB
}

func catalogueDamage(cause string) error {
	return fault.Errorf(fault.Corrupt, "%s is damaged (%s): run 'cairn stop' and move the file away, and the next start rebuilds it from the journal", catalogueName, cause)
}

// guard turns the panics and memory faults that bad pages cause in bbolt into
// an error. Use it as: defer guard(&err, debug.SetPanicOnFault(true)).
func guard(err *error, wasSet bool) {
	debug.SetPanicOnFault(wasSet)
	if cause := recover(); cause != nil {
		*err = catalogueDamage(fmt.Sprint(cause))
	}
}

// openCatalogue opens a file that exists and is not empty. bbolt would take
// either for a new database.
func openCatalogue(path string) (c *catalogue, err error) {
	var file *os.File
	defer func() {
		if err != nil && file != nil {
			_ = file.Close() // after a panic bbolt has not
		}
	}()
	defer guard(&err, debug.SetPanicOnFault(true))
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{
		Timeout:         time.Second,
		InitialMmapSize: mapSize,
		FreelistType:    bbolt.FreelistMapType,
		NoStatistics:    true,
		OpenFile: func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
			file, err = os.OpenFile(name, flag, mode)
			return file, err
		},
	})
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	db.AllocSize = growthStep
	return &catalogue{db: db}, nil
}

// createCatalogue makes a catalogue that appears whole or not at all.
func createCatalogue(dir journal.Dir, start checkpoint) error {
	const temporary = catalogueName + ".new"
	if err := dir.Remove(temporary); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	c, err := openCatalogue(filepath.Join(dir.Name(), temporary))
	if err != nil {
		return err
	}
	err = c.db.Update(func(tx *bbolt.Tx) error {
		_, err := tx.CreateBucket(bucketName)
		return err
	})
	if err == nil {
		err = c.write([]item{newItem(firstKey, nil), start.item(), newItem(lastKey, nil)})
	}
	if err := errors.Join(err, c.db.Close()); err != nil {
		return err
	}
	if err := dir.Rename(temporary, catalogueName); err != nil {
		return err
	}
	return dir.Sync()
}

// write commits items in one bbolt transaction.
func (c *catalogue) write(items []item) (err error) {
	defer guard(&err, debug.SetPanicOnFault(true))
	size := 0
	for _, it := range items {
		size += len(it.data) + crc32.Size
	}
	arena := make([]byte, 0, size) // bbolt keeps the values until it commits
	return c.db.Update(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket(bucketName)
		bucket.FillPercent = pageFill
		for _, it := range items {
			start := len(arena)
			arena = append(arena, it.data...)
			arena = binary.LittleEndian.AppendUint32(arena, crc32.Checksum(arena[start:], castagnoli))
			key, value := arena[start:][:it.keySize], arena[start:][it.keySize:]
			var err error
			if it.deleted {
				err = bucket.Delete(key)
			} else {
				err = bucket.Put(key, value)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// catalogueView is a read transaction.
type catalogueView struct {
	tx *bbolt.Tx
	// lookups serves every get; scans have cursors of their own.
	lookups *bbolt.Cursor
	key     []byte
}

func (c *catalogue) view() (*catalogueView, error) {
	tx, err := c.db.Begin(false)
	if err != nil {
		return nil, fault.Errorf(fault.Unavailable, "reading %s: %w", catalogueName, err)
	}
	return &catalogueView{tx: tx}, nil
}

func (v *catalogueView) close() { _ = v.tx.Rollback() }

func (v *catalogueView) newCursor() (*bbolt.Cursor, error) {
	bucket := v.tx.Bucket(bucketName)
	if bucket == nil {
		return nil, catalogueDamage("its bucket is missing")
	}
	return bucket.Cursor(), nil
}

func intact(key, value []byte) bool {
	n := len(value) - crc32.Size
	return n >= 0 && crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value[:n]) == binary.LittleEndian.Uint32(value[n:])
}

// seek returns the first entry at or above key. If that is not key itself, it
// checks that the entries on both sides are intact and in order, since key may
// be one of them with a flipped bit, and leaves the cursor on the lower one.
func (v *catalogueView) seek(cursor *bbolt.Cursor, key string) (found, value []byte, err error) {
	v.key = append(v.key[:0], key...)
	found, value = cursor.Seek(v.key)
	if !intact(found, value) || string(found) < key {
		return nil, nil, catalogueDamage("an entry fails its checksum or is out of order")
	}
	if string(found) != key {
		if below, value := cursor.Prev(); !intact(below, value) || string(below) >= key {
			return nil, nil, catalogueDamage("a neighbouring entry fails its checksum or is out of order")
		}
	}
	return found, value[:len(value)-crc32.Size], nil
}

func (v *catalogueView) get(key string) (_ string, _ bool, err error) {
	defer guard(&err, debug.SetPanicOnFault(true))
	if v.lookups == nil {
		if v.lookups, err = v.newCursor(); err != nil {
			return "", false, err
		}
	}
	found, value, err := v.seek(v.lookups, key)
	if err != nil || string(found) != key {
		return "", false, err
	}
	return string(value), true, nil
}

// catalogueCursor walks the catalogue. It must not be moved past lastKey.
type catalogueCursor struct {
	cursor     *bbolt.Cursor
	key, value string
}

func (v *catalogueView) scan(from string) (c catalogueCursor, err error) {
	defer guard(&err, debug.SetPanicOnFault(true))
	if c.cursor, err = v.newCursor(); err != nil {
		return c, err
	}
	key, value, err := v.seek(c.cursor, from)
	c.key, c.value = string(key), string(value)
	if err == nil && c.key != from {
		c.cursor.Next()
	}
	return c, err
}

func (c *catalogueCursor) next() (err error) {
	defer guard(&err, debug.SetPanicOnFault(true))
	key, value := c.cursor.Next()
	if !intact(key, value) || string(key) <= c.key {
		return catalogueDamage("an entry fails its checksum or is out of order")
	}
	c.key, c.value = string(key), string(value[:len(value)-crc32.Size])
	return nil
}
