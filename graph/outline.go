package graph

import (
	"hash/maphash"
	"iter"

	"github.com/cairn/cairn/codec"
)

// outline is what a walk remembers: the objects it met and the links between
// them, without their bodies. Nodes and edges hold no pointers, so the garbage
// collector never scans them. The numbering depends on timing; the order of a
// node's edges does not.
type outline struct {
	roots  uint32 // the first nodes are the roots, in the order given
	nodes  column[node]
	edges  column[edge]
	types  dictionary[string]
	labels dictionary[label]
	faults map[uint32]string // what is wrong with each corrupt or invalid node, or with a sound operation's effects

	// slots is an open-addressed table of node numbers plus one, at a fifth of
	// the memory of a map. It is seeded because a link can be any 32 bytes.
	slots []uint32
	seed  maphash.Seed
}

type node struct {
	id                   codec.ID
	firstEdge, edgeCount uint32
	size                 uint32 // of the envelope
	objectType           uint32 // in outline.types
	depth                uint32 // edges on the path by which it was first met
	status               status
	required             bool // an object of Cairn's own types links to it
}

type status uint8

const (
	unread status = iota
	sound
	absent
	corrupt
	invalid
)

type edge struct{ to, label uint32 }

// label is what a link says besides its target. Few labels are distinct.
type label struct {
	size     uint32
	want     codec.Want
	optional bool   // the target may be absent
	field    string // where another producer's object holds the link, if known
}

func newOutline() *outline {
	return &outline{faults: map[uint32]string{}, slots: make([]uint32, 64), seed: maphash.MakeSeed()}
}

// number returns the number of the node for id, adding it at the given depth
// if it is new.
func (o *outline) number(id codec.ID, depth uint32) uint32 {
	slot := o.firstSlot(id)
	for ; o.slots[slot] != 0; slot = o.nextSlot(slot) {
		if n := o.slots[slot] - 1; o.nodes.at(n).id == id {
			return n
		}
	}
	o.nodes.push(node{id: id, depth: depth})
	o.slots[slot] = o.nodes.len
	if int(o.nodes.len) > len(o.slots)/3*2 {
		o.growSlots()
	}
	return o.nodes.len - 1
}

func (o *outline) growSlots() {
	o.slots = make([]uint32, 2*len(o.slots))
	for n := range o.nodes.len {
		slot := o.firstSlot(o.nodes.at(n).id)
		for o.slots[slot] != 0 {
			slot = o.nextSlot(slot)
		}
		o.slots[slot] = n + 1
	}
}

func (o *outline) firstSlot(id codec.ID) uint64 {
	return maphash.Comparable(o.seed, id) & uint64(len(o.slots)-1)
}

func (o *outline) nextSlot(slot uint64) uint64 { return (slot + 1) & uint64(len(o.slots)-1) }

// edgesOf yields the edges that leave a node, in the order of its links.
func (o *outline) edgesOf(from *node) iter.Seq[edge] {
	return func(yield func(edge) bool) {
		for i := range from.edgeCount {
			if !yield(*o.edges.at(from.firstEdge + i)) {
				return
			}
		}
	}
}

// excused reports whether an edge is optional and leads nowhere, and so counts
// as no link at all.
func (o *outline) excused(e edge) bool {
	return o.labels.values[e.label].optional && o.nodes.at(e.to).status == absent
}

// column is a list that grows without moving or copying its elements.
type column[T any] struct {
	pages []*[pageLength]T
	len   uint32
}

const pageLength = 1024

func (c *column[T]) at(i uint32) *T { return &c.pages[i/pageLength][i%pageLength] }

func (c *column[T]) push(value T) {
	if c.len%pageLength == 0 {
		c.pages = append(c.pages, new([pageLength]T))
	}
	*c.at(c.len) = value
	c.len++
}

// dictionary numbers distinct values.
type dictionary[T comparable] struct {
	values  []T
	numbers map[T]uint32
	last    uint32 // the same value tends to come many times in a row
}

func (d *dictionary[T]) number(value T) uint32 {
	if d.numbers == nil {
		d.numbers = map[T]uint32{}
	} else if d.values[d.last] == value {
		return d.last
	}
	n, known := d.numbers[value]
	if !known {
		n = uint32(len(d.values))
		d.values = append(d.values, value)
		d.numbers[value] = n
	}
	d.last = n
	return n
}
