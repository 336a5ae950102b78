package exec

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/cmd/cairn/internal/exec/stdin"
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
	if err := e.requireSameStdin(completed.Run, evidence); err != nil {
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
	if err := e.daemon.GetArtifact(ctx, evidence.Stdout, e.Stdout); err != nil {
		return err
	}
	if err := e.daemon.GetArtifact(ctx, evidence.Stderr, e.Stderr); err != nil {
		return err
	}
	if evidence.Truncated {
		return fault.Errorf(fault.ResourceLimit, "the replayed output is truncated: the command wrote more than was stored; to keep it all, give --output-limit 0 under another --run")
	}
	return nil
}

// recording is what exec stored of a command that completed.
type recording struct {
	codec.ExecutedEvidence
	stdin *stdin.Record // nil for a terminal or the null device
}

func (e *execution) evidenceOf(ctx context.Context, completed *run.Run) (found recording, err error) {
	executions := 0
	err = e.daemon.GetObjects(ctx, completed.Outputs, func(_ int, envelope []byte, err error) error {
		if err != nil {
			return err
		}
		if evidence, other := codec.DecodeExecutedEvidence(envelope); other == nil {
			found.ExecutedEvidence = evidence
			executions++
		} else if report, other := codec.DecodeReportedEvidence(envelope); other == nil && found.stdin == nil {
			found.stdin, err = stdin.ParseRecord(report.Claim)
		}
		return err
	})
	switch {
	case err != nil:
		return found, fmt.Errorf("cannot replay run %q: %w", completed.Run, err)
	case executions != 1:
		return found, fault.Errorf(fault.Conflict, "run %q was not completed by cairn exec, so there is nothing to replay; choose another --run", completed.Run)
	}
	return found, nil
}
