// Package tally is what a collection reports. It is apart from package gc so
// that a client needs no store.
package tally

import "github.com/cairn/cairn/codec"

// Bounds on the lists of a report.
const (
	MaxTypes  = 20
	MaxTop    = 10
	MaxDamage = 100
)

// Amount counts objects and the bytes of their plain envelopes.
type Amount struct {
	Objects uint64 `json:"objects"`
	Bytes   uint64 `json:"bytes"`
}

// Add counts one object of that size.
func (a *Amount) Add(size uint32) {
	a.Objects++
	a.Bytes += uint64(size)
}

// Report describes one collection.
type Report struct {
	// OK is false if damage stopped it.
	OK    bool `json:"ok"`
	Prune bool `json:"prune"`
	Kept  Kept `json:"kept"`
	// Garbage is what was deleted or, without Prune, what would be.
	Garbage Garbage `json:"garbage"`
	// Unresolved counts the links from kept objects of other producers to absent ones.
	Unresolved uint64 `json:"unresolved"`
	// Damaged counts the faults, of which Damage has the first MaxDamage.
	Damaged    uint64   `json:"damaged"`
	Damage     []Damage `json:"damage"`
	DiskBefore uint64   `json:"disk_bytes_before"`
	DiskAfter  uint64   `json:"disk_bytes_after"`
	// Withheld says why pruning leaves some space taken.
	Withheld string `json:"withheld,omitzero"`
}

// Kept counts each object once, under the first member that applies.
type Kept struct {
	Pins  Amount `json:"pins"`
	Refs  Amount `json:"refs"`
	Runs  Amount `json:"runs"`
	Grace Amount `json:"grace"`
	// Spared was garbage until a write that ran beside the collection.
	Spared Amount `json:"spared"`
}

// Garbage is objects that nothing keeps.
type Garbage struct {
	Amount
	// Types has the MaxTypes largest, the largest first.
	Types []Type `json:"types"`
	// Top has up to MaxTop objects to which nothing links.
	Top []Object `json:"top"`
}

// Type is the garbage of one type.
type Type struct {
	Type string `json:"type"`
	Amount
}

// Object names an object.
type Object struct {
	ID   codec.ID `json:"id"`
	Type string   `json:"type"`
}

// Damage is an object that must be kept, and whose links cannot be known.
type Damage struct {
	Code   string   `json:"code"` // Corrupt or Missing
	ID     codec.ID `json:"id"`
	Detail string   `json:"detail"`
}

// The codes of Damage.
const (
	Corrupt = "corrupt"
	Missing = "missing"
)

// Phase is a part of a collection. They run in this order.
type Phase string

const (
	Listing    Phase = "listing"
	Marking    Phase = "marking"
	Deleting   Phase = "deleting"
	Compacting Phase = "compacting"
)

// Progress is how far a phase has come.
type Progress struct {
	Phase Phase `json:"phase"`
	Amount
}
