package api

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/runs/run"
)

// TerminalRequest ends a run.
type TerminalRequest struct {
	run.Terminal
	// Receipt may be nil, for an unmetered receipt in the context's chain.
	Receipt *ReceiptRequest `json:"receipt,omitzero"`
}

// ReceiptRequest describes the receipt of a terminal write. In JSON it is an
// object, or true for an empty one, or false for Unsigned.
type ReceiptRequest struct {
	Unsigned bool   `json:"-"`
	Chain    string `json:"chain,omitzero"` // left out: the context's
	// Joules is a decimal string, and needs Grade and Boundary.
	Joules    string         `json:"joules,omitzero"`
	Grade     oer.Grade      `json:"grade,omitzero"`
	Boundary  string         `json:"boundary,omitzero"`
	Breakdown *oer.Breakdown `json:"breakdown,omitzero"` // left out: all is compute_j
	Class     *oer.Class     `json:"class,omitzero"`
}

type receiptMembers ReceiptRequest

// MarshalJSONTo refuses to drop what was said of a receipt that is not wanted.
func (r *ReceiptRequest) MarshalJSONTo(encoder *jsontext.Encoder) error {
	switch {
	case !r.Unsigned:
		return json.MarshalEncode(encoder, (*receiptMembers)(r))
	case *r != ReceiptRequest{Unsigned: true}:
		return errors.New("an unsigned write has no receipt to describe")
	}
	return encoder.WriteToken(jsontext.False)
}

// UnmarshalJSONFrom reads an object or a boolean.
func (r *ReceiptRequest) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() == '{' {
		return json.UnmarshalDecode(decoder, (*receiptMembers)(r))
	}
	value, err := decoder.ReadValue()
	if err == nil && value.Kind() != 't' && value.Kind() != 'f' {
		err = errors.New("must be true, false or an object")
	}
	*r = ReceiptRequest{Unsigned: value.Kind() == 'f'}
	return err
}

// Finished answers a TerminalRequest.
type Finished struct {
	Result run.Result `json:"result"`
	// Differs names each member that a replayed write sent with another value.
	Differs []string `json:"differs"`
	Run     *run.Run `json:"run"`
}

// RunQuery selects runs of a context. The zero value selects all.
type RunQuery struct {
	Status run.Status
	Since  run.Time // started then or later
	Until  run.Time // started before then
	Parent string   // only this run's children; not with Root
	Root   string   // only this run and its descendants
	// PageSize is how many runs to fetch at once. With 0 it is DefaultLimit.
	PageSize int
}

// Runs is a page of runs.
type Runs struct {
	Runs []*run.Run `json:"runs"`
	Next string     `json:"next,omitzero"`
}

// Invocations is all of a run's invocations, by index and then attempt.
type Invocations struct {
	Invocations []run.Invocation `json:"invocations"`
}

// Context is a context that has runs.
type Context struct {
	Name string `json:"name"`
}

// Contexts is a page of contexts, in order of name.
type Contexts struct {
	Contexts []Context `json:"contexts"`
	Next     string    `json:"next,omitzero"`
}

// EventQuery selects events. The zero value selects all that there are now.
type EventQuery struct {
	After   uint64 // Status.Events leaves out all that is past
	Context string
	Run     string
	// Follow waits for more events. With both Context and Run, it ends once
	// that run has.
	Follow bool
}

// Event says that a run has ended.
type Event struct {
	Number uint64   `json:"number"` // from 1, in commit order, over all contexts
	Run    *run.Run `json:"run"`
}
