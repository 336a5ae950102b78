package cli

import (
	"context"
	"errors"
	"math"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/cmd/cairn/internal/exec"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/worktree"
	"github.com/cairn/cairn/runs/identity"
)

func (a *app) execCommand() *cobra.Command {
	var job exec.Job
	var limit, identityFile string
	var overwrite bool
	command := &cobra.Command{
		Use:   "exec [--run RUN] [--in PATH]... [--out PATH]... -- COMMAND...",
		Short: "Run a command and record what it read, printed and wrote",
		Long: `Store the --in paths, run the command, store its output and the --out paths, and end the run
with a signed receipt. Paths lie in the working directory. The environment is not recorded,
so put what should count in an --in file. Of standard input, the run keeps a digest of what the
command read, and a replay must be given the same.

With the same --run again:
  COMPLETED            runs nothing, restores the --out paths and replays the output
  FAILED or CANCELLED  runs again as RUN~2, RUN~3, ..., until one completes
  RUNNING              runs again, and the first try to end is recorded
A COMPLETED or RUNNING run with another command, other inputs or another --out list exits 4,
as does a COMPLETED one with other standard input.

The exit status is the command's, or 124 if it timed out, 126 if it could not start, 127 if it
was not found, 128+N after signal N, and 1 if it succeeded without writing an --out path.
With --json, stdout gets the run, and the command's stdout goes to stderr.`,
		Example: `cairn exec --in data --out model.bin -- ./train.sh data
cairn exec --run report-7 --in src --out report.html --timeout 10m -- make report.html`,
		Args:                  arguments(1, unlimited),
		DisableFlagsInUseLine: true,
	}
	contextName := inContext(command)
	command.RunE = a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
		size, err := humanize.ParseBytes(limit)
		switch {
		case err != nil || size > math.MaxInt64:
			return usagef("--output-limit %q is not a size, such as 4096, 500kB or 1GiB", limit)
		case job.Timeout < 0 || job.KillAfter < 0:
			return usagef("--timeout and --kill-after cannot be negative")
		}
		if identityFile != "" {
			if job.Identity, err = readRequest[*identity.Identity](identityFile); err != nil {
				return err
			}
		}
		if job.Identity != nil && job.Key.Run == "" {
			job.Key.Run = job.Identity.Attempt
		}
		job.Key.Context, job.Argv, job.OutputLimit = *contextName, args, int64(size)
		job.Restore = func(ctx context.Context, state codec.ID) (worktree.CheckoutReport, error) {
			return a.restoreOutputs(ctx, daemon, state, overwrite)
		}
		return a.exec(ctx, daemon, job)
	})
	flags := command.Flags()
	flags.SetInterspersed(false) // flags after the program's name are the program's
	flags.StringVar(&job.Key.Run, "run", "", "the `NAME` of the run (default a fresh one, printed on stderr)")
	flags.StringVar(&identityFile, "identity", "", "a `FILE` that holds what \"cairn identity\" printed; its attempt is the default --run")
	flags.StringArrayVar(&job.Inputs, "in", nil, "a `PATH` that the command reads; may be repeated")
	flags.StringArrayVar(&job.Outputs, "out", nil, "a `PATH` that the command writes; may be repeated")
	flags.StringArrayVar(&job.Exclude, "exclude", nil, "leave what matches `GLOB` out of each --in directory; may be repeated")
	flags.Var((*duration)(&job.Timeout), "timeout", "end the command after this `DURATION`, such as 90s or 2h")
	flags.DurationVar(&job.KillAfter, "kill-after", 5*time.Second, "kill a command that is still there this `DURATION` after it was asked to end")
	flags.StringVar(&limit, "output-limit", "64MiB", "store at most this `SIZE` of stdout, and of stderr; 0 stores all")
	flags.BoolVar(&job.AllowUnchanged, "allow-unchanged", false, "accept an --out path that was there before and that the command did not write")
	flags.BoolVar(&overwrite, "overwrite", false, "let a replay replace files that differ from the recorded outputs")
	return command
}

func (a *app) exec(ctx context.Context, daemon *client.Client, job exec.Job) error {
	// The command's output is neither buffered nor escaped: it is not ours.
	job.Stdout, job.Stderr, job.Notef = os.Stdout, os.Stderr, a.out.notef
	if a.out.json {
		job.Stdout = os.Stderr
	}
	job.Progress = func(verb string) (func(files, bytes int64), func()) {
		progress, stop := a.out.startProgress(verb, "file")
		return progress.set, stop
	}
	done, err := exec.Run(ctx, daemon, job)
	if err == nil && a.out.json {
		if err = printJSON(a.out, done.Run); err == nil {
			err = a.out.Flush()
		}
	}
	if err != nil || done.Status == exitOK {
		return err
	}
	done.Ending.RepeatCtrlC()
	return exitStatus(done.Status)
}

func (a *app) restoreOutputs(ctx context.Context, daemon *client.Client, state codec.ID, overwrite bool) (worktree.CheckoutReport, error) {
	options, err := checkoutOptions(ctx, daemon)
	if err != nil {
		return worktree.CheckoutReport{}, err
	}
	options.Existing = worktree.KeepIdentical
	if overwrite {
		options.Existing = worktree.Overwrite
	}
	report, err := a.checkout(ctx, daemon, codec.Entry{Kind: codec.KindDir, ID: state}, ".", options)
	if errors.Is(err, worktree.ErrInTheWay) {
		err = explainCheckout(err, report, options)
	}
	return report, err
}
