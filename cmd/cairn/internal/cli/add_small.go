package cli

import (
	"bytes"
	"cmp"
	"context"
	"os"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/worktree"
)

// Bounds on a file that waits for others, and on those that wait together.
const (
	smallFileSize   = 1 << 20
	smallFilesBytes = 4 << 20
	smallFilesCount = 1024
)

// smallFiles stores neighbouring arguments that are small files in one request,
// and so with one sync.
type smallFiles struct {
	worktree.Destination
	// stored receives every argument's ID, in order, once it is durable.
	stored func([]codec.ID) error

	waiting []codec.Object
	size    int
}

// addEach stops at the first argument that fails. Those before it are stored.
func (s *smallFiles) addEach(ctx context.Context, args []string, add func(worktree.Destination, string) (codec.ID, error)) error {
	for _, arg := range args {
		var to worktree.Destination = s
		if info, err := os.Stat(arg); arg == stdinArg || err != nil || !info.Mode().IsRegular() || info.Size() > smallFileSize {
			if err := s.flush(ctx); err != nil {
				return err
			}
			to = s.Destination
		}
		before := len(s.waiting)
		id, err := add(to, arg)
		switch {
		case err != nil:
			return cmp.Or(s.flush(ctx), err)
		case len(s.waiting) == before: // it is stored already
			if err = s.flush(ctx); err == nil {
				err = s.stored([]codec.ID{id})
			}
		case s.size >= smallFilesBytes || len(s.waiting) == smallFilesCount:
			err = s.flush(ctx)
		}
		if err != nil {
			return err
		}
	}
	return s.flush(ctx)
}

// PutObjects holds back a root that links to nothing, which no collection can spoil.
func (s *smallFiles) PutObjects(ctx context.Context, objects []codec.Object, pin bool) error {
	if !pin || len(objects) != 1 || len(objects[0].Links) > 0 {
		return s.Destination.PutObjects(ctx, objects, pin)
	}
	root := objects[0]
	root.Bytes = bytes.Clone(root.Bytes)
	s.waiting, s.size = append(s.waiting, root), s.size+len(root.Bytes)
	return nil
}

func (s *smallFiles) flush(ctx context.Context) error {
	objects := s.waiting
	if s.waiting, s.size = nil, 0; len(objects) == 0 {
		return nil
	}
	if err := s.Destination.PutObjects(ctx, objects, true); err != nil {
		return err
	}
	ids := make([]codec.ID, len(objects))
	for i, object := range objects {
		ids[i] = object.ID
	}
	return s.stored(ids)
}
