package exec

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/cmd/cairn/internal/exec/process"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/worktree"
	"github.com/cairn/cairn/runs/run"
)

// Exit statuses for a command that has none to pass on. All but 1 are
// those of the shell and timeout(1).
const (
	exitBadInput  = 1
	exitBadOutput = 1
	exitTimedOut  = 124
	exitCannotRun = 126
	exitNotFound  = 127
	exitSignalled = 128 // plus the signal
)

// verdict is how a run is to end.
type verdict struct {
	status  run.Status
	exit    int
	cause   string // unless it completed
	failure run.Failure
	outputs *codec.ID // the state of the output paths, if any was stored
}

func failed(exit int, failure run.Failure, format string, args ...any) verdict {
	return verdict{status: run.Failed, exit: exit, failure: failure, cause: fmt.Sprintf(format, args...)}
}

func cancelled(by syscall.Signal) verdict {
	return verdict{status: run.Cancelled, exit: exitSignalled + int(by), failure: run.Failure{Code: "CANCELLED"}, cause: "interrupted by " + signalName(by)}
}

func signalName(signal syscall.Signal) string {
	if name := unix.SignalName(signal); name != "" {
		return name
	}
	return signal.String()
}

// judge decides how the run ends, and stores the outputs that the command wrote.
func (e *execution) judge(ctx context.Context, ending process.Ending, before survey, signals *process.Signals) verdict {
	v := e.judgeCommand(ending)
	if ending.Stragglers && v.status == run.Completed {
		e.Notef("ended the processes that the command left running")
	}
	if len(e.Outputs) == 0 || ending.Status == nil || v.status == run.Cancelled {
		return v
	}
	ctx, stop := signals.Context(ctx)
	written, problem := e.writtenOutputs(before)
	var state *codec.ID
	if len(written) > 0 {
		if id, err := e.addOutputs(ctx, written); err == nil {
			state = &id
		} else if problem == nil {
			problem = err
		}
	}
	if interrupt := stop(); interrupt != 0 {
		v = cancelled(interrupt)
	} else if problem != nil && v.status == run.Completed {
		v = failed(exitBadOutput, run.Failure{Code: "PERSISTENCE_FAILED", Stage: "PERSISTENCE"}, "%v", problem)
	}
	v.outputs = state
	return v
}

func (e *execution) addOutputs(ctx context.Context, paths []string) (codec.ID, error) {
	options, stop := e.addOptions("adding outputs:")
	defer stop()
	options.KeepLinks = true // a replay must give back the link, not a copy
	return worktree.AddPaths(ctx, e.daemon, ".", paths, options)
}

func (e *execution) judgeCommand(ending process.Ending) verdict {
	status, unclassified := ending.Status, run.Failure{Code: "UNCLASSIFIED"}
	switch {
	case ending.TimedOut:
		unclassified.Measure = &run.Measure{Quantity: "LIMIT_MILLIS", Value: int64(milliseconds(e.Timeout))}
		return failed(exitTimedOut, unclassified, "timed out after %v", e.Timeout)
	case ending.Interrupt != 0:
		v := cancelled(ending.Interrupt)
		if status != nil && status.ExitStatus() > 0 {
			v.exit = status.ExitStatus()
		}
		return v
	case status == nil:
		exit, cause := exitCannotRun, ending.Err
		if ending.NotFound() {
			exit = exitNotFound
		}
		if pathErr, ok := errors.AsType[*fs.PathError](cause); ok {
			cause = pathErr.Err
		}
		return failed(exit, run.Failure{Code: "SOURCE_UNAVAILABLE", Stage: "PLANNING"}, "cannot run %q: %v", e.Argv[0], cause)
	case status.Signal() == syscall.SIGINT:
		return cancelled(syscall.SIGINT)
	case status.Signaled():
		return failed(exitSignalled+int(status.Signal()), unclassified, "the command was killed by %s", signalName(status.Signal()))
	case status.ExitStatus() != 0:
		return failed(status.ExitStatus(), unclassified, "the command exited with status %d", status.ExitStatus())
	case e.fed.Err != nil:
		return failed(exitBadInput, run.Failure{Code: "SOURCE_UNAVAILABLE"}, "%v", e.fed.Err)
	}
	return verdict{status: run.Completed}
}

// milliseconds rounds up, since 0 would mean no limit.
func milliseconds(d time.Duration) uint64 {
	whole := uint64(d / time.Millisecond)
	if d%time.Millisecond > 0 {
		whole++
	}
	return whole
}

// writtenOutputs returns the output paths that are this command's work, and
// what is wrong with the first that is not.
func (e *execution) writtenOutputs(before survey) (written []string, first error) {
	for _, name := range e.Outputs {
		if err := e.checkOutput(name, before); err == nil {
			written = append(written, name)
		} else if first == nil {
			first = err
		}
	}
	return written, first
}

func (e *execution) checkOutput(name string, before survey) error {
	if _, err := os.Lstat(name); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return fmt.Errorf("--out %q is missing: the command did not write it", name)
	}
	if e.AllowUnchanged || len(before) == 0 {
		return nil
	}
	switch untouched, touched := e.leftovers(name, before); {
	case len(untouched) == 0:
	case !touched && isSymlink(name):
		return fmt.Errorf("--out %q is a symlink that was there before, and what is written through it is not recorded; give the real path", name)
	case !touched:
		return fmt.Errorf("--out %q was there before, and the command did not write it; remove it, or pass --allow-unchanged", name)
	default:
		e.Notef("--out %q is stored with files that were there before and that the command did not write: %s", name, some(untouched))
	}
	return nil
}
