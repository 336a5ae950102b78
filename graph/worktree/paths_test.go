package worktree_test

import (
	"errors"
	"maps"
	"testing"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph/worktree"
)

func TestAddPaths(t *testing.T) {
	all := files{"a/b/c*": "c", "a/b/d": "d", "a/e": "e", "link@": "a/e", "empty/": ""}
	base := write(t, all)
	for _, test := range []struct {
		paths     []string
		keepLinks bool
		want      files
	}{
		{nil, false, files{"/": ""}},
		{[]string{"a/e", "."}, false, all},
		{[]string{"./a//b/c", base + "/a/e", "empty/"}, false, files{"a/b/c*": "c", "a/e": "e", "empty/": ""}},
		{[]string{"a/b/c", "a/b", "a/b/d", "a/b"}, false, files{"a/b/c*": "c", "a/b/d": "d"}},
		{[]string{"link"}, false, files{"link": "e"}},
		{[]string{"link"}, true, files{"link@": "a/e"}},
	} {
		d := newDestination()
		id, err := worktree.AddPaths(t.Context(), d, base, test.paths, worktree.AddOptions{KeepLinks: test.keepLinks})
		must(t, err)
		if got := d.read(t, id); !maps.Equal(got, test.want) || len(d.pinned) != 1 || d.refused > 0 {
			t.Errorf("%q: got %v with pins %v, want %v", test.paths, got, d.pinned, test.want)
		}
	}
	for path, want := range map[string]error{"": fault.Invalid, "a/../..": fault.Invalid, "/": fault.Invalid, "a/b/d": fault.Invalid, "absent": fault.NotFound} {
		_, err := worktree.AddPaths(t.Context(), newDestination(), base, []string{path}, worktree.AddOptions{Private: []string{base + "/a/b"}})
		if !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", path, err, want)
		}
	}
}
