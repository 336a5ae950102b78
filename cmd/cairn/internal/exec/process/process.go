// Package process runs one command in a process group of its own, so that the
// whole group can be ended, and otherwise keeps out of its way: signals, job
// control, the terminal and closed pipes reach it as they would without us.
//
// It changes how this process handles signals, so a program runs one command.
package process

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// Command is what to run. It gets this process's directory and environment.
type Command struct {
	Argv           []string
	Stdin          *os.File
	Stdout, Stderr *Stream
	Inherited      Descriptors
	Timeout        time.Duration // 0: none
	// KillAfter is how long a group that was asked to end may take.
	KillAfter time.Duration
}

// Ending is how a command ended.
type Ending struct {
	StartedAt time.Time
	Duration  time.Duration
	// Err is why the command could not be started or waited for.
	Err error
	// Status is nil if the command did not run.
	Status   *syscall.WaitStatus
	TimedOut bool
	// Interrupt is the first signal that asked for an end, or 0.
	Interrupt syscall.Signal
	// HeldTerminal says that keys such as Ctrl-C went to the command alone.
	HeldTerminal bool
	// Stragglers says that processes outlived the command and had to be ended.
	Stragglers bool
}

// NotFound reports whether there was no such program.
func (e Ending) NotFound() bool {
	return errors.Is(e.Err, exec.ErrNotFound) || errors.Is(e.Err, fs.ErrNotExist)
}

// Run returns once the command's group has ended and its output has been passed on.
func Run(command Command, signals *Signals) Ending {
	// Linux ties the command to the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	ending := Ending{StartedAt: time.Now(), Interrupt: signals.pendingInterrupt()}
	if ending.Interrupt != 0 {
		return ending
	}
	leader, err := start(command)
	if err != nil {
		ending.Err = err
		return ending
	}
	defer func() { _ = leader.Release() }() // supervise has waited for it
	g := &group{id: leader.Pid, killAfter: command.KillAfter}
	defer g.endWithThisProcess()()

	command.Stdout.pass()
	command.Stderr.pass()
	g.supervise(command.Timeout, signals, &ending)
	ending.Duration = time.Since(ending.StartedAt)
	ending.HeldTerminal = g.takeTerminalBack()
	ending.Stragglers = g.endStragglers()

	// A reader that has stalled may keep us waiting, but not past a signal.
	interrupted, stop := signals.Context(context.Background())
	command.Stdout.finish(interrupted)
	command.Stderr.finish(interrupted)
	if received := stop(); ending.Interrupt == 0 {
		ending.Interrupt = received
	}
	return ending
}

func start(command Command) (*os.Process, error) {
	// The command must hold the only write ends, or the streams never end.
	defer command.Stdout.commandEnd.Close()
	defer command.Stderr.commandEnd.Close()
	program, err := exec.LookPath(command.Argv[0])
	// A shell also runs what a "." in PATH finds.
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return nil, errors.Unwrap(err)
	}
	command.Inherited.passOn()
	return os.StartProcess(program, command.Argv, &os.ProcAttr{
		Files: []*os.File{command.Stdin, command.Stdout.commandEnd, command.Stderr.commandEnd},
		Sys:   prepareGroup(),
	})
}
