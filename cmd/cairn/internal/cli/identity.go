package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/runs/identity"
)

func (a *app) identityCommand() *cobra.Command {
	var only string
	command := &cobra.Command{
		Use:   "identity [FILE]",
		Short: "Derive the names of a unit of work from its declared input",
		Long: `Read a request, from FILE or standard input, and print its identity by the algorithm
` + identity.Version + `: the version, a digest, and the IDs of its run, shard, task, trial
and attempt. The same declared input always has the same IDs, however its YAML is laid
out, so the attempt's ID makes a good name for a run. It needs no repository.`,
		Example: "cairn identity unit.json\n" + `cairn run start "$(cairn identity --member attempt unit.json)"`,
		Args:    arguments(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			arg := stdinArg
			if len(args) > 0 {
				arg = args[0]
			}
			request, err := readText(arg, identity.MaxSize)
			if err != nil {
				return err
			}
			derived, err := identity.Derive(request)
			if err != nil {
				return fmt.Errorf("%s: %w", inputName(arg), err)
			}
			for _, member := range derived.Members() {
				if member.Name == only {
					return result(a.out, member.Value, "%s", member.Value)
				}
			}
			return printJSON(a.out, derived)
		},
	}
	var names []string
	for _, member := range (identity.Identity{}).Members() {
		names = append(names, member.Name)
	}
	addChoice(command, &only, "member", "print only the member of this `NAME`, such as attempt", names...)
	return command
}
