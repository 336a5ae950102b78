package exec

import (
	"context"
	"fmt"
	"os"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/run"
)

// replay restores the outputs first, so that a refusal prints nothing of the
// command's and a reader that leaves early still gets the files.
func (e *execution) replay(ctx context.Context, completed *run.Run) error {
	evidence, err := e.evidenceOf(ctx, completed)
	if err != nil {
		return err
	}
	restored := ""
	if len(e.Outputs) > 0 {
		report, err := e.Restore(ctx, evidence.Subject)
		if err != nil {
			return fmt.Errorf("cannot replay run %q: %w", completed.Run, err)
		}
		restored = fmt.Sprintf(" (files restored: %d, already in place: %d)", report.Files, report.Kept)
	}
	e.Notef("run %q is COMPLETED: replaying it, and running nothing%s", completed.Run, restored)
	if stdinHasData() {
		e.Notef("standard input is neither recorded nor compared, and the replay does not read it")
	}
	if err := e.daemon.GetArtifact(ctx, evidence.Stdout, e.Stdout); err != nil {
		return err
	}
	if err := e.daemon.GetArtifact(ctx, evidence.Stderr, e.Stderr); err != nil {
		return err
	}
	if evidence.Truncated {
		e.Notef("the replayed output is truncated: the command wrote more than was stored")
	}
	return nil
}

func (e *execution) evidenceOf(ctx context.Context, completed *run.Run) (codec.ExecutedEvidence, error) {
	var found []codec.ExecutedEvidence
	err := e.daemon.GetObjects(ctx, completed.Outputs, func(_ int, envelope []byte, err error) error {
		if evidence, other := codec.DecodeExecutedEvidence(envelope); err == nil && other == nil {
			found = append(found, evidence)
		}
		return err
	})
	switch {
	case err != nil:
		return codec.ExecutedEvidence{}, fmt.Errorf("cannot replay run %q: %w", completed.Run, err)
	case len(found) != 1:
		return codec.ExecutedEvidence{}, fault.Errorf(fault.Conflict, "run %q was not completed by cairn exec, so there is nothing to replay; choose another --run", completed.Run)
	}
	return found[0], nil
}

func stdinHasData() bool {
	info, err := os.Stdin.Stat()
	return err == nil && (info.Mode().Type() == os.ModeNamedPipe || info.Mode().IsRegular() && info.Size() > 0)
}
