package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph/worktree"
)

// pinLog is a destination that has everything, and notes what is pinned.
type pinLog struct {
	requests int
	pinned   []codec.ID
	refusal  error
}

func (*pinLog) Missing(context.Context, []codec.ID) ([]codec.ID, error) { return nil, nil }

func (p *pinLog) PutObjects(_ context.Context, objects []codec.Object, pin bool) error {
	if p.requests++; p.refusal != nil || !pin {
		return p.refusal
	}
	for _, object := range objects {
		p.pinned = append(p.pinned, codec.Sum(object.Bytes))
	}
	return nil
}

func TestSmallFilesShareARequest(t *testing.T) {
	dir := t.TempDir()
	var args []string
	for i := range 100 {
		args = append(args, filepath.Join(dir, fmt.Sprint(i)))
		if err := os.WriteFile(args[i], fmt.Append(nil, i%60), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	args = slices.Insert(args, 50, dir)
	addAll := func(to *pinLog, args ...string) (added, reported []codec.ID, err error) {
		small := &smallFiles{Destination: to, stored: func(ids []codec.ID) error {
			if reported = append(reported, ids...); !slices.Equal(reported, to.pinned) {
				t.Errorf("%d IDs are reported, and %d pinned", len(reported), len(to.pinned))
			}
			return nil
		}}
		err = small.addEach(t.Context(), args, func(to worktree.Destination, arg string) (codec.ID, error) {
			id, err := worktree.Add(t.Context(), to, arg, worktree.AddOptions{})
			if err == nil {
				added = append(added, id)
			}
			return id, err
		})
		return added, reported, err
	}

	to := new(pinLog)
	if added, reported, err := addAll(to, args...); err != nil || len(reported) != len(args) || !slices.Equal(added, reported) || to.requests != 3 {
		t.Errorf("%d of %d reported after %d requests: %v", len(reported), len(args), to.requests, err)
	}
	if _, reported, err := addAll(new(pinLog), args[0], args[1], filepath.Join(dir, "absent"), args[2]); len(reported) != 2 || !errors.Is(err, fault.NotFound) {
		t.Errorf("before an absent file, %d reported: %v", len(reported), err)
	}
	if _, reported, err := addAll(&pinLog{refusal: fault.NoSpace}, args[:2]...); len(reported) != 0 || !errors.Is(err, fault.NoSpace) {
		t.Errorf("on a full disk, %d reported: %v", len(reported), err)
	}
}
