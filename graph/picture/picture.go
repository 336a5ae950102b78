// Package picture draws the objects that a root reaches, as a tree for a
// terminal, as Graphviz dot or as a Mermaid flowchart.
//
// A picture is bounded, and holds each object once. Stored text is clipped and
// escaped, so that it can only ever be a label.
package picture

import (
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
)

const (
	// DefaultNodes keeps a picture within the 500 edges that Mermaid draws.
	DefaultNodes = 250
	// MaxNodes is the most objects that a picture can hold.
	MaxNodes = 10_000
	// LinksPerNode times the limit on objects is the limit on links.
	LinksPerNode = 2
	// AnyDepth sets no limit on depth.
	AnyDepth = -1
)

// Options bound a picture.
type Options struct {
	Nodes int // the most objects, from 1 to MaxNodes
	Depth int // the most links between the root and an object, or AnyDepth
	// ArtifactSizes, if set, returns the content's size for those IDs that are
	// artifacts, which are then not read.
	ArtifactSizes func(ctx context.Context, ids []codec.ID) (map[codec.ID]int, error)
}

// Picture is the part of a graph that is nearest to its root.
type Picture struct {
	Nodes      []*Node // breadth first, from the root
	CutByDepth bool
	CutByLimit bool
}

// Node is one object.
type Node struct {
	ID      codec.ID `json:"id"`
	Type    string   `json:"type,omitzero"`
	Summary string   `json:"summary,omitzero"`
	Problem Problem  `json:"problem,omitzero"`
	Depth   int      `json:"depth"`
	Links   []Link   `json:"links"`
	Omitted int      `json:"omitted,omitzero"` // links that are not in Links
}

// Link is an edge, named for its directory entry or field.
type Link struct {
	Name string   `json:"name"`
	ID   codec.ID `json:"id"`

	target *Node
	first  bool // whether the picture reached target by this link
}

// Problem says why an object could not be read.
type Problem string

// The problems, in the verifier's words.
const (
	Missing    Problem = "missing"    // absent, though one of Cairn's own types links to it
	Unresolved Problem = "unresolved" // absent, which is no damage
	Corrupt    Problem = "corrupt"
	Invalid    Problem = "invalid"
)

// Damaged counts the objects that should have been readable and were not.
func (p *Picture) Damaged() (n int) {
	for _, node := range p.Nodes {
		if node.Problem != "" && node.Problem != Unresolved {
			n++
		}
	}
	return n
}

// Take reads the picture of root. An absent root is fault.NotFound; any other
// object that cannot be read is a node with a Problem.
func Take(ctx context.Context, getter graph.Getter, root codec.ID, options Options) (*Picture, error) {
	if options.Nodes < 1 {
		return nil, fault.Errorf(fault.Invalid, "the limit on objects is %d: want 1 or more", options.Nodes)
	}
	if options.Nodes > MaxNodes {
		return nil, fault.Errorf(fault.ResourceLimit, "a picture holds at most %d objects, not %d", MaxNodes, options.Nodes)
	}
	t := taker{Options: options, byID: map[codec.ID]*Node{}, linksLeft: LinksPerNode * options.Nodes}
	t.add(root, 0)
	for done := 0; done < len(t.picture.Nodes); {
		level := t.picture.Nodes[done:]
		if err := t.read(ctx, getter, level); err != nil {
			return nil, err
		}
		done += len(level)
	}
	for _, node := range t.picture.Nodes {
		for _, link := range node.Links {
			if link.target.Problem == Unresolved && codec.IsCairnType(node.Type) {
				link.target.Problem = Missing
			}
		}
	}
	return &t.picture, nil
}

type taker struct {
	Options
	picture   Picture
	byID      map[codec.ID]*Node
	linksLeft int
}

func (t *taker) add(id codec.ID, depth int) *Node {
	node := &Node{ID: id, Depth: depth}
	t.byID[id], t.picture.Nodes = node, append(t.picture.Nodes, node)
	return node
}

func (t *taker) read(ctx context.Context, getter graph.Getter, level []*Node) error {
	ids := make([]codec.ID, len(level))
	for i, node := range level {
		ids[i] = node.ID
	}
	if t.ArtifactSizes != nil {
		sizes, err := t.ArtifactSizes(ctx, ids)
		if err != nil {
			return err
		}
		for id, size := range sizes {
			t.byID[id].Type, t.byID[id].Summary = codec.TypeArtifact, bytesText(uint64(size))
		}
		ids = slices.DeleteFunc(ids, func(id codec.ID) bool { return t.byID[id].Type != "" })
	}
	return getter.GetObjects(ctx, ids, func(i int, envelope []byte, err error) error {
		node := t.byID[ids[i]]
		switch {
		case errors.Is(err, fault.NotFound) && node.Depth > 0:
			node.Problem = Unresolved
		case errors.Is(err, fault.Corrupt):
			node.Problem = Corrupt
		case err != nil:
			return err
		case t.describe(node, envelope) != nil:
			node.Problem = Invalid
		}
		return nil
	})
}

func (t *taker) describe(node *Node, envelope []byte) error {
	object, err := codec.Inspect(node.ID, envelope)
	if err != nil {
		return err
	}
	summary, err := describe(object, func(name string, id codec.ID) { t.link(node, name, id) })
	node.Type, node.Summary = object.Type, clip(summary)
	return err
}

func (t *taker) link(from *Node, name string, id codec.ID) {
	target, known := t.byID[id]
	switch {
	case from.Depth == t.Depth:
		from.Omitted++
		t.picture.CutByDepth = true
	case t.linksLeft == 0 || !known && len(t.byID) == t.Nodes:
		from.Omitted++
		t.picture.CutByLimit = true
	default:
		if !known {
			target = t.add(id, from.Depth+1)
		}
		from.Links = append(from.Links, Link{Name: clip(name), ID: id, target: target, first: !known})
		t.linksLeft--
	}
}
