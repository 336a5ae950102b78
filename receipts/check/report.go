package check

import (
	"strings"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/ledger"
	"github.com/cairn/cairn/receipts/oer"
)

// MaxListed is how many failures, and how many unmetered receipts, a Report
// lists in all. Reasons and counts are always complete.
const MaxListed = 1000

// Report is the verdict on a whole input. Its texts may hold control characters.
type Report struct {
	OK       bool     `json:"ok"`
	Receipts uint64   `json:"receipts"`
	Failed   uint64   `json:"failed"`  // receipts with a reason
	Vectors  []Vector `json:"vectors"` // empty if an Observer took them
	Trusted  bool     `json:"trusted"` // the keys were the caller's, not the document's
	// Signers maps each signer whose key was used to that key, or to "" if it is unsound.
	Signers map[string]string `json:"signers"`
	Heads   []HeadResult      `json:"heads"`
	// Unpinned counts the chains that no head was asked of, whose tails may have been cut.
	Unpinned uint64 `json:"unpinned"`
	// UnsignedLedgers counts the ledgers with no close, whose figures anyone could have written.
	UnsignedLedgers uint64 `json:"unsigned_ledgers,omitzero"`
}

// Vector is the verdict on one list of receipts.
type Vector struct {
	Summary   `json:",embed"`
	Unmetered []string  `json:"unmetered"` // receipt IDs, in order
	Failures  []Failure `json:"failures"`
	// Stated is its close, sound or not, if it has one that can be read.
	Stated *ledger.Close `json:"-"`
}

// Summary is the part of a Vector that does not grow with its length.
type Summary struct {
	Name    string       `json:"name"`
	Reasons []oer.Reason `json:"reasons"` // sorted
	OK      bool         `json:"ok"`      // no reason and no problem
	Chain   string       `json:"chain,omitempty"`

	Receipts       uint64 `json:"receipts"`
	Failed         uint64 `json:"failed"`
	UnmeteredCount uint64 `json:"unmetered_count"`
	Joules         string `json:"joules,omitempty"` // the sum of the figures, if any receipt has one
	FirstPrevHash  string `json:"first_prev_hash"`
	Head           string `json:"head"`
	Continues      bool   `json:"continues,omitzero"` // an earlier vector has receipts of the same chain

	Ledger   *LedgerResult `json:"ledger,omitempty"`
	Close    uint64        `json:"close,omitzero"` // the number of its signed close, if that is sound
	Problems []Problem     `json:"problems,omitempty"`
	NotRun   []string      `json:"not_run"` // of "records" and "ledger": the vector publishes none
}

// Failure is a receipt with reasons. One whose vector has its records after its
// receipts may fail twice, the second time for its record.
type Failure struct {
	Index     uint64       `json:"index"` // in its vector, from 0
	ReceiptID string       `json:"receipt_id"`
	Reasons   []oer.Reason `json:"reasons"`
	Findings  oer.Findings `json:"findings"`
}

// LedgerResult is the outcome of the ledger identity.
type LedgerResult struct {
	Meter    string       `json:"meter_joules"`
	Mismatch *oer.Finding `json:"mismatch,omitempty"`
}

// Problem is a fault that OER has no reason for.
type Problem struct {
	Code   ProblemCode `json:"code"`
	Detail string      `json:"detail"`
}

type ProblemCode string

const (
	CloseInvalid ProblemCode = "close_invalid"
	HeadMissing  ProblemCode = "head_missing"
)

// Head is a receipt_hash that a chain is known to have reached.
type Head struct {
	Chain string `json:"chain"`
	Hash  string `json:"hash"`
}

// HeadResult says whether a head was found.
type HeadResult struct {
	Head  `json:",embed"`
	Found bool   `json:"found"`
	Later uint64 `json:"later"` // how many receipts follow it
}

// Problem explains a head that was not found.
func (h HeadResult) Problem() Problem {
	return Problem{HeadMissing, "no receipt of the chain " + h.Chain + " has the hash " + h.Hash + ": its tail was cut, or this is another chain"}
}

// ParseHead reads CHAIN=HASH.
func ParseHead(s string) (Head, error) {
	cut := strings.LastIndexByte(s, '=')
	if cut < 0 {
		return Head{}, fault.Errorf(fault.Invalid, "a head is CHAIN=HASH, not %q", s)
	}
	head := Head{s[:cut], strings.ToLower(strings.TrimSpace(s[cut+1:]))}
	algorithm, digits, _ := strings.Cut(head.Hash, ":")
	if algorithm != "sha256" && algorithm != "blake3" || len(digits) != 64 || strings.Trim(digits, "0123456789abcdef") != "" {
		return Head{}, fault.Errorf(fault.Invalid, "%q is not a receipt_hash: sha256: or blake3: and 64 hexadecimal digits", s[cut+1:])
	}
	return head, nil
}

// isOf reports whether a vector may be the head's chain. Bare receipts have no name to compare.
func (h Head) isOf(v *oer.Vector) bool {
	return v.Bare || h.Names(v.Name) || v.Chain != "" && h.Names(v.Chain)
}

// Names reports whether the head is of this chain, with or without its @REPO.
func (h Head) Names(chain string) bool {
	at := strings.LastIndexByte(chain, '@')
	return chain == h.Chain || at >= 0 && chain[:at] == h.Chain
}
