package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
)

// surveyor decides what becomes of everything that is already in the target.
// It writes nothing, and follows no symlink.
type surveyor struct {
	*checkout
	cursor cursor
	cutter graph.Cutter
}

func (c *checkout) survey(ctx context.Context) error {
	s := surveyor{checkout: c, cursor: cursor{target: c.root}}
	defer s.cursor.close()
	for queue := []*folder{c.top}; len(queue) > 0; {
		f := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		if err := s.surveyFolder(ctx, f); err != nil {
			return err
		}
		for _, entry := range f.entries {
			if below := f.subfolders[entry.Name]; below != nil {
				queue = append(queue, below)
			}
		}
	}
	return nil
}

func (s *surveyor) surveyFolder(ctx context.Context, f *folder) error {
	dir, err := s.cursor.open(f)
	if err != nil {
		return f.blame("", err)
	}
	var listed map[string]bool
	for _, entry := range f.entries {
		info, err := dir.Lstat(entry.Name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil && listed == nil {
			f.subfolders, f.kept, f.replaced = map[string]*folder{}, map[string]bool{}, map[string]bool{}
			listed, err = listNames(dir)
		}
		if err == nil && !listed[entry.Name] {
			err = errCollision // the file system took the name for another spelling
		}
		if err == nil {
			err = s.decide(ctx, dir, f, entry, info)
		}
		if err != nil {
			return f.blame(entry.Name, err)
		}
	}
	return ctx.Err()
}

func listNames(dir *os.Root) (map[string]bool, error) {
	file, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	names, err := file.Readdirnames(0)
	listed := make(map[string]bool, len(names))
	for _, name := range names {
		listed[name] = true
	}
	return listed, err
}

func (s *surveyor) decide(ctx context.Context, dir *os.Root, f *folder, entry codec.Entry, found fs.FileInfo) error {
	switch {
	case s.private.has(found):
		return errPrivate
	case found.IsDir() && entry.Kind == codec.KindDir:
		f.subfolders[entry.Name] = &folder{parent: f, name: entry.Name, entries: s.states[entry.ID]}
	case found.IsDir():
		return fault.Errorf(fault.Conflict, "a directory is in the way, and a checkout removes none; move it away first")
	case s.options.Existing == Overwrite:
		f.replaced[entry.Name] = true
	case s.options.Existing == KeepIdentical:
		same, err := s.identical(ctx, dir, entry, found)
		if err != nil {
			return err
		}
		if !same {
			return fault.Errorf(ErrInTheWay, "it already exists and differs")
		}
		f.kept[entry.Name] = true
		s.done.Kept++
	default:
		return fault.Errorf(ErrInTheWay, "it already exists")
	}
	return nil
}

// identical reports whether Add would make the same entry of what was found.
func (s *surveyor) identical(ctx context.Context, dir *os.Root, entry codec.Entry, found fs.FileInfo) (bool, error) {
	if entry.Kind == codec.KindSymlink && found.Mode().Type() == fs.ModeSymlink {
		target, err := dir.Readlink(entry.Name)
		if err != nil {
			return false, err
		}
		artifact, err := codec.NewArtifact([]byte(target))
		return artifact.ID == entry.ID, err
	}
	if !found.Mode().IsRegular() || fileKind(found.Mode()&unix.S_IXUSR != 0) != entry.Kind {
		return false, nil
	}
	file, err := dir.OpenFile(entry.Name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false, err
	}
	defer file.Close()
	root, err := s.cutter.Cut(file, found.Size(), func(codec.Object) error { return ctx.Err() })
	return root.ID == entry.ID, err
}
