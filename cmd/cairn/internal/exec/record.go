package exec

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/cmd/cairn/internal/exec/process"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/runs/run"
)

// record stores the evidence and makes the terminal write.
func (e *execution) record(ctx context.Context, key run.Key, command process.Command, ending process.Ending, v verdict) (Result, error) {
	result := Result{Status: v.exit, Ending: ending}
	terminal := run.Terminal{Status: v.status}
	if v.status != run.Completed {
		v.failure.At = run.At(time.Now())
		terminal.Failures = []run.Failure{v.failure}
	}
	var finished api.Finished
	var err error
	if terminal.Outputs, err = e.storeEvidence(ctx, command, ending, v); err == nil {
		finished, err = e.daemon.FinishRun(ctx, key, api.TerminalRequest{Terminal: terminal})
	}
	if winner := client.StoredRun(err); winner != nil {
		e.Notef("another try ended run %q first, as %s, and its record stands; this try (exit status %d) is not recorded, and the files here may differ from the record",
			key.Run, winner.Status, v.exit)
		result.Run = winner
		return result, nil
	}
	if err != nil {
		return result, fmt.Errorf("the command has ended (exit status %d), but run %q could not be recorded: %w", v.exit, key.Run, err)
	}
	if result.Run = finished.Run; v.status != run.Completed {
		e.Notef("run %q %s: %s", key.Run, v.status, v.cause)
	}
	return result, e.passOnFailure(command, v)
}

// passOnFailure keeps output that was lost, as on a full disk, from passing for success.
func (e *execution) passOnFailure(command process.Command, v verdict) error {
	for _, stream := range []*process.Stream{command.Stdout, command.Stderr} {
		if _, kept := stream.Copy(); kept.Err != nil && v.exit == 0 {
			return fmt.Errorf("the run is recorded, but some of the command's output was lost: %w", kept.Err)
		}
	}
	return nil
}

// storeEvidence returns the outputs of the run. Unless the command wrote much, it takes one request.
func (e *execution) storeEvidence(ctx context.Context, command process.Command, ending process.Ending, v verdict) (outputs []codec.ID, err error) {
	evidence := codec.ExecutedEvidence{
		Argv: e.Argv, StartedAt: ending.StartedAt, DurationMS: uint64(ending.Duration.Milliseconds()),
		TimeoutMS: milliseconds(e.Timeout), OutputLimitBytes: uint64(e.OutputLimit), TimedOut: ending.TimedOut,
	}
	if ending.Status != nil && ending.Status.Exited() {
		evidence.ExitCode = new(uint64(ending.Status.ExitStatus()))
	}
	stdout, stdoutCut, err := e.cutStream(ctx, "stdout", command.Stdout)
	if err != nil {
		return nil, err
	}
	stderr, stderrCut, err := e.cutStream(ctx, "stderr", command.Stderr)
	if err != nil {
		return nil, err
	}
	evidence.Stdout, evidence.Stderr, evidence.Truncated = stdout.ID, stderr.ID, stdoutCut || stderrCut
	objects := []codec.Object{stdout, stderr}

	// The subject is never the inputs: all that an output reaches counts as written.
	if v.outputs != nil {
		evidence.Subject, outputs = *v.outputs, append(outputs, *v.outputs)
	} else {
		nothing, err := codec.State{}.Encode()
		if err != nil {
			return nil, err
		}
		evidence.Subject, objects = nothing.ID, append(objects, nothing)
	}
	executed, err := evidence.Encode()
	if err != nil {
		return nil, err
	}
	objects, outputs = append(objects, executed), append(outputs, executed.ID)
	var reports []codec.ReportedEvidence
	if e.fed.Record != nil {
		reports = append(reports, codec.ReportedEvidence{Claim: e.fed.Record.String(), Result: codec.ResultUnknown, CreatedAt: ending.StartedAt})
	}
	if v.status != run.Completed {
		reports = append(reports, codec.ReportedEvidence{Claim: strings.ToValidUTF8(v.cause, "\uFFFD"), Result: codec.ResultFail, CreatedAt: v.failure.At.UTC()})
	}
	for _, report := range reports {
		report.Subject, report.Reporter = executed.ID, "cairn exec"
		object, err := report.Encode()
		if err != nil {
			return nil, err
		}
		objects, outputs = append(objects, object), append(outputs, object.ID)
	}
	objects = slices.CompactFunc(objects, func(a, b codec.Object) bool { return a.ID == b.ID })
	return outputs, e.daemon.PutObjects(ctx, objects, false)
}

// cutStream stores the parts of a long stream, and returns its root unstored.
func (e *execution) cutStream(ctx context.Context, name string, stream *process.Stream) (root codec.Object, truncated bool, err error) {
	content, kept := stream.Copy()
	if kept.Truncated && e.OutputLimit > 0 && kept.Size == e.OutputLimit {
		e.Notef("only the first %d bytes of %s are stored; --output-limit sets that", kept.Size, name)
	}
	root, err = new(graph.Cutter).Cut(content, kept.Size, func(part codec.Object) error {
		return e.daemon.PutObjects(ctx, []codec.Object{part}, false)
	})
	return root, kept.Truncated, err
}
