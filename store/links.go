package store

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/codec"
)

// Targets returns the different objects that an object links to, in order.
func Targets(links []codec.Link) []codec.ID {
	ids := make([]codec.ID, 0, len(links))
	for i, link := range links {
		if i == 0 || link.ID != links[i-1].ID {
			ids = append(ids, link.ID)
		}
	}
	return ids
}

// target is what a link check needs of an object. It is zero for an absent one.
type target struct {
	objectType string
	size       int
}

type targets map[codec.ID]target

// statBatch bounds the memory of a Stat for an object with very many links.
const statBatch = 4096

// statLinks looks up what the objects link to, but for those that come earlier among
// them: these are left as absent until they have been put.
func statLinks(snapshot Snapshot, objects []Prepared) (targets, error) {
	links := 0
	for _, prepared := range objects {
		links += len(CheckedLinks(prepared.Object()))
	}
	if links == 0 {
		return nil, nil
	}
	known := make(targets, links+len(objects))
	var ids []codec.ID
	for _, prepared := range objects {
		for _, link := range CheckedLinks(prepared.Object()) {
			if _, seen := known[link.ID]; !seen {
				known[link.ID], ids = target{}, append(ids, link.ID)
			}
		}
		known[prepared.Object().ID] = target{}
	}
	for batch := range slices.Chunk(ids, statBatch) {
		infos, err := snapshot.Stat(batch...)
		if err != nil {
			return nil, err
		}
		for _, info := range infos {
			known[info.ID] = target{info.Type, info.Size}
		}
	}
	return known, nil
}

// CheckedLinks are those that must be stored. Other producers' objects may come in any order.
func CheckedLinks(object *codec.Object) []codec.Link {
	if !codec.IsCairnType(object.Type) {
		return nil
	}
	return object.Links
}

func (known targets) check(object *codec.Object) error {
	var missing []codec.ID
	for _, link := range CheckedLinks(object) {
		found := known[link.ID]
		if found == (target{}) {
			missing = append(missing, link.ID)
		} else if err := link.Check(found.objectType, found.size); err != nil {
			return fmt.Errorf("%s %s: %w", object.Type, object.ID, err)
		}
	}
	if missing != nil {
		return &MissingLinksError{Object: object.ID, Missing: slices.Compact(missing)}
	}
	return nil
}
