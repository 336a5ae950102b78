package view

import (
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

// The Format and Version of the archives that are written.
const (
	Format  = "cairn.archive"
	Version = 1
)

// The names by which an archive can be followed as it streams.
const (
	ManifestName  = "manifest.json"
	ObjectsPrefix = "objects/"
	EndName       = "end.json"
	FailureName   = "error.json"
)

// Failure is the last entry of an export that failed after it had begun.
type Failure struct {
	Code   fault.Code `json:"code"`
	Detail string     `json:"detail"`
}

// Manifest is what a view claims. Nobody signs it.
type Manifest struct {
	Format     string    `json:"format"`
	Version    int       `json:"version"`
	Repository string    `json:"repository"` // its ID, in hex
	Selection  Selection `json:"selection"`
	// Partial says that what some other repository has was left out.
	Partial bool `json:"partial,omitzero"`
	// Backup says that runs have their events, and that backup/ may follow them.
	Backup bool `json:"backup,omitzero"`
	// Roots is the selection's IDs or, if it is everything, what refs and pins
	// name. It is a sorted set, and does not list what runs name.
	Roots  []codec.ID `json:"roots"`
	Chains []Chain    `json:"chains"` // in order of name
}

// Chain is an unbroken range of a chain's receipts, with its closes.
type Chain struct {
	Name string `json:"name"` // NAME@REPO
	File string `json:"file"` // in the archive
	// The range has the receipts with numbers above Start, up to End. So they
	// mean what they do in a ledger close.
	Start uint64 `json:"start"`
	End   uint64 `json:"end"`
	// It has the closes with numbers above ClosesBefore, up to LastClose.
	ClosesBefore uint64 `json:"closes_before"`
	LastClose    uint64 `json:"last_close"`
	// AllRuns claims that the view has the run of every run receipt in the range.
	AllRuns bool `json:"all_runs"`
	// OtherReceipts counts the receipts that the range discloses although they
	// were not selected.
	OtherReceipts uint64 `json:"other_receipts"`
}

// Reach is how far a repository has a chain.
type Reach struct {
	Length uint64 `json:"length"`
	Closes uint64 `json:"closes"`
}

// Summary says what an archive holds. It is the archive's end.json.
type Summary struct {
	Objects     uint64 `json:"objects"`
	ObjectBytes uint64 `json:"object_bytes"`
	Chains      uint64 `json:"chains"`
	Runs        uint64 `json:"runs"`
	// Unresolved counts the objects that other producers' objects link to, and
	// that the repository did not have.
	Unresolved uint64 `json:"unresolved"`
	// Names is the SHA-256, in hex, of the names of the entries before end.json,
	// each followed by a newline.
	Names string `json:"names_sha256"`
}
