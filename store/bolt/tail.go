package bolt

import (
	"encoding/binary"

	"github.com/tidwall/btree"
)

// item is a key with its value, or with the news that it was deleted.
type item struct {
	// head is the start of the key. Most comparisons end here, without
	// following a pointer.
	head    uint64
	data    string // the key, then the value
	keySize uint32
	deleted bool
}

// itemOverhead is what an item costs beyond its data, in half-full nodes.
const itemOverhead = 56

func newItem(key string, value []byte) item {
	var head [8]byte
	copy(head[:], key)
	return item{head: binary.BigEndian.Uint64(head[:]), data: key + string(value), keySize: uint32(len(key))}
}

func tombstone(key string) item {
	it := newItem(key, nil)
	it.deleted = true
	return it
}

func (it item) key() string   { return it.data[:it.keySize] }
func (it item) value() string { return it.data[it.keySize:] }

func itemLess(a, b item) bool {
	if a.head != b.head {
		return a.head < b.head
	}
	return a.key() < b.key()
}

// tail holds the changes that are in the journal but not yet in the catalogue.
// A published tail is never changed: the writer works on a clone, which shares
// its nodes until it writes to them.
type tail struct {
	tree  *btree.BTreeG[item]
	keys  *filter // nil until the first set
	bytes int
}

func newTail() *tail {
	return &tail{tree: btree.NewBTreeGOptions(itemLess, btree.Options{Degree: 16, NoLocks: true})}
}

// clone may only be called by the holder of the writer's lock.
func (t *tail) clone() *tail { return &tail{tree: t.tree.Copy(), keys: t.keys, bytes: t.bytes} }

func (t *tail) get(key string) (item, bool) {
	if t.keys == nil || !t.keys.mayHold(key) {
		return item{}, false
	}
	return t.tree.Get(newItem(key, nil))
}

// replacement is what it takes to undo a set.
type replacement struct {
	item    item // the old one, or the new one if there was none
	existed bool
}

func (t *tail) set(it item) replacement {
	if t.keys == nil {
		t.keys = new(filter)
	}
	t.keys.add(it.key())
	old, existed := t.tree.Set(it)
	t.bytes += len(it.data) + itemOverhead
	if !existed {
		return replacement{it, false}
	}
	t.bytes -= len(old.data) + itemOverhead
	return replacement{old, true}
}

func (t *tail) undo(r replacement) {
	if r.existed {
		t.set(r.item)
	} else {
		t.tree.Delete(r.item)
		t.bytes -= len(r.item.data) + itemOverhead
	}
}

// tailCursor walks a tail from a key on.
type tailCursor struct {
	iter  btree.IterG[item]
	valid bool
}

func (t *tail) seek(key string) *tailCursor {
	c := &tailCursor{iter: t.tree.Iter()}
	c.valid = c.iter.Seek(newItem(key, nil))
	return c
}

func (c *tailCursor) next() { c.valid = c.iter.Next() }
