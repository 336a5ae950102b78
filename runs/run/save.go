package run

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	"github.com/cairn/cairn/codec"
)

// Save starts a run or replaces its header, and reports whether there is
// anything to store. stored is the key's run, with its invocations, or nil.
// parent is the run that the header names as its parent, or nil if there is
// none in the store; it matters only when stored is nil.
func Save(key Key, stored, parent *Run, header Header, now Time) (saved *Run, changed bool, err error) {
	if err := CheckHeader(key, &header); err != nil {
		return nil, false, err
	}
	next := normalized(key, header)
	if stored == nil {
		saved, err = start(next, parent, now)
	} else {
		saved, err = replace(stored, next)
	}
	return saved, err == nil && saved != stored, err
}

// Start is Save that never replaces a header. Save lets one first header replace
// another, since both name version 0.
func Start(key Key, stored, parent *Run, header Header, now Time) (saved *Run, changed bool, err error) {
	saved, changed, err = Save(key, stored, parent, header, now)
	if refusal, ok := errors.AsType[*Conflict](err); ok && refusal.Reason == StaleVersion || changed && stored != nil {
		return nil, false, conflict(stored, HeaderMismatch, "is already running with another header")
	}
	return saved, changed, err
}

// normalized gives each thing that a header can say one spelling.
func normalized(key Key, h Header) *Run {
	h.Context, h.Run, h.Status, h.Invocations = key.Context, key.Run, Running, nil
	h.ReplayFidelity = cmp.Or(h.ReplayFidelity, FidelityNone)
	h.Inputs, h.Failures, h.SourceRevisions = setOf(h.Inputs), nilIfEmpty(h.Failures), nilIfEmpty(h.SourceRevisions)
	if h.Command != nil {
		h.Command = &Command{h.Command.Argv, nilIfEmpty(h.Command.Outputs)}
	}
	if h.RequestedModel != nil && *h.RequestedModel == (RequestedModel{}) {
		h.RequestedModel = nil
	}
	return &h
}

func start(next, parent *Run, now Time) (*Run, error) {
	var c checker
	c.require(next.Version == 0, "version", "must be 0 or left out, since this run is not stored yet")
	next.StartedAt = cmp.Or(next.StartedAt, now)
	switch lineage := &next.Lineage; {
	case lineage.Parent == "":
		lineage.fill(next.Run, 0)
	case parent != nil:
		lineage.fill(parent.Lineage.Root, parent.Lineage.Pass()+1)
	default:
		c.require(lineage.Root != "", "lineage.root", "is required, since the parent is not stored")
		lineage.fill("", 1)
	}
	c.lineage(next.Run, next.Lineage)
	if err := cmp.Or(c.err(), next.checkCitations()); err != nil {
		return nil, err
	}
	return next, nil
}

func (l *Lineage) fill(root string, pass int64) {
	l.Root, l.PassIndex = cmp.Or(l.Root, root), cmp.Or(l.PassIndex, &pass)
}

// replace returns stored itself if the header says nothing new.
func replace(stored, next *Run) (*Run, error) {
	next.StartedAt = cmp.Or(next.StartedAt, stored.StartedAt)
	next.Lineage.fill(stored.Lineage.Root, stored.Lineage.Pass())
	switch was := stored.Lineage; {
	case stored.Ended():
		return nil, endedConflict(stored)
	case !reflect.DeepEqual(next.Lineage, was):
		return nil, conflict(stored, LineageMismatch, "was started with another lineage, which cannot change: parent %q, root %q, supersedes %q, pass_index %d",
			was.Parent, was.Root, was.Supersedes, was.Pass())
	case next.StartedAt != stored.StartedAt:
		return nil, conflict(stored, StartMismatch, "has started_at %s, which cannot change to %s", stored.StartedAt, next.StartedAt)
	}
	named := next.Version
	next.Version = stored.Version
	switch {
	case reflect.DeepEqual(next, normalized(stored.Key(), *stored)):
		return stored, nil
	case named != stored.Version:
		return nil, conflict(stored, StaleVersion, "has another header, at version %d, and this write names version %d; read the run, and send the change with its version",
			stored.Version, named)
	}
	next.Version++
	next.Invocations = stored.Invocations
	if err := next.checkCitations(); err != nil {
		return nil, err
	}
	return next, nil
}

// setOf returns a sorted copy without repeats, which is never nil.
func setOf(ids []codec.ID) []codec.ID {
	set := append([]codec.ID{}, ids...)
	slices.SortFunc(set, codec.ID.Compare)
	return slices.Compact(set)
}

func nilIfEmpty[T any](items []T) []T {
	if len(items) == 0 {
		return nil
	}
	return items
}
