package graph

import (
	"context"
	"iter"
	"math"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

// Leaves returns, for each ID, the size of its envelope if the object is known
// to be stored and to link to nothing, and otherwise 0. It is called on many
// goroutines at once.
type Leaves func(ctx context.Context, ids []codec.ID) (sizes []int, err error)

// Order is all that some roots reach, each object after those it links to.
type Order struct {
	// Unresolved counts the absent objects, which only other producers' link to.
	Unresolved int

	nodes   column[node]
	numbers []uint32
}

// ChildrenFirst orders a graph of any depth. The same roots always give the
// same order. An absent root is fault.NotFound, and damage to an object that had
// to be read is fault.Corrupt. leaves may be nil, and then every object is read.
func ChildrenFirst(ctx context.Context, getter Getter, roots []codec.ID, leaves Leaves) (*Order, error) {
	reached, err := walk(ctx, getter, roots, walkOptions{
		maxDepth: math.MaxInt,
		relabel:  func(codec.Object) ([]label, error) { return nil, nil },
		leaves:   leaves,
	})
	if err != nil {
		return nil, err
	}
	order := &Order{nodes: reached.nodes, numbers: make([]uint32, 0, reached.nodes.len)}
	for n := range reached.childrenFirst() {
		switch met := reached.nodes.at(n); {
		case met.status == sound:
			order.numbers = append(order.numbers, n)
		case met.status == corrupt:
			return nil, fault.Errorf(fault.Corrupt, "%s", reached.faults[n])
		case met.status == invalid:
			return nil, fault.Errorf(fault.Corrupt, "object %s is not valid: %s", met.id, reached.faults[n])
		case met.required:
			return nil, AbsenceIsDamage(met.id, fault.NotFound)
		default:
			order.Unresolved++
		}
	}
	return order, nil
}

// Objects yields each object's ID and the size of its envelope.
func (o *Order) Objects() iter.Seq2[codec.ID, int] {
	return func(yield func(codec.ID, int) bool) {
		for _, n := range o.numbers {
			if met := o.nodes.at(n); !yield(met.id, int(met.size)) {
				return
			}
		}
	}
}

// childrenFirst yields every node, depth first in the order of roots and links.
func (o *outline) childrenFirst() iter.Seq[uint32] {
	type frame struct{ node, followed uint32 }
	return func(yield func(uint32) bool) {
		var stack []frame
		met := make([]bool, o.nodes.len)
		meet := func(n uint32) {
			if !met[n] {
				met[n], stack = true, append(stack, frame{node: n})
			}
		}
		for root := range o.roots {
			for meet(root); len(stack) > 0; {
				top := &stack[len(stack)-1]
				if from := o.nodes.at(top.node); top.followed < from.edgeCount {
					top.followed++
					meet(o.edges.at(from.firstEdge + top.followed - 1).to)
					continue
				}
				if stack = stack[:len(stack)-1]; !yield(top.node) {
					return
				}
			}
		}
	}
}
