package api

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/receipts/check"
)

// Chain describes a stored chain.
type Chain struct {
	Name          string `json:"name"` // in full: NAME@REPO
	Length        uint64 `json:"length"`
	Head          string `json:"head"`            // the last receipt_hash
	FirstPrevHash string `json:"first_prev_hash"` // not empty if it began elsewhere, before what is stored
	Closes        uint64 `json:"closes"`
	ClosedThrough uint64 `json:"closed_through"` // the number of the last receipt that a close covers
	Local         bool   `json:"local"`          // this repository may issue to it and close it
	// ReceiptsBefore and ClosesBefore count what is not stored of a chain that
	// was imported from its middle. Length and Closes include them.
	ReceiptsBefore uint64 `json:"receipts_before,omitzero"`
	ClosesBefore   uint64 `json:"closes_before,omitzero"`
}

// Chains is a page of chains, in order of name.
type Chains struct {
	Chains []Chain `json:"chains"`
	Next   string  `json:"next,omitzero"`
}

// Receipt is a stored receipt and its place.
type Receipt struct {
	Chain   string         `json:"chain"`
	Number  uint64         `json:"number"`  // from 1
	Receipt jsontext.Value `json:"receipt"` // the same bytes for ever
}

// Receipts is a page of a chain, in order.
type Receipts struct {
	Receipts []Receipt `json:"receipts"`
	Next     string    `json:"next,omitzero"`
}

// IssueRequest asks for a body to be sealed and appended.
type IssueRequest struct {
	// IdempotencyKey names this request within the chain, for ever.
	IdempotencyKey string `json:"idempotency_key"`
	// Body is an OER body; oer, hash_alg and sig_alg have defaults.
	Body jsontext.Value `json:"body"`
	// Records maps each record_id to {key, answer, created}.
	Records jsontext.Value `json:"records,omitzero"`
}

// Issued answers an IssueRequest.
type Issued struct {
	Chain    string         `json:"chain"`
	Number   uint64         `json:"number"`
	Replayed bool           `json:"replayed"` // an earlier request made the receipt
	Receipt  jsontext.Value `json:"receipt"`
}

// Imported says what a document of receipts added to each of its chains.
type Imported struct {
	Chains []Appended `json:"chains"`
}

// Appended says what was added to one chain.
type Appended struct {
	Chain     Chain  `json:"chain"` // as it is now
	Appended  uint64 `json:"appended"`
	Known     uint64 `json:"known"` // receipts that were already stored
	NewCloses uint64 `json:"new_closes"`
}

// ChainCheck says what is known of a chain from outside the repository. The
// answer is a check.Report.
type ChainCheck struct {
	// Trust maps signers to keys in hex. Unless it is nil, only these count.
	Trust map[string]string `json:"trust,omitzero"`
	Heads []check.Head      `json:"heads,omitempty"`
}

// CloseRequest asks for the ledger to be closed. Figures are decimal strings.
type CloseRequest struct {
	Head                 string `json:"head"` // the receipt_hash of the last receipt to cover
	MeterJoules          string `json:"meter_joules"`
	UnallocatedJoules    string `json:"unallocated_joules,omitzero"`
	CarriedForwardJoules string `json:"carried_forward_joules,omitzero"`
	// RecordMismatch stores the close even if the identity fails.
	RecordMismatch bool `json:"record_mismatch,omitzero"`
}

// Close is a stored ledger close.
type Close struct {
	Chain  string `json:"chain"`
	Number uint64 `json:"number"` // from 1
	// Statement is the signed statement, which package ledger reads.
	Statement jsontext.Value `json:"statement"`
	// Mismatch is set if the identity failed. In a list it names no receipts.
	Mismatch *Mismatch `json:"mismatch,omitzero"`
	Replayed bool      `json:"replayed,omitzero"` // an earlier request made it
}

// Closes is a page of a chain's closes, in order.
type Closes struct {
	Closes []Close `json:"closes"`
	Next   string  `json:"next,omitzero"`
}

// Mismatch says how the ledger identity fails.
type Mismatch struct {
	ReceiptsJoules string `json:"receipts_joules"` // the sum of the figures that receipts state
	// DifferenceJoules is the meter less all that is accounted for, exactly.
	// With unmetered receipts there is none.
	DifferenceJoules string   `json:"difference_joules,omitzero"`
	UnmeteredCount   uint64   `json:"unmetered_count,omitzero"`
	Unmetered        []string `json:"unmetered,omitempty"` // the first 1,000 receipt_ids
}

// Refusal says which receipt was refused and why.
type Refusal struct {
	Position  uint64   `json:"position"` // in the request, from 1
	ReceiptID string   `json:"receipt_id,omitzero"`
	Reasons   []string `json:"reasons"` // OER's, sorted
}

// Reasons of a Problem about chains and keys.
const (
	ReasonFork           = "fork"                 // conflict: it follows a stored receipt that is not the head
	ReasonGap            = "gap"                  // conflict: it follows a receipt that is not stored
	ReasonKeyReused      = "idempotency_mismatch" // conflict: the key was used for another request
	ReasonRecordChanged  = "record_changed"       // conflict: the record_id has another value
	ReasonSignerBound    = "signer_bound"         // conflict: the name has another key
	ReasonForeignChain   = "foreign_chain"        // conflict: only its own repository may do this
	ReasonAlreadyClosed  = "already_closed"       // conflict: a close with other figures covers this head
	ReasonLedgerMismatch = "ledger_mismatch"      // conflict: see Problem.Mismatch
	ReasonRefused        = "receipt_refused"      // invalid: see Problem.Refused
)
