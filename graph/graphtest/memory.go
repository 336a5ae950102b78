// Package graphtest gives tests a set of objects in memory that they can damage.
package graphtest

import (
	"bytes"
	"context"
	"sync"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

// Memory is a graph.Getter that takes any bytes under any ID. The zero value is
// empty, and it is safe for concurrent use.
type Memory struct {
	mutex     sync.RWMutex
	envelopes map[codec.ID][]byte
}

// Set stores a copy of envelope, whether or not it matches id.
func (m *Memory) Set(id codec.ID, envelope []byte) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.envelopes == nil {
		m.envelopes = map[codec.ID][]byte{}
	}
	m.envelopes[id] = bytes.Clone(envelope)
}

// Delete removes an object, whatever links to it.
func (m *Memory) Delete(id codec.ID) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.envelopes, id)
}

// Has reports whether anything is stored under id.
func (m *Memory) Has(id codec.ID) bool { return m.get(id) != nil }

func (m *Memory) get(id codec.ID) []byte {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	return m.envelopes[id]
}

// GetObjects overwrites each envelope after its visit, to expose a caller that
// keeps one.
func (m *Memory) GetObjects(ctx context.Context, ids []codec.ID, visit func(int, []byte, error) error) error {
	for i, id := range ids {
		if err := ctx.Err(); err != nil {
			return err
		}
		envelope := bytes.Clone(m.get(id))
		var err error
		if envelope == nil {
			err = fault.Errorf(fault.NotFound, "object %s is not stored", id)
		} else if codec.Sum(envelope) != id {
			envelope, err = nil, fault.Errorf(fault.Corrupt, "object %s does not match its ID", id)
		}
		if err := visit(i, envelope, err); err != nil {
			return err
		}
		clear(envelope)
	}
	return nil
}
