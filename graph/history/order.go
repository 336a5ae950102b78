package history

import (
	"iter"
	"slices"

	"github.com/cairn/cairn/codec"
)

// maxLines is how many unread IDs the walk can tell apart, with a bit each.
// While there are more, it only reads on.
const maxLines = 64

// childrenFirst yields heads and their ancestors, each once and before its
// parents. parentsOf is called once for each.
//
// Nothing stored says how far an object is from the start of its history, so
// one line of a merge may lead to any part of another. The walk reads breadth
// first, and holds an ID back until it leads to every ID that is still unread:
// hashes form no cycle, so none of those can then lead to it.
func childrenFirst(heads []codec.ID, parentsOf func(codec.ID) ([]codec.ID, error)) iter.Seq2[codec.ID, error] {
	return func(yield func(codec.ID, error) bool) {
		w := walk{parents: map[codec.ID][]codec.ID{}}
		w.meet(heads)
		// Looking only when what is held has doubled keeps the work linear.
		for lookAt := 0; len(w.unread) > 0; {
			id := w.unread[0]
			parents, err := parentsOf(id)
			if err != nil {
				yield(codec.ID{}, err)
				return
			}
			w.unread, w.held, w.parents[id] = w.unread[1:], append(w.held, id), parents
			w.meet(parents)
			if len(w.unread) > maxLines || len(w.unread) > 0 && len(w.held) < lookAt {
				continue
			}
			for _, id := range w.release() {
				if !yield(id, nil) {
					return
				}
			}
			lookAt = 2 * len(w.held)
		}
	}
}

type walk struct {
	unread  []codec.ID
	held    []codec.ID              // read, and not yet released
	parents map[codec.ID][]codec.ID // has a key for each of both
}

func (w *walk) meet(ids []codec.ID) {
	for _, id := range ids {
		if _, met := w.parents[id]; !met {
			w.parents[id], w.unread = nil, append(w.unread, id)
		}
	}
}

// release returns, children first, the held IDs that lead to all unread ones.
func (w *walk) release() (released []codec.ID) {
	leadsTo := map[codec.ID]uint64{}
	var all uint64
	for i, id := range w.unread {
		leadsTo[id] = 1 << i
		all |= 1 << i
	}
	sorted := w.sorted()
	for _, id := range slices.Backward(sorted) {
		for _, parent := range w.parents[id] {
			leadsTo[id] |= leadsTo[parent]
		}
	}
	w.held = w.held[:0]
	for _, id := range sorted {
		if leadsTo[id] == all {
			released = append(released, id)
			delete(w.parents, id)
		} else {
			w.held = append(w.held, id)
		}
	}
	return released
}

// sorted orders the held IDs, following one line as far as it can before the next.
func (w *walk) sorted() (sorted []codec.ID) {
	children := map[codec.ID]int{}
	for _, id := range w.unread {
		children[id] = 1 // so that it is never ready
	}
	for _, id := range w.held {
		for _, parent := range w.parents[id] {
			children[parent]++
		}
	}
	ready := slices.DeleteFunc(slices.Clone(w.held), func(id codec.ID) bool { return children[id] > 0 })
	for slices.Reverse(ready); len(ready) > 0; {
		id := ready[len(ready)-1]
		ready, sorted = ready[:len(ready)-1], append(sorted, id)
		for _, parent := range slices.Backward(w.parents[id]) {
			if children[parent]--; children[parent] == 0 {
				ready = append(ready, parent)
			}
		}
	}
	return sorted
}
