package worktree

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
)

const (
	maxWriters = 8 // each may hold an object in memory
	fetchFiles = 256
	fetchBytes = 8 << 20
)

// item is a file or symlink to be written.
type item struct {
	folder *folder
	*codec.Entry
}

type totals struct {
	mutex sync.Mutex
	CheckoutReport
}

// restore makes the directories on one goroutine, while others fetch and write
// batches of files. Symlinks come last, so that none can lead a write astray.
func (c *checkout) restore(ctx context.Context) error {
	batches := make(chan []item, maxWriters)
	group, filesCtx := errgroup.WithContext(ctx)
	l := &layout{checkout: c, cursor: cursor{target: c.root}, batches: batches}
	defer l.cursor.close()
	group.Go(func() error {
		defer close(batches)
		if err := l.lay(filesCtx, c.top); err != nil {
			return err
		}
		return l.flush(filesCtx)
	})
	for range min(runtime.GOMAXPROCS(0)+1, maxWriters) {
		group.Go(func() error {
			at := cursor{target: c.root}
			defer at.close()
			for batch := range batches {
				if err := c.write(filesCtx, &at, batch); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return c.write(ctx, &l.cursor, l.symlinks)
}

// layout makes directories, and hands out the files that go in them.
type layout struct {
	*checkout
	cursor     cursor
	batches    chan<- []item
	batch      []item
	batchBytes int64
	symlinks   []item
}

type subfolder struct {
	*folder
	depth int // of what lies below
}

func (l *layout) lay(ctx context.Context, f *folder) (err error) {
	var subfolders []subfolder
	for i := range f.entries {
		switch entry := &f.entries[i]; {
		case f.kept[entry.Name]:
		case f.subfolders[entry.Name] != nil:
			subfolders = append(subfolders, subfolder{f.subfolders[entry.Name], l.extents[entry.ID].depth})
		case entry.Kind == codec.KindDir:
			subfolders = append(subfolders, subfolder{&folder{parent: f, name: entry.Name, entries: l.states[entry.ID]}, l.extents[entry.ID].depth})
			err = f.blame(entry.Name, l.makeDirectory(f, entry.Name))
		case entry.Kind == codec.KindSymlink:
			l.symlinks = append(l.symlinks, item{f, entry})
		default:
			l.batch = append(l.batch, item{f, entry})
			if l.batchBytes += l.contents[entry.ID].size; l.batchBytes >= fetchBytes || len(l.batch) == fetchFiles {
				err = l.flush(ctx)
			}
		}
		if err != nil {
			return err
		}
	}
	// Coming back from a deep one takes a walk from the target, so the deepest goes last.
	slices.SortStableFunc(subfolders, func(a, b subfolder) int { return max(a.depth, heldFolders) - max(b.depth, heldFolders) })
	for _, below := range subfolders {
		if err := l.lay(ctx, below.folder); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (l *layout) makeDirectory(f *folder, name string) error {
	dir, err := l.cursor.open(f)
	if err == nil && f.replaced[name] {
		err = dir.Remove(name)
	}
	if err != nil {
		return err
	}
	return dir.Mkdir(name, 0o777)
}

func (l *layout) flush(ctx context.Context) error {
	select {
	case l.batches <- l.batch:
		l.batch, l.batchBytes = nil, 0
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *checkout) write(ctx context.Context, at *cursor, items []item) error {
	var long []item
	items = slices.DeleteFunc(items, func(it item) bool {
		inParts := it.Kind != codec.KindSymlink && c.contents[it.ID].inParts
		if inParts {
			long = append(long, it)
		}
		return inParts
	})
	ids := make([]codec.ID, len(items))
	for i, it := range items {
		ids[i] = it.ID
	}
	err := c.getter.GetObjects(ctx, ids, func(i int, envelope []byte, err error) error {
		if err == nil {
			err = c.writeArtifact(at, items[i], envelope)
		}
		return items[i].folder.blame(items[i].Name, graph.AbsenceIsDamage(ids[i], err))
	})
	if err != nil {
		return err
	}
	for _, it := range long {
		err := place(at, it, true, func(dir *os.Root, name string, mode fs.FileMode) error {
			return createFile(dir, name, mode, func(w io.Writer) error { return graph.ReadContent(ctx, c.getter, it.ID, w) })
		})
		if err != nil {
			return it.folder.blame(it.Name, err)
		}
		c.count(c.contents[it.ID].size)
	}
	return nil
}

func (c *checkout) writeArtifact(at *cursor, it item, envelope []byte) error {
	content, err := codec.ArtifactContent(envelope)
	if err != nil {
		return err
	}
	if it.Kind == codec.KindSymlink && (len(content) == 0 || slices.Contains(content, 0)) {
		return fault.Errorf(fault.Invalid, "the symlink's target is empty or holds NUL")
	}
	err = place(at, it, false, func(dir *os.Root, name string, mode fs.FileMode) error {
		if it.Kind == codec.KindSymlink {
			return dir.Symlink(string(content), name)
		}
		return createFile(dir, name, mode, func(w io.Writer) error {
			_, err := w.Write(content)
			return err
		})
	})
	if err == nil {
		c.count(int64(len(content)))
	}
	return err
}

func (c *checkout) count(bytes int64) {
	c.done.mutex.Lock()
	defer c.done.mutex.Unlock()
	c.done.Files++
	c.done.Bytes += bytes
	if c.options.Progress != nil {
		c.options.Progress(c.done.Files, c.done.Bytes)
	}
}

// place has create make an item. One that replaces another, or that takes many
// writes, gets its name only once it is whole.
func place(at *cursor, it item, piecemeal bool, create func(dir *os.Root, name string, mode fs.FileMode) error) error {
	dir, err := at.open(it.folder)
	if err != nil {
		return err
	}
	replace := it.folder.replaced[it.Name]
	mode := modeOf(dir, it, replace)
	if !replace && !piecemeal {
		return create(dir, it.Name, mode)
	}
	temporary := ".cairn-" + rand.Text()
	if err := create(dir, temporary, mode); err != nil {
		return err
	}
	if !replace {
		// A rename would replace whatever took the name, so claim it first.
		err = createFile(dir, it.Name, mode, func(io.Writer) error { return dir.Rename(temporary, it.Name) })
	} else {
		err = dir.Rename(temporary, it.Name)
	}
	if err != nil {
		_ = dir.Remove(temporary) // the first error is the one to report
	}
	return err
}

// modeOf gives a file that replaces another no readers or writers that the
// other did not have.
func modeOf(dir *os.Root, it item, replace bool) fs.FileMode {
	mode := fs.FileMode(0o666)
	if replace {
		if old, err := dir.Lstat(it.Name); err == nil && old.Mode().IsRegular() {
			mode &= old.Mode() | 0o600
		}
	}
	if it.Kind == codec.KindExec {
		mode |= (mode & 0o444) >> 2
	}
	return mode
}

// createFile makes a new file, and removes it if it cannot be filled.
func createFile(dir *os.Root, name string, mode fs.FileMode, fill func(io.Writer) error) error {
	// O_NONBLOCK means nothing to a regular file, and spares os four fcntl calls.
	file, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|unix.O_NONBLOCK, mode)
	if err != nil {
		return err
	}
	if err = cmp.Or(fill(file), file.Close()); err != nil {
		_ = dir.Remove(name) // the first error is the one to report
	}
	return err
}
