package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// privateDirs knows directories by device and inode, which no symlink, bind
// mount or spelling of a path changes.
type privateDirs []fs.FileInfo

func findPrivate(paths []string) (privateDirs, error) {
	var dirs privateDirs
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case err == nil:
			dirs = append(dirs, info)
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
			// What is absent or out of this user's reach cannot be taken in.
		default:
			return nil, fmt.Errorf("find the repository, to keep it out: %w", err)
		}
	}
	return dirs, nil
}

func (dirs privateDirs) has(info fs.FileInfo) bool {
	return slices.ContainsFunc(dirs, func(dir fs.FileInfo) bool { return os.SameFile(dir, info) })
}

// refuseWithin fails if path is a private directory or lies inside one.
func (dirs privateDirs) refuseWithin(path string) error {
	place, err := dirs.holding(path)
	if place != "" {
		err = fmt.Errorf("the repository at %q holds private keys, and no part of it is ever added", place)
	}
	if err != nil {
		return refuse(path, err)
	}
	return nil
}

// holding returns the private directory that path is or lies inside, or "".
func (dirs privateDirs) holding(path string) (string, error) {
	if len(dirs) == 0 {
		return "", nil
	}
	place, err := physicalPath(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil // /dev/stdin can lead to a file that is in no directory
	}
	if err != nil {
		return "", err
	}
	for below := ""; place != below; below, place = place, filepath.Dir(place) {
		if info, err := os.Stat(place); err == nil && dirs.has(info) {
			return place, nil
		}
	}
	return "", nil
}

// physicalPath is filepath.Abs with symlinks resolved before any "..".
func physicalPath(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.IsAbs(path) {
		return path, err
	}
	current, err := unix.Getwd() // os.Getwd may answer with symlinks, from $PWD
	return filepath.Join(current, path), err
}
