package exec

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/graph/worktree"
)

// addInputs stores the inputs as one state, less the outputs that lie in them,
// so that they are the same before and after the command.
func (e *execution) addInputs(ctx context.Context) (codec.ID, error) {
	options, stop := e.addOptions("adding inputs:")
	defer stop()
	options.Exclude = e.Exclude
	held := e.outputsByInput()
	nested := slices.DeleteFunc(slices.Clone(e.Inputs), func(input string) bool { return !e.isNested(input) })
	if len(held)+len(nested) == 0 {
		return worktree.AddPaths(ctx, e.daemon, ".", e.Inputs, options)
	}
	// Patterns apply below every path of a call, so an input with its own needs its own.
	plain := slices.DeleteFunc(slices.Clone(e.Inputs), func(input string) bool { return held[input] != nil })
	all, err := worktree.AddPaths(ctx, unpinned{e.daemon}, ".", plain, options)
	include := func(input string) {
		options.Exclude = append(patternsFor(held[input]), e.Exclude...)
		var one codec.ID
		if one, err = worktree.AddPaths(ctx, unpinned{e.daemon}, ".", []string{input}, options); err == nil {
			all, err = e.merge(ctx, one, all)
		}
	}
	for _, input := range slices.Backward(e.Inputs) {
		if err == nil && held[input] != nil {
			include(input)
		}
	}
	// What is named counts, even if the input around it excludes it or holds only a link.
	for i := 0; err == nil && i < len(nested); i++ {
		var entry codec.Entry
		entry, err = graph.Lookup(ctx, e.daemon, all, nested[i])
		if entry.Kind == codec.KindSymlink || errors.Is(err, fault.NotFound) || errors.Is(err, fault.Invalid) {
			include(nested[i])
		}
	}
	if err == nil {
		all, _, err = e.prune(ctx, all, ".", parentsOf(held))
	}
	if err != nil {
		return codec.ID{}, err
	}
	return all, e.daemon.Pin(ctx, []codec.ID{all})
}

// isNested reports whether an input lies inside another.
func (e *execution) isNested(input string) bool {
	for input != "." {
		if input = path.Dir(input); has(e.Inputs, input) {
			return true
		}
	}
	return false
}

type unpinned struct{ worktree.Destination }

func (u unpinned) PutObjects(ctx context.Context, objects []codec.Object, _ bool) error {
	return u.Destination.PutObjects(ctx, objects, false)
}

// outputsByInput lists the outputs below each input, relative to it. An output
// that is named as an input too is edited in place, and so stays an input.
func (e *execution) outputsByInput() map[string][]string {
	held := map[string][]string{}
	for _, output := range e.Outputs {
		for dir := output; dir != "." && !has(e.Inputs, output); {
			if dir = path.Dir(dir); has(e.Inputs, dir) {
				held[dir] = append(held[dir], strings.TrimPrefix(output, dir+"/"))
			}
		}
	}
	return held
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

func patternsFor(names []string) (patterns []string) {
	for _, name := range names {
		patterns = append(patterns, "/"+globEscaper.Replace(name))
	}
	return patterns
}

// parentsOf returns the directories above the outputs that inputs hold.
func parentsOf(held map[string][]string) map[string]bool {
	parents := map[string]bool{}
	for input, outputs := range held {
		for _, output := range outputs {
			for dir := path.Dir(path.Join(input, output)); dir != "."; dir = path.Dir(dir) {
				parents[dir] = true
			}
		}
	}
	return parents
}

// prune drops the parents that are empty and no inputs themselves: the command
// may have made them for its outputs. id is the state of the directory dir.
func (e *execution) prune(ctx context.Context, id codec.ID, dir string, parents map[string]bool) (_ codec.ID, empty bool, err error) {
	state, err := graph.ReadState(ctx, e.daemon, id)
	if err != nil {
		return codec.ID{}, false, err
	}
	var kept []codec.Entry
	for _, entry := range state.Entries {
		if name := path.Join(dir, entry.Name); parents[name] && entry.Kind == codec.KindDir {
			if entry.ID, empty, err = e.prune(ctx, entry.ID, name, parents); err != nil {
				return codec.ID{}, false, err
			}
			if empty && !has(e.Inputs, name) {
				continue
			}
		}
		kept = append(kept, entry)
	}
	id, err = e.revise(ctx, id, kept)
	return id, len(kept) == 0, err
}

// revise returns the state of some entries, which it stores unless that is old.
func (e *execution) revise(ctx context.Context, old codec.ID, entries []codec.Entry) (codec.ID, error) {
	state, err := codec.State{Entries: entries}.Encode()
	if err != nil || state.ID == old {
		return old, err
	}
	return state.ID, e.daemon.PutObjects(ctx, []codec.Object{state}, false)
}

// merge stores the union of two states. Where they disagree, the first wins.
func (e *execution) merge(ctx context.Context, first, second codec.ID) (codec.ID, error) {
	if first == second {
		return first, nil
	}
	union, err := graph.ReadState(ctx, e.daemon, first)
	if err != nil {
		return codec.ID{}, err
	}
	other, err := graph.ReadState(ctx, e.daemon, second)
	if err != nil {
		return codec.ID{}, err
	}
	var added []codec.Entry
	for _, entry := range other.Entries {
		at, found := slices.BinarySearchFunc(union.Entries, entry.Name, func(e codec.Entry, name string) int { return strings.Compare(e.Name, name) })
		if !found {
			added = append(added, entry)
		} else if ours := &union.Entries[at]; ours.Kind == codec.KindDir && entry.Kind == codec.KindDir {
			if ours.ID, err = e.merge(ctx, ours.ID, entry.ID); err != nil {
				return codec.ID{}, err
			}
		}
	}
	return e.revise(ctx, first, append(union.Entries, added...))
}
