package worktree_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph/worktree"
)

func TestExclude(t *testing.T) {
	tree := files{}
	for name := range strings.FieldsSeq("a.log b.txt out/x src/a.log src/out src/deep/a.log src/deep/src/y !odd") {
		tree[name] = name
	}
	dir := write(t, tree)
	for pattern, want := range map[string]string{
		"*.log":        "a.log src/a.log src/deep/a.log",
		"**/a.log":     "a.log src/a.log src/deep/a.log",
		"/a.log":       "a.log",
		"./a.log":      "a.log",
		"src/*.log":    "src/a.log",
		"src/**/*.log": "src/a.log src/deep/a.log",
		"**/src/?":     "src/deep/src/y",
		"src/y":        "",
		"src/deep/**":  "src/deep/a.log src/deep/src/y",
		"out":          "out/x src/out",
		"out/":         "out/x",
		"[!a].*":       "b.txt",
		`\!odd`:        "!odd",
	} {
		d := newDestination()
		kept := d.read(t, d.add(t, dir, worktree.AddOptions{Exclude: []string{pattern}}))
		dropped := slices.DeleteFunc(slices.Sorted(maps.Keys(tree)), func(name string) bool { return kept[name] == name })
		if got := strings.Join(dropped, " "); got != want {
			t.Errorf("%q left out %q, want %q", pattern, got, want)
		}
	}
	for _, pattern := range []string{"", "/", ".", "../up", "[", "x*[", "a/[z", "!keep", "[[:digit:]]", `end\`} {
		wantRefusal(t, dir, worktree.AddOptions{Exclude: []string{pattern}}, fault.Invalid, "bad exclude pattern")
	}
}
