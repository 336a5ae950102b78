package api

import (
	"time"

	"github.com/cairn/cairn/codec"
)

// Stored names the object that a request stored.
type Stored struct {
	ID codec.ID `json:"id"`
}

// IDs is a list of objects, in a request or an answer.
type IDs struct {
	IDs []codec.ID `json:"ids"`
}

// Missing lists the objects that are absent or known to be damaged.
type Missing struct {
	Missing []codec.ID `json:"missing"`
}

// FetchRequest asks for envelopes.
type FetchRequest struct {
	IDs []codec.ID `json:"ids"`
	// Framed asks for a frame for each ID, so that an absent or damaged
	// object does not fail the rest.
	Framed bool `json:"framed,omitzero"`
}

// A frame is a CBOR string whose head is one of these bytes and a length of
// four bytes, big-endian.
const (
	FrameEnvelope = 0x5a // a byte string that holds an envelope
	FrameProblem  = 0x7a // a text string that holds a Problem as JSON
	FrameHeadSize = 5
)

// ObjectInfo describes an object. For an absent one it has only the ID.
type ObjectInfo struct {
	ID      codec.ID  `json:"id"`
	Stored  bool      `json:"stored"`
	Type    string    `json:"type,omitzero"`
	Version uint64    `json:"version"`
	Size    int       `json:"size"`  // of the envelope
	Links   int       `json:"links"` // how many different objects it links to
	Pinned  bool      `json:"pinned"`
	PutAt   time.Time `json:"put_at,omitzero"`
	Damaged bool      `json:"damaged,omitzero"` // a read has found its bytes bad
}

// Objects is a list of descriptions, or a page of one.
type Objects struct {
	Objects []ObjectInfo `json:"objects"`
	Next    string       `json:"next,omitzero"` // the `after` of the next page
}

// ListQuery selects objects. The zero value selects all.
type ListQuery struct {
	Type   string
	Prefix string // hex digits that the ID starts with, in either case
	Pinned bool   // only pinned objects
}
