package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

// AddPaths stores several files and directories as one state, each under the
// name that RelativeName gives it, pins that state and returns its ID. Order and
// repeats do not matter, and a path inside another adds nothing. "." is all of
// base, and no paths give the empty state.
//
// Named symlinks are followed unless options.KeepLinks is set, and exclusions
// apply below each path. Errors are those of Add; a named pipe is refused.
func AddPaths(ctx context.Context, destination Destination, base string, paths []string, options AddOptions) (codec.ID, error) {
	exclude, err := parseExcludes(options.Exclude)
	if err != nil {
		return codec.ID{}, err
	}
	private, err := findPrivate(options.Private)
	if err != nil {
		return codec.ID{}, err
	}
	root := &selection{}
	for _, path := range paths {
		if err := root.choose(base, path, private, options.KeepLinks); err != nil {
			return codec.ID{}, err
		}
	}
	return sendFiles(ctx, destination, options, func(ctx context.Context, out *sender, report *reporter) (codec.Object, error) {
		object, _, err := root.read(newFileReader(ctx, out, report), exclude, private)
		return object, err
	})
}

// RelativeName returns the cleaned name below base of a path that is absolute or
// relative to base. It looks at no file. A path outside base is fault.Invalid.
func RelativeName(base, path string) (name string, err error) {
	name = filepath.Clean(path)
	if filepath.IsAbs(path) {
		if base, err = filepath.Abs(base); err == nil {
			name, err = filepath.Rel(base, path)
		}
	}
	switch {
	case err != nil:
		return "", refuse(path, err)
	case path == "":
		return "", fault.Errorf(fault.Invalid, "a path is empty")
	case !filepath.IsLocal(name):
		return "", fault.Errorf(fault.Invalid, "%q lies outside %q: work from a directory that holds it", path, base)
	case !utf8.ValidString(name):
		return "", refuse(path, errNotUTF8)
	}
	return name, nil
}

// selection is a chosen path, or else a directory on the way to some.
type selection struct {
	path  string
	mode  fs.FileMode
	below map[string]*selection
}

func (s *selection) choose(base, path string, private privateDirs, keepLinks bool) error {
	name, err := RelativeName(base, path)
	if err != nil {
		return err
	}
	stat := os.Stat
	if keepLinks && name != "." {
		stat = os.Lstat
	}
	path = filepath.Join(base, name)
	info, err := stat(path)
	if err != nil {
		return refuseAbsent(path, err)
	}
	place := path
	switch info.Mode().Type() {
	case 0, fs.ModeDir:
	case fs.ModeSymlink:
		place = filepath.Dir(path)
	default:
		return refuse(path, unsupported(info.Mode()))
	}
	if err := private.refuseWithin(place); err != nil {
		return err
	}
	if name != "." {
		for part := range strings.SplitSeq(name, "/") {
			if s.below == nil {
				s.below = map[string]*selection{}
			}
			if s.below[part] == nil {
				s.below[part] = &selection{}
			}
			s = s.below[part]
		}
	} else if !info.IsDir() {
		return refuse(path, errors.New("it is not a directory"))
	}
	s.path, s.mode = path, info.Mode()
	return nil
}

// read queues all that is below s, and returns the object for s itself.
func (s *selection) read(reader *fileReader, exclude excludes, private privateDirs) (object codec.Object, kind codec.Kind, err error) {
	switch {
	case s.path == "":
		object, err = s.readBelow(reader, exclude, private)
		return object, codec.KindDir, err
	case s.mode.IsDir():
		object, err = addTree(reader.ctx, s.path, exclude, private, reader.out, reader.report)
		return object, codec.KindDir, err
	case s.mode.IsRegular():
		var executable bool
		object, executable, err = reader.read(unix.AT_FDCWD, s.path, 0)
		kind = fileKind(executable)
	default:
		object, err = reader.readLink(unix.AT_FDCWD, s.path)
		kind = codec.KindSymlink
	}
	return object, kind, named(err, func() string { return s.path })
}

func (s *selection) readBelow(reader *fileReader, exclude excludes, private privateDirs) (codec.Object, error) {
	var state codec.State
	for name, below := range s.below {
		object, kind, err := below.read(reader, exclude, private)
		if err == nil {
			err = reader.out.add(object)
		}
		if err != nil {
			return codec.Object{}, err
		}
		state.Entries = append(state.Entries, codec.Entry{Name: name, Kind: kind, ID: object.ID})
	}
	return state.Encode()
}

func fileKind(executable bool) codec.Kind {
	if executable {
		return codec.KindExec
	}
	return codec.KindFile
}
