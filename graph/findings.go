package graph

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cairn/cairn/codec"
)

// FindingCode is a kind of fault in a graph.
type FindingCode string

const (
	// Missing means an object of Cairn's own types links to this absent one.
	Missing FindingCode = "missing"
	// Corrupt means the stored bytes do not match the ID.
	Corrupt FindingCode = "corrupt"
	// Invalid means the object breaks the encoding or its schema, or links to
	// the wrong type or to a part of another size.
	Invalid FindingCode = "invalid"
	// WrongEffects means an operation's effects are not the difference of its states.
	WrongEffects FindingCode = "effects"
	// Unresolved means only other producers' objects link to this absent one.
	Unresolved FindingCode = "unresolved"
)

const (
	// findingsWithPath is how many of a report's findings carry a path.
	findingsWithPath = 1000
	// mostPathIDs ends the paths sooner, which only a raised path limit can bring about.
	mostPathIDs = findingsWithPath * (codec.MaxPath + 1)
)

// Finding is one fault in a graph.
type Finding struct {
	Code FindingCode
	ID   codec.ID
	// Path leads from a root to ID, both included. Only the first 1,000 findings
	// have one, or fewer where paths are longer than codec.MaxPath.
	Path   []codec.ID
	Detail string
}

// finder goes through an outline breadth first, in the order of roots and
// links, so that nothing it reports depends on how the walk was scheduled.
type finder struct {
	*outline
	// parents holds, for each node that was met, the number of its parent plus
	// one. A root is its own parent.
	parents []uint32
	queue   []uint32
	found   []Finding
	pathIDs int
	// absence is the detail last worded. An object's absent links share it.
	absence struct {
		from          *node
		field, detail string
	}
}

func findings(o *outline) []Finding {
	f := finder{outline: o, parents: make([]uint32, o.nodes.len), queue: make([]uint32, 0, o.nodes.len)}
	for root := range o.roots {
		f.meet(root, root)
	}
	for i := 0; i < len(f.queue); i++ {
		n := f.queue[i]
		for e := range o.edgesOf(o.nodes.at(n)) {
			f.checkEdge(n, e)
		}
	}
	return f.found
}

func (f *finder) meet(n, parent uint32) {
	f.parents[n] = parent + 1
	switch met := f.nodes.at(n); {
	case met.status == corrupt:
		f.report(Corrupt, n, f.faults[n])
	case met.status == invalid:
		f.report(Invalid, n, f.faults[n])
	case met.edgeCount > 0:
		if mismatch, found := f.faults[n]; found {
			f.report(WrongEffects, n, mismatch)
		}
		f.queue = append(f.queue, n)
	}
}

func (f *finder) checkEdge(n uint32, e edge) {
	to, says := f.nodes.at(e.to), &f.labels.values[e.label]
	if to.status == sound {
		link := codec.Link{ID: to.id, Size: says.size, Want: says.want}
		if err := link.Check(f.types.values[to.objectType], int(to.size)); err != nil {
			f.report(Invalid, n, err.Error())
		}
	}
	if f.parents[e.to] != 0 {
		return
	}
	if to.status != absent {
		f.meet(e.to, n)
		return
	}
	// An absent object is reported once, through a link that makes it a fault.
	from := f.nodes.at(n)
	switch {
	case codec.IsCairnType(f.types.values[from.objectType]):
		f.meet(e.to, n)
		f.report(Missing, e.to, f.absenceDetail(from, says.field))
	case !to.required && !says.optional:
		f.meet(e.to, n)
		f.report(Unresolved, e.to, f.absenceDetail(from, says.field))
	}
}

func (f *finder) absenceDetail(from *node, field string) string {
	last := &f.absence
	if last.from == from && last.field == field {
		return last.detail
	}
	last.from, last.field = from, field
	if fromType := f.types.values[from.objectType]; codec.IsCairnType(fromType) {
		last.detail = fmt.Sprintf("not stored, but %s %s links to it", fromType, from.id)
	} else {
		last.detail = fmt.Sprintf("not stored, but object %s links to it; if it is a plain digest, pass --not-link %q", from.id, NotLink{fromType, cmp.Or(field, "FIELD")})
	}
	return last.detail
}

func (f *finder) report(code FindingCode, n uint32, detail string) {
	finding := Finding{Code: code, ID: f.nodes.at(n).id, Detail: detail}
	if len(f.found) < findingsWithPath && f.pathIDs < mostPathIDs {
		finding.Path = []codec.ID{finding.ID}
		for n >= f.roots {
			n = f.parents[n] - 1
			finding.Path = append(finding.Path, f.nodes.at(n).id)
		}
		slices.Reverse(finding.Path)
		f.pathIDs += len(finding.Path)
	}
	f.found = append(f.found, finding)
}
