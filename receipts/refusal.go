package receipts

import (
	"fmt"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/oer"
)

// Reason tells the refusals of one code apart.
type Reason string

const (
	// Fork is a receipt that follows a stored one other than the head.
	Fork Reason = "fork"
	// Gap is a receipt or close that follows something that is not stored.
	Gap Reason = "gap"
	// KeyReused is an idempotency key that another request has used.
	KeyReused Reason = "idempotency_mismatch"
	// RecordChanged is another value for a stored record.
	RecordChanged Reason = "record_changed"
	// SignerBound is another key for a trusted signer.
	SignerBound Reason = "signer_bound"
	// ForeignChain is a write that only a chain's own repository may make.
	ForeignChain Reason = "foreign_chain"
	// AlreadyClosed is a close of receipts that a different close covers.
	AlreadyClosed Reason = "already_closed"
	// LedgerMismatch is a ledger identity that does not hold.
	LedgerMismatch Reason = "ledger_mismatch"
	// Refused is a receipt that has reasons in OER's sense.
	Refused Reason = "receipt_refused"
)

// Error is a refusal that a program can act on. It is fault.Invalid if its
// reason is Refused, and otherwise fault.Conflict.
type Error struct {
	Reason   Reason
	Chain    Name
	Head     string
	Refusal  *Refusal
	Mismatch *Mismatch

	detail string
}

// Refusal says which receipt was refused and why.
type Refusal struct {
	Position  uint64 // in the request or, for a Range, in the chain; from 1
	ReceiptID string
	Reasons   []string
}

// Mismatch says how the ledger identity fails.
type Mismatch struct {
	ReceiptsJoules   string
	DifferenceJoules string // the meter less the rest; empty with unmetered receipts
	UnmeteredCount   uint64
	Unmetered        []string // the first receipt_ids
}

func (e *Error) Error() string { return e.detail }

func (e *Error) Unwrap() error {
	if e.Reason == Refused {
		return fault.Invalid
	}
	return fault.Conflict
}

// conflict is a refusal that names the head.
func (h head) conflict(reason Reason, format string, args ...any) *Error {
	detail := fmt.Sprintf(format, args...)
	if h.length > 0 {
		detail += fmt.Sprintf("; the head of %q is %s, receipt %d", h.chain, h.hash, h.length)
	}
	return &Error{Reason: reason, Chain: h.chain, Head: h.hash, detail: detail}
}

func errNoChain(chain Name) error {
	return fault.Errorf(fault.NotFound, "no chain is named %q: `cairn chain list` shows those there are", chain)
}

func (h head) errForeign(verb string) *Error {
	return h.conflict(ForeignChain, "only the repository that began %q may %s it, lest it fork: use a chain of this one", h.chain, verb)
}

// refuse is the refusal of a receipt that has reasons.
func (h head) refuse(position uint64, id string, findings oer.Findings) *Error {
	return &Error{
		Reason: Refused, Chain: h.chain, Head: h.hash, Refusal: refusalOf(position, id, findings),
		detail: fmt.Sprintf("receipt %d is refused: %v", position, findings),
	}
}

func refusalOf(position uint64, id string, findings oer.Findings) *Refusal {
	refusal := &Refusal{Position: position, ReceiptID: oer.Clip(id)}
	for _, reason := range findings.Reasons() {
		refusal.Reasons = append(refusal.Reasons, string(reason))
	}
	return refusal
}
