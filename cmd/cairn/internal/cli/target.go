package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/cmd/cairn/internal/launch"
)

// target holds --repo and --socket, which choose the daemon.
type target struct {
	repoFlag, socketFlag string
	given                func(flag string) bool
}

func (t *target) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&t.repoFlag, "repo", "", "the repository's `DIR` (default $CAIRN_REPO, or cairn in your data directory)")
	flags.StringVar(&t.socketFlag, "socket", "", "the `PATH` where a daemon listens (default $CAIRN_SOCKET)")
	t.given = flags.Changed
}

// check keeps an unset shell variable from meaning the default repository.
func (t *target) check() error {
	for flag, value := range map[string]string{"repo": t.repoFlag, "socket": t.socketFlag} {
		if t.given(flag) && value == "" {
			return usagef("--%s is empty", flag)
		}
	}
	return nil
}

// socket returns the socket to use, or "" for the repository's own.
func (t *target) socket() string {
	if t.socketFlag != "" || t.repoFlag != "" {
		return t.socketFlag
	}
	return os.Getenv("CAIRN_SOCKET")
}

// dir returns the absolute path of the repository.
func (t *target) dir() (string, error) {
	for _, dir := range []string{t.repoFlag, os.Getenv("CAIRN_REPO")} {
		if dir != "" {
			return filepath.Abs(dir)
		}
	}
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return filepath.Join(data, "cairn"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("there is no default repository (%w): pass --repo", err)
	}
	if runtime.GOOS == "darwin" {
		return filepath.Abs(filepath.Join(home, "Library", "Application Support", "cairn"))
	}
	return filepath.Abs(filepath.Join(home, ".local", "share", "cairn"))
}

func (a *app) launchTarget() (target launch.Target, err error) {
	target = launch.Target{Socket: a.target.socket(), Note: a.out.notef}
	if target.Socket == "" {
		target.Dir, err = a.target.dir()
	}
	return target, err
}

// withDaemon makes the RunE of a command that needs a repository.
func (a *app) withDaemon(run func(ctx context.Context, daemon *client.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		target, err := a.launchTarget()
		if err != nil {
			return err
		}
		daemon := target.Client()
		defer daemon.Close()
		return run(command.Context(), daemon, args)
	}
}
