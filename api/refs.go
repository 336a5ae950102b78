package api

import (
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/refs"
)

// ReasonRefMoved is the reason of a conflict with a ref's value. The problem has
// the stored Ref, unless there is none.
const ReasonRefMoved = "ref_moved"

// Ref is a name for an object.
type Ref struct {
	Name string   `json:"name"`
	ID   codec.ID `json:"id"`
}

// Refs is a page of refs.
type Refs struct {
	Refs []Ref  `json:"refs"`
	Next string `json:"next,omitzero"`
}

// RefRequest sets a ref.
type RefRequest struct {
	ID     *codec.ID   `json:"id"`
	Expect refs.Expect `json:"expect,omitzero"`
}

// RefChange is one entry of a ref's log. A side is null where the ref did not exist.
type RefChange struct {
	Number uint64    `json:"number"`
	At     time.Time `json:"at"`
	Old    *codec.ID `json:"old"`
	New    *codec.ID `json:"new"`
}

// RefLog is a page of a ref's changes, the oldest first.
type RefLog struct {
	Changes []RefChange `json:"changes"`
	Next    string      `json:"next,omitzero"`
}
