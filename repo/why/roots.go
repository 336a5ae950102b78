package why

import (
	"slices"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/refs"
	"github.com/cairn/cairn/runs"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store"
)

// reportRoots reports an object's pin, its refs, and the running runs that read it.
func (s *Search) reportRoots(n *node, pinned bool) error {
	if pinned {
		if err := s.report(Reason{Kind: Pin}, n); err != nil {
			return err
		}
	}
	for mention, err := range refs.Mentions(s.snapshot, n.id) {
		kind := RefLog
		if mention.Current {
			kind = Ref
		}
		if err == nil {
			err = s.spend(1)
		}
		if err == nil {
			err = s.report(Reason{Kind: kind, Ref: mention.Name}, n)
		}
		if err != nil {
			return err
		}
	}
	for key, err := range runs.Holding(s.snapshot, n.id) {
		if err == nil {
			err = s.spend(1)
		}
		if err == nil {
			err = s.reportRun(Read, key, run.Running, n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// outcome is what a search keeps of a cairn.outcome.
type outcome struct {
	run             run.Key
	status          run.Status
	inputs, outputs []codec.ID
}

// readOutcome is nil unless the run names this outcome: anyone can put an object
// that claims to be one.
func (s *Search) readOutcome(info store.Info) (*outcome, error) {
	envelope, err := s.read(info)
	if err != nil {
		return nil, err
	}
	claim, err := codec.DecodeOutcome(envelope)
	if err != nil {
		return nil, err
	}
	key := run.Key{Context: claim.Context, Run: claim.Run}
	if ended, err := runs.EndedWith(s.snapshot, key, info.ID); !ended {
		return nil, err
	}
	return &outcome{key, run.Status(claim.Status), claim.Inputs, claim.Outputs}, nil
}

func (s *Search) reportOutcome(o *outcome, link *node) error {
	if o == nil {
		return nil
	}
	if _, found := slices.BinarySearchFunc(o.inputs, link.id, codec.ID.Compare); found {
		if err := s.reportRun(Read, o.run, o.status, link); err != nil {
			return err
		}
	}
	if _, found := slices.BinarySearchFunc(o.outputs, link.id, codec.ID.Compare); found {
		return s.reportRun(Wrote, o.run, o.status, link)
	}
	return nil
}

// reportRun says that a run read or wrote the object only if root holds it. The
// evidence of a command leads to the command's inputs, which it did not write.
func (s *Search) reportRun(kind Kind, key run.Key, status run.Status, root *node) error {
	if !root.holds && root.stream == "" {
		if s.touched[key] {
			return nil
		}
		kind = Linked
	}
	s.touched[key] = true
	return s.report(Reason{Kind: kind, Run: key, Status: status}, root)
}
