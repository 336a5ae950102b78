package cli

import (
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/runs/fingerprint"
	"github.com/cairn/cairn/runs/run"
)

type terminalFingerprint struct {
	Fingerprint string `json:"fingerprint"`
}

func (a *app) runFingerprintCommand() *cobra.Command {
	var status run.Status
	var at string
	command := &cobra.Command{
		Use:   "fingerprint --status STATUS --at TIME",
		Short: "Print the fingerprint of a terminal write",
		Long: `Print the digest by which terminal writes are compared. It covers the status and the
instant, to the nanosecond, and nothing else. It needs no repository.`,
		Example: "cairn run fingerprint --status COMPLETED --at 2026-08-31T10:15:47Z",
		Args:    arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			if status == "" || at == "" {
				return usagef("both --status and --at are required")
			}
			finishedAt, err := run.ParseTime(at)
			if err != nil {
				return usagef("--at: %w", err)
			}
			digest := fingerprint.Of(string(status), finishedAt.UTC())
			return result(a.out, terminalFingerprint{digest}, "%s", digest)
		},
	}
	addChoice(command, &status, "status", "how the run ended", run.TerminalStatuses...)
	command.Flags().StringVar(&at, "at", "", "the `TIME` at which it ended, in RFC 3339")
	return command
}
