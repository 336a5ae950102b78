package archive

import (
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store"
)

var errCollected = fault.Errorf(fault.Unavailable,
	"a collection deleted objects while they were being read, since nothing kept them any longer: try again once `cairn gc` has ended")

// CheckUncollected is fault.Unavailable if a collection has deleted a part of the
// view, which a reader would take for damage. Real damage shows in the next view.
//
// A collection deletes parents first, so it is enough to look at the roots.
func (v *Repository) CheckUncollected(ctx context.Context) error {
	var absent []codec.ID
	for ids := range slices.Chunk(v.releasableRoots(), store.SliceItems) {
		infos, err := store.Stat(ctx, v.store, ids)
		if err != nil {
			return err
		}
		for _, info := range infos {
			if !info.Stored {
				absent = append(absent, info.ID)
			}
		}
	}
	if absent == nil {
		return nil
	}
	// One that a ref or a run still names was lost, and not collected.
	now, err := Select(ctx, v.store, v.manifest.Selection, Options{})
	if errors.Is(err, fault.NotFound) { // it was selected by its ID
		return errCollected
	}
	if err != nil {
		return err
	}
	named := sortedSet(now.releasableRoots())
	for _, id := range absent {
		if _, found := slices.BinarySearchFunc(named, id, codec.ID.Compare); !found {
			return errCollected
		}
	}
	return nil
}

// releasableRoots leaves out those of ended runs, which are kept for ever.
func (v *Repository) releasableRoots() []codec.ID {
	roots := slices.Concat(v.manifest.Roots, v.unpinned)
	for _, r := range v.running {
		roots = append(roots, r.Links()...)
	}
	return roots
}

// blameCollection returns failure, unless it is damage that a collection explains.
func (v *Repository) blameCollection(ctx context.Context, failure error) error {
	if errors.Is(failure, fault.Corrupt) && errors.Is(v.CheckUncollected(ctx), errCollected) {
		return errCollected
	}
	return failure
}
