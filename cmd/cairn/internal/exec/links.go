package exec

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
)

// checkOutwardLinks looks among the stored inputs for symlinks that lead to
// something unrecorded. A change there would not stop a replay, so a job that
// can replay is refused.
func (e *execution) checkOutwardLinks(ctx context.Context, inputs codec.ID) error {
	if !slices.ContainsFunc(e.Inputs, isDirectory) {
		return nil
	}
	nothing, err := codec.State{}.Encode()
	if err == nil {
		err = e.daemon.PutObjects(ctx, []codec.Object{nothing}, false)
	}
	if err != nil {
		return err
	}
	recorded := map[string]bool{}
	for _, name := range slices.Concat(e.Inputs, e.Outputs) {
		recorded[realPath(name)] = true
	}
	var outward []string
	for effect, err := range graph.Diff(ctx, e.daemon, nothing.ID, inputs) {
		if err != nil {
			return err
		}
		if effect.After == nil || effect.After.Kind != codec.KindSymlink {
			continue
		}
		if target := realPath(effect.Path); target != "" && !liesIn(target, recorded) {
			if outward = append(outward, effect.Path); len(outward) > mostNamed {
				break
			}
		}
	}
	if outward == nil {
		return nil
	}
	err = fault.Errorf(fault.Invalid, "symlinks lead out of the inputs, to what is neither recorded nor compared: %s; follow each with --in, or leave it out with --exclude", some(outward))
	if !e.fresh {
		return err
	}
	e.Notef("%v", err)
	return nil
}

func isDirectory(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// realPath is absolute and free of symlinks, or "" if name leads nowhere.
func realPath(name string) string {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return ""
	}
	resolved, _ := filepath.EvalSymlinks(absolute)
	return resolved
}

func liesIn(name string, places map[string]bool) bool {
	for !places[name] && name != filepath.Dir(name) {
		name = filepath.Dir(name)
	}
	return places[name]
}
