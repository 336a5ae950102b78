// Package exec records a command as a run, or replays the run if it has completed.
//
// The run's header has the command, the output paths and, if there are input
// paths, their state. Its outputs are the executed evidence, whose subject is
// the state of the output paths; that state, if there are such paths; reported
// evidence of what standard input gave; and, unless it completed, reported
// evidence that words the cause.
package exec

import (
	"context"
	"crypto/rand"
	"io"
	"strings"
	"time"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/cmd/cairn/internal/exec/process"
	"github.com/cairn/cairn/cmd/cairn/internal/exec/stdin"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/worktree"
	"github.com/cairn/cairn/runs/identity"
	"github.com/cairn/cairn/runs/run"
)

// Job is a command and how to record it.
type Job struct {
	Key  run.Key // with no Run, a fresh one is made
	Argv []string
	// Identity, if any, goes in the header of every try.
	Identity *identity.Identity
	// Inputs and Outputs are paths in the working directory.
	Inputs, Outputs []string
	Exclude         []string      // from the inputs
	Timeout         time.Duration // 0: none
	KillAfter       time.Duration
	OutputLimit     int64 // bytes stored of each stream; 0: none
	// AllowUnchanged accepts an output that the command did not touch.
	AllowUnchanged bool
	// Restore checks out the outputs of a replay in the working directory.
	Restore func(ctx context.Context, state codec.ID) (worktree.CheckoutReport, error)

	Stdout, Stderr io.Writer
	Notef          func(format string, args ...any)
	// Progress shows work on files until stop is called.
	Progress func(verb string) (update func(files, bytes int64), stop func())
}

// Result is how a job went.
type Result struct {
	Run    *run.Run // as stored; after a lost race, the winner's
	Status int      // for this process to exit with
	Ending process.Ending
}

// execution is a job under way.
type execution struct {
	Job
	daemon     *client.Client
	fresh      bool      // no run was named, so nothing can replay
	repository string    // its directory, if there are paths to add
	fed        stdin.Fed // once the command has ended
}

// Run does a job. It must come before any other use of the daemon.
func Run(ctx context.Context, daemon *client.Client, job Job) (Result, error) {
	inherited, err := process.InheritedDescriptors()
	if err != nil {
		return Result{}, err
	}
	e := &execution{Job: job, daemon: daemon, fresh: job.Key.Run == ""}
	if e.fresh {
		e.Key.Run = freshName()
	}
	header, err := e.header(ctx)
	if err != nil {
		return Result{}, err
	}
	command := process.Command{Argv: e.Argv, Inherited: inherited, Timeout: e.Timeout, KillAfter: e.KillAfter}
	if command.Stdout, err = process.NewStream(e.Stdout, e.OutputLimit); err != nil {
		return Result{}, err
	}
	defer command.Stdout.Close()
	if command.Stderr, err = process.NewStream(e.Stderr, e.OutputLimit); err != nil {
		return Result{}, err
	}
	defer command.Stderr.Close()
	feed, err := stdin.NewFeed()
	if err != nil {
		return Result{}, err
	}
	defer feed.Close()
	command.Stdin = feed.File

	// From the start of the run on, a signal must leave it ended.
	signals := process.CatchSignals()
	defer signals.Release()
	current, err := e.claim(ctx, header)
	if err != nil {
		return Result{}, err
	}
	if current.Status == run.Completed {
		signals.Release()
		return Result{Run: current}, e.replay(ctx, current)
	}
	if e.fresh {
		e.Notef("run %s", current.Run)
	}
	before := e.surveyOutputs()
	feed.Start()
	ending := process.Run(command, signals)
	e.fed = feed.Finish()
	e.noteLostStdin(e.fed.Lost)
	return e.record(ctx, current.Key(), command, ending, e.judge(ctx, ending, before, signals))
}

func freshName() string {
	return "exec-" + time.Now().UTC().Format("20060102-150405") + "-" + strings.ToLower(rand.Text()[:8])
}

// header checks the job and then stores its inputs.
func (e *execution) header(ctx context.Context) (header run.Header, err error) {
	if e.Inputs, err = localPaths("--in", e.Inputs); err != nil {
		return header, err
	}
	if e.Outputs, err = localPaths("--out", e.Outputs); err != nil {
		return header, err
	}
	if err := refuseLinkedOutputs(e.Outputs); err != nil {
		return header, err
	}
	header.Identity = e.Identity
	header.Command = &run.Command{Argv: e.Argv, Outputs: e.Outputs}
	if err := run.CheckHeader(e.Key, &header); err != nil || len(e.Inputs)+len(e.Outputs) == 0 {
		return header, err
	}
	status, err := e.daemon.Status(ctx)
	if e.repository = status.Dir; err != nil || len(e.Inputs) == 0 {
		return header, err
	}
	state, err := e.addInputs(ctx)
	if err != nil {
		return header, err
	}
	header.Inputs = []codec.ID{state}
	return header, e.checkOutwardLinks(ctx, state)
}

func (e *execution) addOptions(verb string) (options worktree.AddOptions, stopProgress func()) {
	options = worktree.AddOptions{Private: []string{e.repository}, Note: func(text string) { e.Notef("%s", text) }}
	options.Progress, stopProgress = e.Progress(verb)
	return options, stopProgress
}
