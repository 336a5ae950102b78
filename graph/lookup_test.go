package graph_test

import (
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
)

func TestLookup(t *testing.T) {
	b := &builder{t: t}
	tool := codec.Entry{Name: "tool", Kind: codec.KindExec, ID: b.file("#!")}
	bin := codec.Entry{Name: "bin", Kind: codec.KindDir, ID: b.state(tool)}
	link := codec.Entry{Name: "link", Kind: codec.KindSymlink, ID: b.file("bin")}
	root := b.state(bin, link, codec.Entry{Name: "lost", Kind: codec.KindDir, ID: absentID(0)})

	for path, want := range map[string]codec.Entry{
		"": {Kind: codec.KindDir, ID: root}, "bin/": bin, "bin/tool": tool, "/./bin//tool": tool, "link": link,
	} {
		if got, err := graph.Lookup(t.Context(), b, root, path); err != nil || got != want {
			t.Errorf("%q: got %v, %v; want %v", path, got, err, want)
		}
	}
	for _, c := range []struct {
		path    string
		class   error
		mention string
	}{
		{"bin/nothing/more", fault.NotFound, `"bin/nothing"`},
		{"bin/tool/more", fault.Invalid, "not a directory"},
		{"link/tool", fault.Invalid, "symlink"},
		{"bin/../bin", fault.Invalid, `".."`},
		{"lost/file", fault.Corrupt, `"lost"`},
	} {
		_, err := graph.Lookup(t.Context(), b, root, c.path)
		wantError(t, err, c.class, c.mention)
	}
	_, err := graph.Lookup(t.Context(), b, tool.ID, "name")
	wantError(t, err, fault.Invalid, codec.TypeArtifact)
}
