package worktree

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
)

// inventory is what a checkout knows before it writes. Each object is in it
// once, however many paths lead there.
type inventory struct {
	states   map[codec.ID][]codec.Entry
	contents map[codec.ID]content
	extents  map[codec.ID]extent // of states
}

type content struct {
	size    int64
	inParts bool
}

// extent is how much lies below a directory. Its counts stop at math.MaxInt64.
type extent struct {
	files, bytes int64
	depth        int
}

var errTooDeep = fault.Errorf(fault.ResourceLimit, "cannot check out directories nested more than %d deep: name one further down as ID:PATH", codec.MaxPath)

func takeInventory(ctx context.Context, getter graph.Getter, top codec.Entry, options CheckoutOptions) (*inventory, error) {
	v := &inventory{states: map[codec.ID][]codec.Entry{}, contents: map[codec.ID]content{}, extents: map[codec.ID]extent{}}
	contents, err := v.readStates(ctx, getter, top, options.MaxFiles)
	if err == nil {
		err = v.measure(ctx, getter, options.Stat, contents)
	}
	if err != nil {
		return nil, err
	}
	whole, err := v.extentOf(top, 0)
	switch {
	case err != nil:
		return nil, err
	case whole.files > options.MaxFiles:
		return nil, tooManyFiles(options.MaxFiles)
	case whole.bytes > options.MaxBytes:
		return nil, fault.Errorf(ErrOverLimit, "the checkout would write more than the limit of %s", humanize.IBytes(uint64(max(options.MaxBytes, 0))))
	}
	return v, nil
}

func tooManyFiles(limit int64) error {
	return fault.Errorf(ErrOverLimit, "the checkout would make more files and directories than the limit of %s", humanize.Comma(limit))
}

// readStates reads a level of the tree in each request, and returns the IDs of
// the files and symlinks.
func (v *inventory) readStates(ctx context.Context, getter graph.Getter, top codec.Entry, maxFiles int64) (contents []codec.ID, err error) {
	var next []codec.ID
	meet := func(entry codec.Entry) {
		if entry.Kind != codec.KindDir {
			if _, met := v.contents[entry.ID]; !met {
				v.contents[entry.ID], contents = content{}, append(contents, entry.ID)
			}
		} else if _, met := v.states[entry.ID]; !met {
			v.states[entry.ID], next = nil, append(next, entry.ID)
		}
	}
	meet(top)
	var files int64
	for depth := 0; err == nil && len(next) > 0; depth++ {
		if depth > codec.MaxPath {
			return nil, errTooDeep
		}
		level := next
		next = nil
		err = getter.GetObjects(ctx, level, func(i int, envelope []byte, err error) error {
			if err != nil {
				return graph.AbsenceIsDamage(level[i], err)
			}
			state, err := codec.DecodeState(envelope)
			if err != nil {
				return fmt.Errorf("object %s: %w", level[i], err)
			}
			if files += int64(len(state.Entries)); files > maxFiles {
				return tooManyFiles(maxFiles)
			}
			v.states[level[i]] = state.Entries
			for _, entry := range state.Entries {
				meet(entry)
			}
			return nil
		})
	}
	return contents, err
}

// measure finds the size of each content. One that is absent or damaged counts
// as empty here, and fails when its turn comes, under its file's name.
func (v *inventory) measure(ctx context.Context, getter graph.Getter, stat StatFunc, ids []codec.ID) error {
	unread := ids
	if stat != nil {
		unread = nil
		err := stat(ctx, ids, func(id codec.ID, objectType string, size int) {
			if objectType == codec.TypeArtifact {
				v.contents[id] = content{size: int64(codec.ArtifactContentSize(size))}
			} else {
				unread = append(unread, id)
			}
		})
		if err != nil {
			return err
		}
	}
	return getter.GetObjects(ctx, unread, func(i int, envelope []byte, err error) error {
		if errors.Is(err, fault.NotFound) || errors.Is(err, fault.Corrupt) {
			return nil
		}
		if err == nil {
			v.contents[unread[i]], err = measureContent(unread[i], envelope)
		}
		return err
	})
}

func measureContent(id codec.ID, envelope []byte) (content, error) {
	size, inParts, err := graph.ContentSize(envelope)
	if err != nil {
		return content{}, fmt.Errorf("object %s: %w", id, err)
	}
	return content{size, inParts}, nil
}

func (v *inventory) extentOf(entry codec.Entry, depth int) (extent, error) {
	if entry.Kind != codec.KindDir {
		return extent{bytes: v.contents[entry.ID].size}, nil
	}
	whole, known := v.extents[entry.ID]
	if depth+whole.depth > codec.MaxPath {
		return extent{}, errTooDeep
	}
	if known {
		return whole, nil
	}
	for _, inner := range v.states[entry.ID] {
		below, err := v.extentOf(inner, depth+1)
		if err != nil {
			return extent{}, err
		}
		whole.files = addUpToMax(addUpToMax(whole.files, 1), below.files)
		whole.bytes = addUpToMax(whole.bytes, below.bytes)
		if inner.Kind == codec.KindDir {
			whole.depth = max(whole.depth, below.depth+1)
		}
	}
	v.extents[entry.ID] = whole
	return whole, nil
}

func addUpToMax(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }
