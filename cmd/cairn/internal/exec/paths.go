package exec

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph/worktree"
)

// localPaths gives a list of paths one spelling: clean, relative to the working
// directory, sorted and without repeats.
func localPaths(flag string, given []string) ([]string, error) {
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, name := range given {
		local, err := worktree.RelativeName(here, name)
		if err == nil {
			err = refuseLinkedParent(name)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		paths = append(paths, local)
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// refuseLinkedParent refuses ".." after a symlink, where the cleaned path is not
// the file that the command opens.
func refuseLinkedParent(name string) error {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		if before := path.Clean(strings.Join(parts[:i], "/")); part == ".." && isSymlink(before) {
			return fault.Errorf(fault.Invalid, `%q has ".." after the symlink %q: give the real path`, name, before)
		}
	}
	return nil
}

func isSymlink(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode().Type() == fs.ModeSymlink
}

// refuseLinkedOutputs refuses what a replay could not restore, since it never
// writes through a symlink.
func refuseLinkedOutputs(outputs []string) error {
	for _, name := range outputs {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if isSymlink(dir) {
				return fault.Errorf(fault.Invalid, "--out %q leads through the symlink %q: give the real path, from a directory that holds it", name, dir)
			}
		}
	}
	return nil
}

func has(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}
