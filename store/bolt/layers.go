package bolt

import (
	"strings"

	"github.com/cairn/cairn/codec"
)

// layers is the key space at one moment: the active tail over the tail that is
// being checkpointed, over the catalogue.
type layers struct {
	active, frozen *tail
	catalogue      *catalogueView
}

func (l *layers) get(key string) (string, bool, error) {
	for _, t := range [...]*tail{l.active, l.frozen} {
		if it, found := t.get(key); found {
			return it.value(), !it.deleted, nil
		}
	}
	return l.catalogue.get(key)
}

func (l *layers) object(id codec.ID) (object, bool, error) {
	value, found, err := l.get(objectKey(id))
	if !found {
		return object{}, false, err
	}
	o, err := decodeObject(value)
	return o, err == nil, err
}

// scan visits in order the keys that start with prefix and are not below from,
// until visit returns false.
func (l layers) scan(prefix, from string, visit func(key, value string) bool) error {
	from = max(from, prefix)
	if !strings.HasPrefix(from, prefix) {
		return nil
	}
	stored, err := l.catalogue.scan(from)
	if err != nil {
		return err
	}
	tails := [...]*tailCursor{l.frozen.seek(from), l.active.seek(from)} // oldest first
	for {
		key, value, deleted := stored.key, stored.value, false
		for _, c := range tails {
			if c.valid && c.iter.Item().key() <= key {
				it := c.iter.Item()
				key, value, deleted = it.key(), it.value(), it.deleted
			}
		}
		if !strings.HasPrefix(key, prefix) || !deleted && !visit(key, value) {
			return nil
		}
		for _, c := range tails {
			if c.valid && c.iter.Item().key() == key {
				c.next()
			}
		}
		if stored.key == key {
			if err := stored.next(); err != nil {
				return err
			}
		}
	}
}
