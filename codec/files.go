package codec

import (
	"slices"
	"strings"
)

// Parts is a file cut into two or more artifacts.
type Parts struct {
	Parts []Part `cbor:"parts"` // in file order
}

// Part is an artifact that holds Size bytes of a file.
type Part struct {
	ID   ID     `cbor:"id"`
	Size uint64 `cbor:"size"`
}

// Encode returns the cairn.parts object.
func (p Parts) Encode() (Object, error) { return encode(partsSchema, p) }

// DecodeParts checks and reads a cairn.parts envelope.
func DecodeParts(envelope []byte) (Parts, error) { return decode[Parts](partsSchema, envelope) }

// State is one directory.
type State struct {
	Entries []Entry `cbor:"entries"`
}

// Entry is one name in a directory.
type Entry struct {
	Name string `cbor:"name"`
	Kind Kind   `cbor:"kind"`
	ID   ID     `cbor:"id"`
}

// Kind says what an entry is.
type Kind string

// The kinds of entry.
const (
	KindFile    Kind = "file"    // an artifact or parts
	KindExec    Kind = "exec"    // the same, executable
	KindSymlink Kind = "symlink" // an artifact that holds the target
	KindDir     Kind = "dir"     // a state
)

// target is what an entry of this kind points to, or 0 if there is no such kind.
func (k Kind) target() Want {
	switch k {
	case KindFile, KindExec:
		return wantContent
	case KindSymlink:
		return wantArtifact
	case KindDir:
		return wantState
	}
	return 0
}

// Encode returns the cairn.state object. The entries may be in any order.
func (s State) Encode() (Object, error) {
	s.Entries = slices.Clone(s.Entries)
	slices.SortFunc(s.Entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return encode(stateSchema, s)
}

// DecodeState checks and reads a cairn.state envelope. The entries ascend by
// the bytes of their names.
func DecodeState(envelope []byte) (State, error) { return decode[State](stateSchema, envelope) }
