package bolt

import (
	"bytes"
	"encoding/binary"
	"runtime/debug"
	"strings"

	"go.etcd.io/bbolt"
)

// write commits items, which are in order, in one bbolt transaction.
func (c *catalogue) write(items []item) (err error) {
	defer guard(&err, debug.SetPanicOnFault(true))
	return c.update(func(tx *bbolt.Tx) error {
		old, err := newCursor(tx)
		if err != nil {
			return err
		}
		// Planned first, since a cursor does not survive changes to its pages.
		p := plan{old: old, writes: make([]entry, 0, 2*len(items))}
		for _, it := range items {
			if err := p.add(it); err != nil {
				return err
			}
		}
		p.link(p.old.at.key)
		return p.apply(tx.Bucket(bucketName), fillFor(items, tx.Size()))
	})
}

// fillFor leaves room in pages for later keys, except among log entries, which only ever
// grow at the end. Their table sorts before the rest. Random keys in a large catalogue
// arrive one to a page, and pages then stay fullest if they split in the middle.
func fillFor(items []item, catalogueSize int64) float64 {
	switch {
	case strings.HasPrefix(items[len(items)-1].key(), entryTable):
		return 1
	case items[len(items)/2].key() >= objectTable && catalogueSize > 4*defaultTailSize:
		return 0.5
	}
	return pageFill
}

// plan merges items with the entries around them, which must be written again
// when their next key changes.
type plan struct {
	old cursor // at the first old entry above the last item
	// last is the last entry so far that will be kept. Its next key is not
	// known yet. It has stored bytes if it is an old one.
	last      entry
	lastValue []byte

	writes []entry // with no stored bytes for a deletion
	arena  []byte
}

func (p *plan) add(it item) error {
	data := append(p.allocate(len(it.data)), it.data...)
	key := data[:it.keySize]
	if p.last.key == nil || bytes.Compare(key, p.old.at.key) > 0 {
		if p.last.key != nil {
			p.link(p.old.at.key)
		}
		err := p.old.seek(key)
		if err == nil {
			p.last, err = p.old.below(key)
		}
		if err != nil {
			return err
		}
		p.lastValue = p.last.value()
	}
	if bytes.Equal(key, p.old.at.key) {
		if err := p.old.next(); err != nil {
			return err
		}
	}
	if it.deleted {
		p.writes = append(p.writes, entry{key: key})
		return nil
	}
	p.link(key)
	p.last, p.lastValue = entry{key: key}, data[it.keySize:]
	return nil
}

// link finishes the last entry, now that its next key is known.
func (p *plan) link(next []byte) {
	if p.last.stored == nil || !p.last.precedes(next) {
		p.put(p.last.key, p.lastValue, next)
	}
}

func (p *plan) put(key, value, next []byte) {
	b := append(append(p.allocate(len(key)+len(value)+sumsSize), key...), value...)
	b = binary.LittleEndian.AppendUint32(b, sum(next))
	b = binary.LittleEndian.AppendUint32(b, sum(b))
	p.writes = append(p.writes, entry{b[:len(key)], b[len(key):]})
}

// allocate returns an empty slice with room for size bytes.
func (p *plan) allocate(size int) []byte {
	if len(p.arena) < size {
		p.arena = make([]byte, max(size, 64<<10))
	}
	room := p.arena[:0:size]
	p.arena = p.arena[size:]
	return room
}

func (p *plan) apply(bucket *bbolt.Bucket, fill float64) (err error) {
	bucket.FillPercent = fill
	for _, e := range p.writes {
		if e.stored == nil {
			err = bucket.Delete(e.key)
		} else {
			err = bucket.Put(e.key, e.stored)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// initialise writes the bucket and the two entries that bound all others.
func (c *catalogue) initialise() error {
	return c.update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucket(bucketName)
		if err != nil {
			return err
		}
		var p plan
		p.put([]byte(firstKey), nil, []byte(lastKey))
		p.put([]byte(lastKey), nil, nil)
		return p.apply(bucket, pageFill)
	})
}
