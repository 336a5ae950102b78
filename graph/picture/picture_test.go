package picture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph/graphtest"
)

type fixture struct {
	*testing.T
	graphtest.Memory
}

func (f *fixture) store(object codec.Object, err error) codec.ID {
	if err != nil {
		f.Fatal(err)
	}
	f.Set(object.ID, object.Bytes)
	return object.ID
}

func (f *fixture) file(name, content string) codec.Entry {
	return codec.Entry{Name: name, Kind: codec.KindFile, ID: f.store(codec.NewArtifact([]byte(content)))}
}

func (f *fixture) dir(name string, entries ...codec.Entry) codec.Entry {
	return codec.Entry{Name: name, Kind: codec.KindDir, ID: f.store(codec.State{Entries: entries}.Encode())}
}

func (f *fixture) take(root codec.Entry, options Options) *Picture {
	picture, err := Take(f.Context(), f, root.ID, options)
	if err != nil {
		f.Fatal(err)
	}
	return picture
}

func (f *fixture) written(write func(io.Writer) error) string {
	var text strings.Builder
	if err := write(&text); err != nil {
		f.Fatal(err)
	}
	return text.String()
}

var whole = Options{Nodes: DefaultNodes, Depth: AnyDepth}

func TestSharedObjectsAreDrawnOnce(t *testing.T) {
	f := &fixture{T: t}
	root := f.dir("b")
	for range 60 {
		root = f.dir("b", root, codec.Entry{Name: "a", Kind: codec.KindDir, ID: root.ID})
	}
	picture := f.take(root, whole)
	tree := f.written(picture.WriteTree)
	if len(picture.Nodes) != 61 || picture.CutByLimit || picture.CutByDepth || strings.Count(tree, "\n") != 121 ||
		strings.Count(tree, "(shown elsewhere)") != 60 || !strings.Contains(tree, "[60] a") {
		t.Errorf("%d nodes:\n%s", len(picture.Nodes), tree)
	}
}

func TestLimits(t *testing.T) {
	f := &fixture{T: t}
	root := f.dir("", f.file("a", "1"), f.dir("d", f.file("b", "2"), f.file("c", "3")))
	var copies []codec.Entry
	for i := range 100 {
		copies = append(copies, f.file(fmt.Sprint(i), "same"))
	}
	for _, test := range []struct {
		root             codec.Entry
		options          Options
		nodes            int
		byDepth, byLimit bool
		says             string
	}{
		{root, Options{Nodes: 5, Depth: 2}, 5, false, false, "└── c"},
		{root, Options{Nodes: 4, Depth: 2}, 4, false, true, "2 entries  (1 link not shown)"},
		{root, Options{Nodes: 5, Depth: 1}, 3, true, false, "2 entries  (2 links not shown)"},
		{root, Options{Nodes: 5, Depth: 0}, 1, true, false, "(2 links not shown)"},
		{f.dir("", copies...), Options{Nodes: 5, Depth: AnyDepth}, 2, false, true, "(90 links not shown)"},
	} {
		got := f.take(test.root, test.options)
		if tree := f.written(got.WriteTree); len(got.Nodes) != test.nodes || got.CutByDepth != test.byDepth || got.CutByLimit != test.byLimit || !strings.Contains(tree, test.says) {
			t.Errorf("%+v gave %+v:\n%s", test.options, got, tree)
		}
	}
	for nodes, want := range map[int]error{0: fault.Invalid, MaxNodes: nil, MaxNodes + 1: fault.ResourceLimit} {
		if _, err := Take(t.Context(), f, root.ID, Options{Nodes: nodes}); !errors.Is(err, want) {
			t.Errorf("%d nodes: %v", nodes, err)
		}
	}
}

func TestUnreadableObjectsAreMarked(t *testing.T) {
	f := &fixture{T: t}
	gone, bad, large := f.file("gone", "1"), f.file("bad", "2"), f.file("large", "3")
	f.Delete(gone.ID)
	f.Set(bad.ID, []byte("x"))
	f.Delete(large.ID) // its size is known, so it is not read
	options := whole
	options.ArtifactSizes = func(_ context.Context, ids []codec.ID) (map[codec.ID]int, error) {
		if len(ids) == 1 {
			return nil, nil
		}
		return map[codec.ID]int{large.ID: 1 << 20}, nil
	}
	got := f.take(f.dir("", gone, bad, large), options)
	if got.Damaged() != 2 || got.Nodes[1].Problem != Corrupt || got.Nodes[2].Problem != Missing || got.Nodes[3].Summary != "1.0 MiB" {
		t.Errorf("got:\n%s", f.written(got.WriteTree))
	}
	if _, err := Take(t.Context(), f, gone.ID, whole); !errors.Is(err, fault.NotFound) {
		t.Errorf("an absent root: %v", err)
	}
}

func TestNamesStayText(t *testing.T) {
	f := &fixture{T: t}
	for _, test := range []struct{ name, tree, dot, mermaid string }{
		{`a"b`, `a"b`, `a\"b`, `a#34;b`},
		{"a\n\x1b", `"a\n\x1b"`, `\"a\\n\\x1b\"`, `#34;a#92;n#92;x1b#34;`},
		{"\u202e", `"\u202e"`, `\"\\u202e\"`, `#34;#92;u202e#34;`},
		{`\N\`, `\N\`, `\\N\\`, `#92;N#92;`},
		{"<b>&lt;", "<b>&lt;", "<b>&amp;lt;", "#60;b#62;#38;lt#59;"},
		{"`*é*`", "`*é*`", "`*é*`", "#96;#42;é#42;#96;"},
		{"direction TB", "direction TB", "direction TB", "direction#32;TB"},
		{strings.Repeat("é", 81), strings.Repeat("é", 80) + "…", strings.Repeat("é", 80) + "…", strings.Repeat("é", 80) + "#8230;"},
	} {
		picture := f.take(f.dir("", f.file(test.name, "")), whole)
		for want, write := range map[string]func(io.Writer) error{
			"└── " + test.tree + "  ":        picture.WriteTree,
			`[label="` + test.dot + `"];`:    picture.WriteDot,
			`-->|"` + test.mermaid + `"| n1`: picture.WriteMermaid,
		} {
			if got := f.written(write); !strings.Contains(got, want) {
				t.Errorf("%q: want %s in\n%s", test.name, want, got)
			}
		}
	}
}
