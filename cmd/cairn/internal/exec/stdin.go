package exec

import (
	"errors"
	"fmt"
	"time"

	"github.com/cairn/cairn/cmd/cairn/internal/exec/stdin"
	"github.com/cairn/cairn/codec/fault"
)

// How long a replay waits for a silent input before it refuses.
const (
	// patienceForNothing is for a run that had a terminal or the null device.
	patienceForNothing = 2 * time.Second
	// patienceForProducer comes on top of the time that the command took, waits included.
	patienceForProducer = 30 * time.Second
)

// requireSameStdin returns a conflict unless standard input is as a completed run had it.
func (e *execution) requireSameStdin(name string, recorded recording) error {
	patience := stdin.Patience{Limit: patienceForNothing}
	if recorded.stdin != nil {
		patience.Limit = patienceForProducer + time.Duration(recorded.DurationMS)*time.Millisecond
		patience.Waiting = func() { e.Notef("waiting for standard input, to compare it with that of run %q", name) }
	}
	if e.Timeout > 0 {
		patience.Limit = min(patience.Limit, e.Timeout)
	}
	lost, err := stdin.Match(recorded.stdin, patience)
	if difference, differs := errors.AsType[stdin.Difference](err); differs {
		advice := "Choose another --run for other work."
		if recorded.stdin == nil || recorded.stdin.Size == 0 {
			advice = "If the command does not read it, add </dev/null. " + advice
		}
		return fault.Errorf(fault.Conflict, "run %q is COMPLETED, and its standard input may differ: %s\n%s", name, difference, advice)
	}
	if err != nil {
		return fmt.Errorf("cannot replay run %q: %w", name, err)
	}
	e.noteLostStdin(lost)
	return nil
}

func (e *execution) noteLostStdin(lost int64) {
	if lost > 0 {
		e.Notef("%d bytes of standard input that the command did not read are lost to the next reader; in a loop, give the command </dev/null", lost)
	}
}
