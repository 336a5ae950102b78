package cli

import (
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/repo"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init",
		Short:   "Create a repository",
		Long:    "Create a repository in a new or empty directory. One that exists is left as it is.",
		Example: "cairn init\ncairn init --repo ./store",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usagef("unexpected argument %q; name the directory with --repo", args[0])
			}
			return nil
		},
		RunE: func(*cobra.Command, []string) error {
			if a.target.socketFlag != "" && a.target.repoFlag == "" {
				return usagef("init needs a directory, not a socket: pass --repo")
			}
			dir, err := a.target.dir()
			if err != nil {
				return err
			}
			created, err := repo.Create(dir)
			if err != nil {
				return err
			}
			outcome := struct {
				Dir     string `json:"dir"`
				Created bool   `json:"created"`
			}{dir, created}
			if !created {
				return result(a.out, outcome, "%s is already a repository", quote(dir))
			}
			return result(a.out, outcome, "created a repository in %s", quote(dir))
		},
	}
}
