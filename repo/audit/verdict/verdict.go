// Package verdict is what an audit reports, as it goes over the wire. Its texts
// may hold markup and control characters.
package verdict

import (
	"github.com/cairn/cairn/receipts/check"
	"github.com/cairn/cairn/receipts/oer"
)

// Verdict is an audit's answer in one word. The first that applies is given.
type Verdict string

const (
	Failed     Verdict = "FAILED"     // there is a finding
	Empty      Verdict = "EMPTY"      // there was nothing to check
	Unanchored Verdict = "UNANCHORED" // the only keys were the archive's own
	Incomplete Verdict = "INCOMPLETE" // nothing is wrong, but something is withheld or unsigned
	Passed     Verdict = "PASSED"
)

// OK reports whether the command line exits with 0.
func (v Verdict) OK() bool { return v == Passed || v == Incomplete }

// Meaning explains the verdict in a sentence.
func (v Verdict) Meaning() string {
	return map[Verdict]string{
		Failed:     "Something is missing, changed or badly signed.",
		Empty:      "There was nothing to check, so nothing is proved.",
		Unanchored: "The archive agrees with itself, but its keys came with it, so anyone could have made it.",
		Incomplete: "Nothing is wrong with what is signed, but some of the record is unsigned or withheld.",
		Passed:     "Every run is signed and unchanged, with all that it read and wrote.",
	}[v]
}

// Anchor says where the keys came from.
type Anchor string

const (
	Given      Anchor = "given"      // the caller
	Repository Anchor = "repository" // its trusted keys
	Accepted   Anchor = "accepted"   // the archive, and the caller accepts them
	Embedded   Anchor = "embedded"   // the archive
)

// Report is the result of an audit.
type Report struct {
	Verdict Verdict `json:"verdict"`
	Claimed Claimed `json:"claimed"`
	Anchor  Anchor  `json:"anchor"`
	// Signers maps each signer whose key was used to that key.
	Signers map[string]string `json:"signers"`

	// Findings lists up to MaxFindings. FindingCount and FindingsByCode count them all.
	Findings       []Finding      `json:"findings"`
	FindingCount   int64          `json:"finding_count"`
	FindingsByCode map[Code]int64 `json:"findings_by_code"`

	Checked   Checked   `json:"checked"`
	NotProved NotProved `json:"not_proved"`
	// Joules and Tokens are of the proved runs alone. Joules is in the order of
	// oer.Grades, and leaves out the grades that no run has.
	Joules []Energy `json:"joules"`
	Tokens Tokens   `json:"tokens"`
	// OtherJoules sums the rest of the sound chains: withheld runs, and work that is no run.
	OtherJoules map[oer.Grade]string `json:"other_joules"`

	Chains []Chain `json:"chains"`
	// Heads are those that the caller expected.
	Heads []check.HeadResult `json:"heads"`
	// Withheld lists up to MaxWithheld of the receipts that NotProved.Withheld counts.
	Withheld []Place `json:"withheld"`

	Detail *Detail `json:"detail,omitzero"` // on request
}

// The lengths of a report's lists.
const (
	MaxFindings = 1000
	MaxWithheld = 100
	MaxLedgers  = 1000 // of each chain
)

// Claimed is what the source says of itself. Nobody signed it.
type Claimed struct {
	Archive    bool   `json:"archive"` // otherwise a repository
	Repository string `json:"repository"`
	Selection  string `json:"selection"` // in words
}

// Checked counts what was read.
type Checked struct {
	Runs int64 `json:"runs"`
	// Proved counts the runs with no finding whose receipt lies in a sound chain.
	Proved   int64 `json:"proved_runs"`
	Receipts int64 `json:"receipts"`
	Closes   int64 `json:"closes"`
	Objects  int64 `json:"objects"`
	Bytes    int64 `json:"bytes"`
}

// NotProved counts what is no fault, and is not proved either.
type NotProved struct {
	Unsigned  int64 `json:"unsigned_runs"`
	Running   int64 `json:"running_runs"`
	Unmetered int64 `json:"unmetered_receipts"`
	// Withheld counts the run receipts whose runs lie outside the selection.
	Withheld   int64 `json:"withheld_runs"`
	Schemaless int64 `json:"schemaless_objects"`
	// Earlier counts the chains whose first receipts were left out.
	Earlier int64 `json:"chains_without_start"`
	// Unpinned counts the chains with no expected head, whose tails may have been cut.
	Unpinned int64 `json:"chains_without_head"`
}

// Energy is the exact sum of the figures of one grade.
type Energy struct {
	Grade  oer.Grade `json:"grade"`
	Joules string    `json:"joules"`
	Runs   int64     `json:"runs"`
}

// Tokens are exact sums, in decimal since they may pass 2^63.
type Tokens struct {
	Input       string `json:"input"`
	Output      string `json:"output"`
	Total       string `json:"total"`
	CachedInput string `json:"cached_input"`
	Reasoning   string `json:"reasoning"`
}

// Chain is the range of one chain that was checked.
type Chain struct {
	Name     string `json:"name"`
	OK       bool   `json:"ok"` // its receipts, links and closes are sound
	Receipts int64  `json:"receipts"`
	// FromStart is whether the range begins with the chain's first receipt.
	FromStart bool `json:"from_start"`
	// Head is the hash to keep for the next audit.
	Head    string   `json:"head"`
	Closes  int64    `json:"closes"`
	Ledgers []Ledger `json:"ledgers"` // the last MaxLedgers
}

// Ledger is one close. Figures are joules.
type Ledger struct {
	Number uint64 `json:"number"`
	// Sound is whether the close is signed and true of its receipts.
	Sound bool `json:"sound"`
	// Balanced is whether the receipts account for the meter.
	Balanced       bool   `json:"balanced"`
	ClosedAt       string `json:"closed_at"`
	Receipts       int64  `json:"receipts"`
	Unmetered      int64  `json:"unmetered"`
	Meter          string `json:"meter_joules"`
	ReceiptsJoules string `json:"receipts_joules"`
	Unallocated    string `json:"unallocated_joules"`
	CarriedForward string `json:"carried_forward_joules"`
	Difference     string `json:"difference_joules"`
}

// Place is where a receipt lies.
type Place struct {
	Chain  string `json:"chain"`
	Number int64  `json:"number"` // in the chain, from 1
}

// Standing is how much is known of one run.
type Standing string

const (
	Proved   Standing = "proved"
	Unsigned Standing = "unsigned"
	Running  Standing = "running"
	Faulty   Standing = "faulty" // it has a finding, or its receipt lies in a chain with one
)
