package cli

import (
	"context"
	"encoding/base64"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph"
)

func (a *app) lsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "ls ID[:PATH]",
		Short:   "List a stored directory",
		Long:    "List a stored directory: each entry's kind (file, exec, symlink or dir), ID and name.",
		Example: "cairn ls 5f1c09ab:src/net",
		Args:    arguments(1, 1),
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			entry, err := resolveTree(ctx, daemon, args[0])
			if err != nil {
				return err
			}
			if entry.Kind != codec.KindDir && entry.Name != "" {
				return a.printEntry(entry)
			}
			state, err := graph.ReadState(ctx, daemon, entry.ID)
			if err != nil {
				return err
			}
			for _, entry := range state.Entries {
				if err := a.printEntry(entry); err != nil {
					return err
				}
			}
			return nil
		}),
	}
}

func (a *app) printEntry(entry codec.Entry) error {
	view := struct {
		Name string     `json:"name"`
		Kind codec.Kind `json:"kind"`
		ID   codec.ID   `json:"id"`
	}{entry.Name, entry.Kind, entry.ID}
	return result(a.out, view, "%-7s  %s  %s", entry.Kind, entry.ID, quote(entry.Name))
}

func (a *app) catCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cat ID[:PATH]",
		Short: "Print a stored file",
		Long: `Print a stored file, or a symlink's target. No byte is printed before it has been checked.
On a terminal, control characters are spelled out; redirect the output for the exact bytes.`,
		Example: "cairn cat 5f1c09ab:src/go.mod",
		Args:    arguments(1, 1),
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			entry, err := resolveEntry(ctx, daemon, args[0])
			if err != nil {
				return err
			}
			if !a.out.json {
				return graph.ReadContent(ctx, daemon, entry.ID, a.out)
			}
			// Still in the buffer if the first read fails, and then dropped.
			fmt.Fprintf(a.out, `{"id":"%s","content":{"$bytes":"`, entry.ID)
			content := base64.NewEncoder(base64.StdEncoding, a.out)
			if err := graph.ReadContent(ctx, daemon, entry.ID, content); err != nil {
				a.out.discard()
				return err
			}
			if err := content.Close(); err != nil {
				return err
			}
			_, err = a.out.WriteString("\"}}\n")
			return err
		}),
	}
}
