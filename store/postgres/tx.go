package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store"
)

// tx is the store.Tx of every transaction in a group. It keeps their changes in
// memory, over the snapshot, until the group sends them all at once.
type tx struct {
	base     snapshot
	now      time.Time
	onlyPuts bool

	objects  map[codec.ID]objectChange
	records  map[string][]byte // nil for a deleted one
	appended map[string]logChange
	// linkers has every object with links that was put, and deletions numbers
	// those that were deleted, from 0.
	linkers   []codec.ID
	deletions map[codec.ID]int
	size      int
	undo      []func()
}

// objectChange is what a group has done to an object, in this order.
type objectChange struct {
	deleted bool
	put     *prepared
	created bool // by the put
	pinSet  bool
	info    store.Info // as it now is
}

type logChange struct {
	length  uint64 // before the group
	entries [][]byte
}

// makeRoom allocates before the lock is taken, for as much as most members change.
func (t *tx) makeRoom(members, questions int) {
	const recordsEach = 4
	t.objects, t.records = make(map[codec.ID]objectChange, members), make(map[string][]byte, recordsEach*members)
	t.deletions, t.appended = map[codec.ID]int{}, map[string]logChange{}
	t.base.known = make(map[question][]row, questions)
}

var errBrokenPromise = errors.New("a transaction that was to put objects only writes something else")

// change sets a key of one of the tx's maps, so that it can be undone.
func change[K comparable, V any](t *tx, in map[K]V, key K, value V) {
	old, existed := in[key]
	in[key] = value
	t.undo = append(t.undo, func() {
		if in[key] = old; !existed {
			delete(in, key)
		}
	})
}

func (t *tx) exclusively() error {
	if t.onlyPuts {
		return errBrokenPromise
	}
	return nil
}

func (t *tx) Now() time.Time { return t.now }

func (t *tx) PutObjects(objects []store.Prepared, pin bool) ([]bool, error) {
	ids := make([]codec.ID, len(objects))
	for i, object := range objects {
		ids[i] = object.Object().ID
	}
	infos, err := t.Stat(ids...)
	if err != nil {
		return nil, err
	}
	created := make([]bool, len(objects))
	for i, candidate := range objects {
		p, ok := candidate.(*prepared)
		if !ok {
			return nil, fmt.Errorf("object %s was prepared by another back end", ids[i])
		}
		if p.bucketKey != "" && time.Now().Round(0).Sub(p.uploadedAt) > orphanAge/2 {
			return nil, fault.Errorf(fault.Unavailable, "object %s was uploaded too long ago: send it again", ids[i])
		}
		c, changed := t.objects[ids[i]]
		if !changed {
			c.info = infos[i]
		}
		created[i] = !c.info.Stored
		c.created = c.created || created[i]
		if c.put == nil || p.hasBody() {
			c.put = p
		}
		if !c.put.hasBody() && (created[i] || c.deleted) { // it was stored and intact when it was prepared
			c.put = &prepared{object: p.object, targets: p.targets, body: p.object.Bytes, stored: len(p.object.Bytes)}
		}
		c.info = store.Info{
			ID: ids[i], Stored: true, Type: p.object.Type, Version: p.object.Version, Size: len(p.object.Bytes),
			Links: len(p.targets), Pinned: c.info.Pinned || pin, PutAt: t.now,
		}
		change(t, t.objects, ids[i], c)
		if len(p.targets) > 0 {
			t.linkers = append(t.linkers, ids[i])
		}
		t.size += len(c.put.body) + len(p.targets)*2*len(ids[i])
	}
	return created, nil
}

// changeOf returns an object's change, or one that has changed nothing yet.
func (t *tx) changeOf(id codec.ID) (objectChange, error) {
	c, changed := t.objects[id]
	if !changed {
		infos, err := t.base.Stat(id)
		if err != nil {
			return c, err
		}
		c.info = infos[0]
	}
	return c, t.exclusively()
}

func (t *tx) SetPinned(id codec.ID, pinned bool) error {
	c, err := t.changeOf(id)
	switch {
	case err != nil:
		return err
	case !c.info.Stored:
		return store.NotStored(id)
	case c.info.Pinned != pinned:
		c.info.Pinned, c.pinSet = pinned, true
		change(t, t.objects, id, c)
	}
	return nil
}

func (t *tx) DeleteObject(id codec.ID) error {
	c, err := t.changeOf(id)
	if err == nil && c.info.Stored {
		change(t, t.objects, id, objectChange{deleted: true, info: store.Info{ID: id}})
		if !c.deleted {
			change(t, t.deletions, id, len(t.deletions))
		}
	}
	return err
}

func (t *tx) SetRecord(key string, value []byte) error {
	err := cmp.Or(store.CheckLimits(key, value), t.exclusively())
	if err == nil {
		change(t, t.records, key, copyOf(value))
		t.size += len(key) + len(value)
	}
	return err
}

func (t *tx) DeleteRecord(key string) error {
	err := t.exclusively()
	if err == nil {
		change(t, t.records, key, nil)
	}
	return err
}

func (t *tx) Append(name string, value []byte) (_ uint64, err error) {
	if err := cmp.Or(store.CheckLimits(name, value), t.exclusively()); err != nil {
		return 0, err
	}
	log, changed := t.appended[name]
	if !changed {
		if log.length, err = t.base.LogLength(name); err != nil {
			return 0, err
		}
	}
	log.entries = append(log.entries, copyOf(value))
	change(t, t.appended, name, log)
	t.size += len(name) + len(value)
	return log.length + uint64(len(log.entries)), nil
}
