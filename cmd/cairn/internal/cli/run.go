package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/runs/run"
)

const defaultContext = "default"

func (a *app) runCommand() *cobra.Command {
	command := family("run", "Record runs that end exactly once, and read them",
		a.runStartCommand(), a.runUpdateCommand(), a.runInvocationCommand(), a.runFinishCommand(),
		a.runShowCommand(), a.runListCommand(), a.runAncestorsCommand(), a.runContextsCommand(), a.runWatchCommand(),
		a.runFingerprintCommand())
	command.Long = `A run is a piece of work under a name that you choose, in a context that keeps it apart from
others. It starts as RUNNING and ends once. Every command is safe to repeat.

Put -- before a name that starts with a dash.`
	return command
}

// inContext gives a command --context, and returns where its value will be.
func inContext(command *cobra.Command) *string {
	command.Flags().SortFlags = false
	command.PreRunE = refuseEmptyFlags
	return command.Flags().String("context", defaultContext, "the `NAME` of the tenant or project")
}

// onRun completes a command whose first argument is a run. do gets the others.
func (a *app) onRun(command *cobra.Command, do func(ctx context.Context, daemon *client.Client, key run.Key, args []string) error) {
	contextName := inContext(command)
	command.RunE = a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
		key := run.Key{Context: *contextName, Run: args[0]}
		if err := key.Check(); err != nil {
			return err
		}
		err := do(ctx, daemon, key, args[1:])
		if a.out.json && client.StoredRun(err) != nil {
			// A script needs the reason and the stored run.
			if err := printJSON(a.out, api.NewProblem(err)); err != nil {
				return err
			}
		}
		return err
	})
}

// maxRunFile is above any request that the daemon takes.
const maxRunFile = 16 << 20

// readRequest reads a file of the API's JSON. With no path it gives the zero value.
func readRequest[T any](path string) (request T, err error) {
	if path == "" {
		return request, nil
	}
	text, err := readText(path, maxRunFile)
	if err != nil {
		return request, err
	}
	if request, err = run.Decode[T](text); err != nil {
		err = fmt.Errorf("%s: %w", inputName(path), err)
	}
	return request, err
}
