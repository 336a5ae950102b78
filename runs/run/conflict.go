package run

import (
	"fmt"

	"github.com/cairn/cairn/codec/fault"
)

// Reason says which rule a write broke.
type Reason string

const (
	// RunEnded refuses a header or an invocation for a run that has ended.
	RunEnded Reason = "run_ended"
	// LineageMismatch refuses a header with another lineage.
	LineageMismatch Reason = "lineage_mismatch"
	// StartMismatch refuses a header with another start time.
	StartMismatch Reason = "start_mismatch"
	// StaleVersion refuses a change that names a version other than the stored one.
	StaleVersion Reason = "stale_version"
	// HeaderMismatch refuses to start a run that is stored with another header.
	HeaderMismatch Reason = "header_mismatch"
	// InvocationEnded refuses a change to an invocation with a final outcome.
	InvocationEnded Reason = "invocation_ended"
	// TerminalMismatch refuses a terminal write that is no retry of the first.
	TerminalMismatch Reason = "terminal_mismatch"
)

// Conflict is the error of a write that disagrees with the stored run. Its code
// is fault.Conflict.
type Conflict struct {
	Reason  Reason
	Message string
	Stored  *Run
}

func (c *Conflict) Error() string { return c.Message }
func (c *Conflict) Unwrap() error { return fault.Conflict }

func conflict(stored *Run, reason Reason, format string, args ...any) error {
	return &Conflict{reason, stored.Key().String() + " " + fmt.Sprintf(format, args...), stored}
}

func endedConflict(stored *Run) error {
	return conflict(stored, RunEnded, "has ended as %s and cannot change; start a new run that supersedes it", stored.Status)
}

func (k Key) String() string { return fmt.Sprintf("run %q in context %q", k.Run, k.Context) }

// NotFound returns the error for a key that has no run.
func (k Key) NotFound() error { return fault.Errorf(fault.NotFound, "there is no %s", k) }
