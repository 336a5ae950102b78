package api

import (
	"github.com/cairn/cairn/receipts/check"
	"github.com/cairn/cairn/repo/archive/view"
)

// AuditRequest asks for an audit. The zero value is of everything, under the
// repository's trusted keys. The answer is a verdict.Report.
type AuditRequest struct {
	Selection view.Selection `json:"selection,omitzero"`
	// Trust maps signers to keys in hex. Unless it is nil, only these count.
	Trust    map[string]string `json:"trust,omitzero"`
	Heads    []check.Head      `json:"heads,omitempty"`
	NotLinks []string          `json:"not_links,omitempty"` // each TYPE:FIELD
	Detail   bool              `json:"detail,omitzero"`     // a timeline and some runs, for a page
}
