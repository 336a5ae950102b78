package exec

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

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
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		paths = append(paths, local)
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// refuseLinkedOutputs refuses what a replay could not restore, since it never
// writes through a symlink.
func refuseLinkedOutputs(outputs []string) error {
	for _, name := range outputs {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if info, err := os.Lstat(dir); err == nil && info.Mode().Type() == fs.ModeSymlink {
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
