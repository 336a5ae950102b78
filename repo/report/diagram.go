package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/picture"
	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/runs/run"
)

// The grid of a diagram, in pixels. runs.html draws boxes of this size.
const (
	boxWidth, boxHeight   = 188, 38
	columnPitch, rowPitch = 224, 46
)

const (
	labelRunes  = 25 // what a box has room for
	maxChildren = 5
)

// A diagram is boxes in columns, joined from left to right.
type diagram struct {
	Width, Height int
	Boxes         []box
	Edges         string      // an SVG path
	free          map[int]int // the y of each column's first free row
}

type box struct {
	X, Y        int
	Hue         hue
	Label, Note string
	Title       string // in full, for the pointer
	Anchor      string
}

// place adds a box to a column, no higher than y, and returns it.
func (d *diagram) place(column, y int, b box) box {
	if d.free == nil {
		d.free = map[int]int{}
	}
	b.X, b.Y = 1+column*columnPitch, max(1, y, d.free[column])
	b.Label, b.Note, b.Title = clip(b.Label, labelRunes), clip(b.Note, labelRunes), text(b.Title)
	d.free[column] = b.Y + rowPitch
	d.Width, d.Height = max(d.Width, b.X+boxWidth+1), max(d.Height, b.Y+boxHeight+1)
	d.Boxes = append(d.Boxes, b)
	return b
}

func (d *diagram) join(from, to box) {
	const bend = (columnPitch - boxWidth) / 2
	x1, y1, x2, y2 := from.X+boxWidth, from.Y+boxHeight/2, to.X, to.Y+boxHeight/2
	d.Edges += fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, x1+bend, y1, x2-bend, y2, x2, y2)
}

// objects draws a run's graph, each object named by the first link to it.
func objects(nodes []*picture.Node) *diagram {
	if len(nodes) == 0 {
		return nil
	}
	d := &diagram{}
	placed, names, levelWith := map[codec.ID]box{}, map[codec.ID]string{nodes[0].ID: "outcome"}, map[codec.ID]int{}
	for _, n := range nodes {
		b := objectBox(n, names[n.ID])
		placed[n.ID] = d.place(n.Depth, levelWith[n.ID], b)
		for _, link := range n.Links {
			if _, named := names[link.ID]; !named {
				names[link.ID], levelWith[link.ID] = link.Name, placed[n.ID].Y
			}
		}
	}
	for _, n := range nodes {
		for _, link := range n.Links {
			if to, ok := placed[link.ID]; ok {
				d.join(placed[n.ID], to)
			}
		}
	}
	return d
}

func objectBox(n *picture.Node, name string) box {
	b := box{Hue: plain, Label: cmp.Or(name, n.Type), Note: short(n.ID) + " " + cmp.Or(string(n.Problem), strings.TrimPrefix(n.Type, "cairn."))}
	b.Title = strings.Join([]string{name, n.ID.String(), n.Type, n.Summary}, " ")
	if n.Omitted > 0 {
		b.Note = fmt.Sprintf("%s +%s", short(n.ID), plural(n.Omitted, "link"))
	}
	if n.Problem != "" {
		b.Hue = bad
	}
	return b
}

// family draws a run between its ancestors and those of its children that are
// listed. It is nil for a run that has no kin.
func (p *page) family(r verdict.Run) *diagram {
	d := &diagram{}
	kin := func(column int, name, relation string) box {
		anchor := p.anchors[run.Key{Context: r.Context, Run: name}]
		return d.place(column, 0, box{Hue: plain, Label: name, Note: relation, Title: name, Anchor: anchor})
	}
	ancestors := r.Ancestors
	if len(ancestors) == 0 && r.Lineage.Parent != "" {
		ancestors = []string{r.Lineage.Parent}
	}
	var line []box
	for i, name := range slices.Backward(ancestors) {
		relation := "ancestor"
		if i == 0 {
			relation = "parent"
		}
		line = append(line, kin(len(line), name, relation))
	}
	column := len(line)
	if r.Lineage.Supersedes != "" {
		column = max(column, 1)
	}
	self := d.place(column, 0, box{Hue: info, Label: r.Run, Note: "this run", Title: r.Run})
	line = append(line, self)
	for i := 1; i < len(line); i++ {
		d.join(line[i-1], line[i])
	}
	if r.Lineage.Supersedes != "" {
		d.join(kin(column-1, r.Lineage.Supersedes, "superseded"), self)
	}
	children := 0
	for _, other := range p.Runs {
		if other.Context == r.Context && other.Lineage.Parent == r.Run && children < maxChildren {
			d.join(self, kin(column+1, other.Key.Run, "child"))
			children++
		}
	}
	if len(d.Boxes) == 1 {
		return nil
	}
	return d
}
