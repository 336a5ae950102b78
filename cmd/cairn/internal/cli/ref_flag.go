package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/refs"
)

// refFlag is --ref, for a command that makes an object. A bad name is refused
// as the flags are read, and so before anything is stored.
type refFlag string

func (r *refFlag) addFlag(command *cobra.Command, what string) {
	command.Flags().Var(r, "ref", "point the ref `NAME` at "+what)
}

func (r *refFlag) Set(name string) error {
	*r = refFlag(name)
	return refs.CheckName(name)
}

func (r *refFlag) String() string { return string(*r) }
func (*refFlag) Type() string     { return "string" }

// point sets the ref, if one was given. expect is refs.Any, unless the object
// was made from the ref's value.
func (r *refFlag) point(ctx context.Context, daemon *client.Client, id codec.ID, expect refs.Expect) error {
	if *r == "" {
		return nil
	}
	if _, err := daemon.SetRef(ctx, string(*r), id, expect); err != nil {
		return fmt.Errorf("%s is stored, but --ref failed: %w", id, err)
	}
	return nil
}
