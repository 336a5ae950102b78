package verdict

import (
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/runs/run"
)

// Finding is one fault. It names what it is about: a run, an object, a place in
// a chain, or several of them.
type Finding struct {
	Code   Code      `json:"code"`
	Run    *run.Key  `json:"run,omitzero"`
	Object *codec.ID `json:"object,omitzero"`
	// Path leads from the run's outcome, or another root, to Object.
	Path    []codec.ID `json:"path,omitempty"`
	Chain   string     `json:"chain,omitzero"`
	Receipt int64      `json:"receipt,omitzero"` // its number in the chain, from 1
	Close   uint64     `json:"close,omitzero"`
	Detail  string     `json:"detail"`
}

// Code is a kind of fault, and never changes. Besides those below, the codes of
// graph.FindingCode, oer.Reason and check.ProblemCode are passed on as they are.
type Code string

const (
	RunInvalid          Code = "run_invalid"          // its record cannot be read, or breaks the rules of a run
	RunDuplicate        Code = "run_duplicate"        // it is listed twice
	RunMissing          Code = "run_missing"          // a run's receipt is there, and the run is not
	FingerprintMismatch Code = "fingerprint_mismatch" // its status and finish time give another fingerprint
	OutcomeMismatch     Code = "outcome_mismatch"     // its record gives another outcome than it names
	ReceiptMismatch     Code = "receipt_mismatch"     // its receipt is not for it, or is not the one in the chain
	ReceiptMissing      Code = "receipt_missing"      // its receipt is in no chain
	ReceiptDuplicate    Code = "receipt_duplicate"    // its outcome is signed twice
	ChainInvalid        Code = "chain_invalid"        // a chain's document cannot be read
	RangeMismatch       Code = "range_mismatch"       // a chain does not hold what the manifest says
	KeyConflict         Code = "key_conflict"         // an archive gives one signer two keys
	ArchiveMismatch     Code = "archive_mismatch"     // an archive's entries are not those that its end counts
)
