package worktree

import (
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/codec"
)

// minEntrySize is the least that an entry takes in a state, besides its name.
const minEntrySize = codec.IDLength + 21

// directory is a directory whose state is being worked out.
type directory struct {
	parent  *directory // nil for the root
	name    string     // for the root, the path that the user gave
	entry   *codec.Entry
	exclude excludes

	file *os.File
	fd   int
	// users counts who still needs the descriptor. It is closed once the last
	// entry is opened, so a deep tree does not hold one for every level.
	users atomic.Int32

	files, subdirs []codec.Entry // files holds symlinks too
	filesTaken     atomic.Int32  // by the readers
	subdirsTaken   int           // by the walk
	unfinished     atomic.Int32  // entries that have no ID yet
}

// open opens d, with its caller as the one user.
func (d *directory) open() (fs.FileInfo, error) {
	at, flags := unix.AT_FDCWD, unix.O_DIRECTORY
	if d.parent != nil {
		at, flags = d.parent.fd, flags|unix.O_NOFOLLOW
	}
	fd, err := openAt(at, d.name, flags)
	if err != nil {
		return nil, refuse(d.path(), err)
	}
	d.fd, d.file = fd, os.NewFile(uintptr(fd), d.name)
	d.users.Store(1)
	info, err := d.file.Stat()
	if err != nil {
		d.release()
		return nil, refuse(d.path(), err)
	}
	return info, nil
}

func (d *directory) release() {
	if d.users.Add(-1) == 0 {
		_ = d.file.Close() // only read
		d.file = nil
	}
}

// list reads the names and kinds of the entries. A device is refused here,
// before opening it could have any effect.
func (d *directory) list() error {
	for size := 0; size <= codec.MaxSize; {
		found, err := d.file.ReadDir(1024)
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return refuse(d.path(), vanished(err))
		}
		for _, entry := range found {
			name := entry.Name()
			switch {
			case d.exclude.drops(name, entry.IsDir()):
				continue
			case !utf8.ValidString(name):
				return refuse(d.pathOf(name), errNotUTF8)
			case entry.IsDir():
				d.subdirs = append(d.subdirs, codec.Entry{Name: name, Kind: codec.KindDir})
			case entry.Type().IsRegular():
				d.files = append(d.files, codec.Entry{Name: name, Kind: codec.KindFile})
			case entry.Type() == fs.ModeSymlink:
				d.files = append(d.files, codec.Entry{Name: name, Kind: codec.KindSymlink})
			default:
				return refuse(d.pathOf(name), unsupported(entry.Type()))
			}
			size += minEntrySize + len(name)
		}
	}
	return refuse(d.path(), errTooWide)
}

// encode returns the state of a directory whose entries are all finished. One
// that was left out has no ID.
func (d *directory) encode() (codec.Object, error) {
	entries := slices.DeleteFunc(slices.Concat(d.files, d.subdirs), func(e codec.Entry) bool { return e.ID == codec.ID{} })
	state, err := codec.State{Entries: entries}.Encode()
	if err != nil {
		return codec.Object{}, refuse(d.path(), err)
	}
	return state, nil
}

func (d *directory) path() string {
	if d.parent == nil {
		return d.name
	}
	return d.parent.pathOf(d.name)
}

func (d *directory) pathOf(name string) string {
	names := []string{name}
	for ; d != nil; d = d.parent {
		names = append(names, strings.TrimRight(d.name, "/"))
	}
	slices.Reverse(names)
	return strings.Join(names, "/")
}
