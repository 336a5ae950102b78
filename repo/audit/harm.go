package audit

import (
	"context"
	"slices"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/repo/audit/verdict"
)

// harm maps each object that is faulty, or reaches one that is, to that fault's code.
type harm map[codec.ID]verdict.Code

// ancestry is a graph read upwards.
type ancestry struct {
	parents map[codec.ID][]codec.ID // the first is the one that led to the object
	faults  []codec.ID              // in the order they were met
}

// ancestry walks down to the faults, from each group of roots in turn.
func (h harm) ancestry(ctx context.Context, getter graph.Getter, groups ...[]codec.ID) (*ancestry, error) {
	above := &ancestry{parents: map[codec.ID][]codec.ID{}}
	var queue []codec.ID
	meet := func(id codec.ID) {
		if _, met := above.parents[id]; met {
			return
		}
		if above.parents[id] = nil; h[id] == "" {
			queue = append(queue, id)
		} else {
			above.faults = append(above.faults, id)
		}
	}
	for _, roots := range groups {
		for _, root := range roots {
			meet(root)
		}
		for len(queue) > 0 {
			ids := queue[:min(len(queue), lookupBatch)]
			queue = queue[len(ids):]
			err := getter.GetObjects(ctx, ids, func(i int, envelope []byte, err error) error {
				if err != nil && !isDamage(err) {
					return err
				}
				object, _ := codec.Inspect(ids[i], envelope) // one that cannot be read has no links
				for _, link := range object.Links {
					meet(link.ID)
					above.parents[link.ID] = append(above.parents[link.ID], ids[i])
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return above, nil
}

// spread adds all that reaches a fault. The verifier gives one path to each,
// and no run that shares the object may count as proved.
func (h harm) spread(above *ancestry) {
	harmed := slices.Clone(above.faults)
	for i := 0; i < len(harmed); i++ {
		for _, parent := range above.parents[harmed[i]] {
			if h[parent] == "" {
				h[parent], harmed = h[harmed[i]], append(harmed, parent)
			}
		}
	}
}

// startAtRuns gives a finding a path from a run, where the verifier came from a
// pin or a ref and a run reaches the object too. The runs' roots were walked first.
func (above *ancestry) startAtRuns(listed []verdict.Finding, runRoots []codec.ID) {
	ofRun := make(map[codec.ID]bool, len(runRoots))
	for _, root := range runRoots {
		ofRun[root] = true
	}
	for i := range listed {
		finding := &listed[i]
		if len(finding.Path) == 0 || ofRun[finding.Path[0]] {
			continue
		}
		top := *finding.Object
		path := []codec.ID{top}
		for !ofRun[top] && len(above.parents[top]) > 0 {
			top = above.parents[top][0]
			path = append(path, top)
		}
		if ofRun[top] {
			slices.Reverse(path)
			finding.Path = path
		}
	}
}
