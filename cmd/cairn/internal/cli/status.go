package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
)

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Describe the repository and its daemon",
		Example: "cairn status\ncairn status --json | jq -r .socket",
		Args:    arguments(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, _ []string) error {
			s, err := daemon.Status(ctx)
			if err != nil {
				return err
			}
			if s.WriteError != "" {
				a.out.notef("writes are stopped: %s", s.WriteError)
			}
			if s.Version != version() {
				a.out.notef("the daemon is version %s and this program %s; restart it with `cairn stop`", s.Version, version())
			}
			return result(a.out, s, `repository  %s
id          %s (%s, format %d)
contents    %s, %s (%s on disk)
daemon      pid %d, version %s, since %s
socket      %s`,
				quote(s.Dir), s.Repository, s.Backend, s.Format,
				count(s.Objects, "object"), byteSize(s.ObjectBytes), byteSize(s.DiskBytes),
				s.PID, s.Version, s.StartedAt.UTC().Format(time.RFC3339), quote(s.Socket))
		}),
	}
}

func (a *app) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "stop",
		Short:   "Stop the daemon",
		Long:    "Stop the daemon, and wait until it has finished its requests and released the repository.\nIt is no error if none runs.",
		Example: "cairn stop",
		Args:    arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			target, err := a.launchTarget()
			if err != nil {
				return err
			}
			pid, err := target.Stop(command.Context())
			if err != nil {
				return err
			}
			if pid == 0 {
				return result(a.out, api.Stopping{}, "no daemon is running")
			}
			return result(a.out, api.Stopping{PID: pid}, "stopped the daemon (pid %d)", pid)
		},
	}
}
