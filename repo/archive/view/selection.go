package view

import (
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/runs/run"
)

// Selection chooses what to audit or export. The filters intersect. The zero
// value is every run and chain, and all that they, refs and pins reach.
type Selection struct {
	Context string   `json:"context,omitzero"`
	Run     string   `json:"run,omitzero"`   // in any context, unless one is given
	Since   run.Time `json:"since,omitzero"` // started then or later
	Until   run.Time `json:"until,omitzero"` // started before then
	// Chain selects all of that chain, and the runs signed into it. A manifest
	// has its full name.
	Chain string `json:"chain,omitzero"`
	// IDs adds objects, and all that they reach. With no filter, they are all
	// that is selected.
	IDs []codec.ID `json:"ids,omitempty"`
}

// Filtered reports whether any filter is set.
func (s Selection) Filtered() bool { return s.Chain != "" || s.NarrowsChains() }

// NarrowsChains reports whether a filter may take some of a chain's runs and
// leave others.
func (s Selection) NarrowsChains() bool {
	return s.Context != "" || s.Run != "" || !s.Since.IsZero() || !s.Until.IsZero()
}

// Everything reports whether the selection is the zero value.
func (s Selection) Everything() bool { return !s.Filtered() && len(s.IDs) == 0 }

// Covers reports whether a run is selected.
func (s Selection) Covers(r Run) bool {
	return (s.Filtered() || len(s.IDs) == 0) &&
		(s.Context == "" || s.Context == r.Run.Context) &&
		(s.Run == "" || s.Run == r.Run.Run) &&
		(s.Chain == "" || s.Chain == r.Chain) &&
		(s.Since.IsZero() || !r.Run.StartedAt.Before(s.Since)) &&
		(s.Until.IsZero() || r.Run.StartedAt.Before(s.Until))
}
