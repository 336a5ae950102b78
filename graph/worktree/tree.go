package worktree

import (
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/codec"
)

const (
	maxReaders = 8  // each may hold a part in memory
	walkAhead  = 32 // directories listed but not yet read
)

// tree is the work of adding one directory. One goroutine walks down it and
// lists directories, the others read files, and whichever finishes a
// directory's last entry encodes its state.
type tree struct {
	private privateDirs
	out     *sender
	report  *reporter
	readers int
	listed  chan *directory // each comes with a use of its descriptor
	root    codec.Object
}

// addTree queues everything below path and returns its state.
func addTree(ctx context.Context, path string, exclude excludes, private privateDirs, out *sender, report *reporter) (codec.Object, error) {
	t := &tree{private: private, out: out, report: report, readers: min(runtime.GOMAXPROCS(0), maxReaders), listed: make(chan *directory, walkAhead)}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(t.listed)
		return t.walk(ctx, &directory{name: path, exclude: exclude})
	})
	for range t.readers {
		group.Go(func() error {
			reader := newFileReader(ctx, out, report)
			for d := range t.listed {
				err := t.readFiles(reader, d)
				d.release()
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	for d := range t.listed {
		d.release()
	}
	return t.root, err
}

func (t *tree) walk(ctx context.Context, root *directory) error {
	var stack []*directory // open, with subdirectories still to enter
	defer func() {
		for _, d := range stack {
			d.release()
		}
	}()
	for d := root; ctx.Err() == nil; {
		if err := t.enter(ctx, d); err != nil {
			return err
		}
		if parent := d.parent; parent != nil && parent.subdirsTaken == len(parent.subdirs) {
			stack = stack[:len(stack)-1]
			parent.release()
		}
		if len(d.subdirs) > 0 {
			stack = append(stack, d)
		}
		if len(stack) == 0 {
			return nil
		}
		parent := stack[len(stack)-1]
		entry := &parent.subdirs[parent.subdirsTaken]
		parent.subdirsTaken++
		d = &directory{parent: parent, name: entry.Name, entry: entry, exclude: parent.exclude.below(entry.Name)}
	}
	return context.Cause(ctx)
}

// enter lists d and hands its files to the readers. If it succeeds and d has
// subdirectories, the caller is left with a use of d's descriptor.
func (t *tree) enter(ctx context.Context, d *directory) error {
	info, err := d.open()
	if err != nil {
		return err
	}
	defer d.release()
	if t.private.has(info) {
		if d.parent == nil {
			return refuse(d.name, errChanged) // it was not private a moment ago
		}
		t.report.note(fmt.Sprintf("left out %q: it is the repository", d.path()))
		return t.finishEntry(d.parent)
	}
	if err := d.list(); err != nil {
		return err
	}
	// The listing counts as an entry, so that an empty directory finishes too.
	d.unfinished.Store(int32(len(d.files) + len(d.subdirs) + 1))
	for range min(t.readers, len(d.files)) {
		d.users.Add(1)
		select {
		case t.listed <- d:
		case <-ctx.Done():
			d.release()
			return context.Cause(ctx)
		}
	}
	if err := t.finishEntry(d); err != nil {
		return err
	}
	if len(d.subdirs) > 0 {
		d.users.Add(1)
	}
	return nil
}

// readFiles reads those files of d that no other reader takes first.
func (t *tree) readFiles(reader *fileReader, d *directory) error {
	for {
		i := int(d.filesTaken.Add(1)) - 1
		if i >= len(d.files) {
			return nil
		}
		entry := &d.files[i]
		if err := t.readEntry(reader, d, entry); err != nil {
			return named(err, func() string { return d.pathOf(entry.Name) })
		}
		if err := t.finishEntry(d); err != nil {
			return err
		}
	}
}

func (t *tree) readEntry(reader *fileReader, d *directory, entry *codec.Entry) (err error) {
	var (
		object     codec.Object
		executable bool
	)
	if entry.Kind == codec.KindSymlink {
		object, err = reader.readLink(d.fd, entry.Name)
	} else {
		object, executable, err = reader.read(d.fd, entry.Name, unix.O_NOFOLLOW)
	}
	if err != nil {
		return err
	}
	if executable {
		entry.Kind = codec.KindExec
	}
	entry.ID = object.ID
	return t.out.add(object)
}

// finishEntry counts one entry of d as queued. After the last it queues d's
// state, which in turn finishes an entry of d's parent.
func (t *tree) finishEntry(d *directory) error {
	for ; d.unfinished.Add(-1) == 0; d = d.parent {
		state, err := d.encode()
		if err != nil {
			return err
		}
		if d.parent == nil {
			t.root = state
			return nil
		}
		d.entry.ID = state.ID
		if err := t.out.add(state); err != nil {
			return err
		}
	}
	return nil
}
