package graph

import "github.com/cairn/cairn/codec/fault"

func pathTooLong(limit int) error {
	return fault.Errorf(fault.ResourceLimit, "the graph has a path of more than %d edges: raise --max-path to verify it", limit)
}

// hasPathOver reports whether any path has more than limit edges. A walk
// cannot tell, as it knows only the first path to each node. This looks at each
// edge at most twice, however many paths share it.
func (o *outline) hasPathOver(limit int) bool {
	// longest is the number of nodes on the longest path down from each node,
	// or 0 before the node is entered.
	longest := make([]uint32, o.nodes.len)
	type frame struct{ node, edgesDone uint32 }
	var stack []frame
	enter := func(n uint32) {
		longest[n] = 1
		stack = append(stack, frame{node: n})
	}
	for root := range o.roots {
		if longest[root] == 0 {
			enter(root)
		}
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			from := o.nodes.at(top.node)
			if top.edgesDone == from.edgeCount {
				stack = stack[:len(stack)-1]
				continue
			}
			if e := *o.edges.at(from.firstEdge + top.edgesDone); !o.excused(e) {
				if longest[e.to] == 0 {
					enter(e.to)
					continue
				}
				if int(longest[e.to]) > limit {
					return true
				}
				longest[top.node] = max(longest[top.node], longest[e.to]+1)
			}
			top.edgesDone++
		}
	}
	return false
}
