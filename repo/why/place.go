package why

import (
	"errors"
	"slices"
	"strings"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store"
)

// maxPathBytes is where a path is cut.
const maxPathBytes = 4096

// Place says where the object lies under a root, by one of the ways that lead to it.
type Place struct {
	// Tree is the highest state on the way, or nil if the way has none.
	Tree *codec.ID
	// Path leads from Tree to the object, or to the file that it is a part of.
	Path string
	// PathCut says that Path is only the start: the rest is too long, is
	// damaged, or would take too much reading.
	PathCut bool
	// Stream is "stdout" or "stderr" if the root is evidence of a command that
	// printed the object there.
	Stream string
}

func (s *Search) place(root *node) (place Place, err error) {
	if place.Stream = root.stream; root.tree == nil {
		return place, nil
	}
	place.Tree = &root.tree.id
	var path strings.Builder
	for at := root.tree; at != nil && !place.PathCut; at = at.below.tree {
		if err := s.readName(at); err != nil {
			return place, err
		}
		if place.PathCut = at.name == "" || path.Len()+len(at.name) > maxPathBytes; !place.PathCut {
			path.WriteString(at.name + "/")
		}
	}
	place.Path = strings.TrimSuffix(path.String(), "/")
	return place, nil
}

// readName leaves the name empty if it cannot be had.
func (s *Search) readName(state *node) error {
	if state.name != "" || state.damaged || s.nameBytes <= 0 {
		return nil
	}
	envelope, err := s.snapshot.Get(state.id)
	if errors.Is(err, fault.Corrupt) {
		state.damaged = true
		return nil
	}
	if err != nil {
		return err
	}
	s.nameBytes -= len(envelope)
	decoded, err := codec.DecodeState(envelope)
	if i := slices.IndexFunc(decoded.Entries, func(entry codec.Entry) bool { return entry.ID == state.below.id }); i >= 0 {
		state.name = decoded.Entries[i].Name
	}
	return err
}

// readStream names the stream in which executed evidence holds the object, if any.
func (s *Search) readStream(info store.Info, below *node) (string, error) {
	if !below.holds || below.tree != nil {
		return "", nil
	}
	envelope, err := s.read(info)
	if err != nil {
		return "", err
	}
	evidence, err := codec.DecodeExecutedEvidence(envelope)
	switch below.id {
	case evidence.Stdout:
		return "stdout", err
	case evidence.Stderr:
		return "stderr", err
	}
	return "", err
}
