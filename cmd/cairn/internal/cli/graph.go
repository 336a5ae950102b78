package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph/picture"
)

func (a *app) graphCommand() *cobra.Command {
	var chosen string
	var depth uint16
	var options picture.Options
	command := &cobra.Command{
		Use:   "graph ID[:PATH]",
		Short: "Draw what an object links to",
		Long: `Draw what an object links to, nearest first and each object once. Where --depth or --max-nodes
cuts the picture, it says so. A missing or damaged object is marked, and the command exits 1.`,
		Example: "cairn graph --depth 2 main\ncairn graph --format dot main | dot -Tsvg > main.svg",
		Args:    arguments(1, 1),
	}
	command.RunE = a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
		if a.out.json && chosen != "" {
			return usagef("--json and --format %s disagree", chosen)
		}
		root, err := resolveEntry(ctx, daemon, args[0])
		if err != nil {
			return err
		}
		options.Depth, options.ArtifactSizes = picture.AnyDepth, artifactSizes(daemon)
		if command.Flags().Changed("depth") {
			options.Depth = int(depth)
		}
		taken, err := picture.Take(ctx, daemon, root.ID, options)
		if err != nil {
			return err
		}
		if err := a.printPicture(taken, chosen); err != nil {
			return err
		}
		return a.explainPicture(taken, options)
	})
	addChoice(command, &chosen, "format", "how to draw it (default tree)", "tree", "dot", "mermaid")
	command.Flags().Uint16Var(&depth, "depth", 0, "follow at most `N` links from the root")
	command.Flags().IntVar(&options.Nodes, "max-nodes", picture.DefaultNodes, "draw at most `N` objects, up to 10,000, and twice as many links")
	return command
}

// artifactSizes asks the catalogue, so that no file's content is read.
func artifactSizes(daemon *client.Client) func(context.Context, []codec.ID) (map[codec.ID]int, error) {
	return func(ctx context.Context, ids []codec.ID) (map[codec.ID]int, error) {
		infos, err := daemon.Stat(ctx, ids)
		sizes := map[codec.ID]int{}
		for _, info := range infos {
			if info.Type == codec.TypeArtifact && !info.Damaged {
				sizes[info.ID] = codec.ArtifactContentSize(info.Size)
			}
		}
		return sizes, err
	}
}

func (a *app) printPicture(taken *picture.Picture, chosen string) error {
	switch {
	case chosen == "dot":
		return taken.WriteDot(a.out)
	case chosen == "mermaid":
		return taken.WriteMermaid(a.out)
	case !a.out.json:
		return taken.WriteTree(a.out)
	}
	for _, node := range taken.Nodes {
		if err := printJSON(a.out, node); err != nil {
			return err
		}
	}
	return nil
}

// explainPicture says, below the picture, what it lacks.
func (a *app) explainPicture(taken *picture.Picture, options picture.Options) error {
	if err := a.out.Flush(); err != nil {
		return err
	}
	if taken.CutByDepth {
		a.out.notef("the picture is cut at --depth %d", options.Depth)
	}
	if taken.CutByLimit {
		a.out.notef("the picture is cut at %s or %s: raise --max-nodes, or start further down",
			count(options.Nodes, "object"), count(picture.LinksPerNode*options.Nodes, "link"))
	}
	if damaged := taken.Damaged(); damaged > 0 {
		return fault.Errorf(fault.Corrupt, "%s missing or damaged: `cairn verify` says more", count(damaged, "object"))
	}
	return nil
}
