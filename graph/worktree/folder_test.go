package worktree

import (
	"os"
	"testing"
)

func TestCursorReachesSiblingsWithoutAWalkFromTheTarget(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	target, err := os.OpenRoot(t.TempDir())
	must(err)
	defer target.Close()
	c := cursor{target: target}
	defer c.close()
	enterNew := func(parent *folder, name string) *folder {
		t.Helper()
		dir, err := c.open(parent)
		must(err)
		must(dir.Mkdir(name, 0o700))
		child := &folder{parent: parent, name: name}
		_, err = c.open(child)
		must(err)
		return child
	}
	at := enterNew(&folder{name: "target"}, "top")
	must(target.Rename("top", "moved")) // any walk from the target now fails
	for range 3 * heldFolders {
		enterNew(at, "leaf")
		at = enterNew(at, "next")
	}
	if len(c.held) != heldFolders {
		t.Errorf("%d folders are open", len(c.held))
	}
}
