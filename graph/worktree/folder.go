package worktree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/codec"
)

// folder is one place where a state is checked out.
type folder struct {
	parent  *folder // nil for the target
	name    string  // for the target, the path that the user gave
	entries []codec.Entry
	// What the survey found, if the directory was already there.
	subfolders     map[string]*folder
	kept, replaced map[string]bool
}

// names leads from the target to f.
func (f *folder) names() (target string, names []string) {
	for ; f.parent != nil; f = f.parent {
		names = append(names, f.name)
	}
	slices.Reverse(names)
	return f.name, names
}

// blame names an entry of f in err, if there is one.
func (f *folder) blame(name string, err error) error {
	if err == nil {
		return nil
	}
	target, names := f.names()
	return cannotWrite(filepath.Join(target, filepath.Join(names...), name), err)
}

// heldFolders is how many folders a cursor keeps open.
const heldFolders = 4

// cursor holds open a folder and the few above it, so that a deep tree needs few
// descriptors, and neither a file nor a sibling needs a walk from the target.
type cursor struct {
	target *os.Root
	held   []openFolder // each is the parent of the next
}

type openFolder struct {
	*folder
	dir *os.Root
}

// open returns f's directory, which is valid until the next call.
func (c *cursor) open(f *folder) (dir *os.Root, err error) {
	if f.parent == nil {
		return c.target, nil
	}
	for len(c.held) > 0 && c.last().folder != f && c.last().folder != f.parent {
		c.release(len(c.held) - 1)
	}
	if len(c.held) > 0 && c.last().folder == f {
		return c.last().dir, nil
	}
	above := c.target
	if len(c.held) == 0 && f.parent.parent != nil {
		_, names := f.parent.names()
		if err := c.enter(c.target, f.parent, names...); err != nil {
			return nil, err
		}
	}
	if len(c.held) > 0 {
		above = c.last().dir
	}
	if err := c.enter(above, f, f.name); err != nil {
		return nil, err
	}
	return c.last().dir, nil
}

func (c *cursor) enter(from *os.Root, f *folder, names ...string) error {
	dir, err := from.OpenRoot(strings.Join(names, "/"))
	if err != nil {
		return err
	}
	if len(c.held) == heldFolders {
		c.release(0)
	}
	c.held = append(c.held, openFolder{f, dir})
	return nil
}

func (c *cursor) last() openFolder { return c.held[len(c.held)-1] }

func (c *cursor) release(i int) {
	_ = c.held[i].dir.Close() // nothing is written to a directory's descriptor
	c.held = slices.Delete(c.held, i, i+1)
}

func (c *cursor) close() {
	for len(c.held) > 0 {
		c.release(0)
	}
}
