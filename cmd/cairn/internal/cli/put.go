package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph/refs"
)

const envelopeFiles = `A file holds one envelope or many. Files named .json, .jsonl or .ndjson hold the
JSON view; other files and standard input hold CBOR, unless --format says otherwise.`

func (a *app) putCommand() *cobra.Command {
	var chosen format
	var ref refFlag
	command := &cobra.Command{
		Use:   "put FILE...",
		Short: "Store envelopes and print their IDs",
		Long: "Store and pin envelopes, which may come in any order, and print their IDs in input order.\n\n" +
			envelopeFiles + "\nFor ordinary files, use add.",
		Example: "cairn put records.jsonl\n" +
			`echo '{"type":"note","version":1,"data":{"text":"hi"}}' | cairn put --format json -`,
		Args: inputArguments,
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			ids := idList{out: a.out}
			var last codec.ID
			stored := 0
			to := &upload{daemon: daemon, stored: func(id codec.ID) error {
				last, stored = id, stored+1
				return ids.print(id)
			}}
			switch err := errors.Join(a.put(ctx, to, args, chosen), ids.end()); {
			case err != nil || ref == "":
				return err
			case stored == 0:
				return fault.Errorf(fault.Invalid, "the input holds no envelope for --ref to name")
			case stored > 1:
				a.out.notef("--ref takes the last of %s", count(stored, "envelope"))
			}
			return ref.point(ctx, daemon, last, refs.Any)
		}),
	}
	ref.addFlag(command, "the last envelope")
	chosen.addFlag(command, "how the files are written, whatever their names")
	return command
}

func (a *app) put(ctx context.Context, to *upload, args []string, chosen format) error {
	progress, stop := a.startProgressReading(args, "storing", "object")
	defer stop()
	for batch, err := range batches(readEnvelopes(args, chosen), item.size) {
		if err != nil {
			return err
		}
		if err := to.add(ctx, batch); err != nil {
			return err
		}
		for _, next := range batch {
			progress.add(1, int64(next.size()))
		}
		if err := a.out.Flush(); err != nil {
			return err
		}
	}
	return to.finish(ctx)
}

func (a *app) hashCommand() *cobra.Command {
	var chosen format
	command := &cobra.Command{
		Use:     "hash FILE...",
		Short:   "Print the IDs of envelopes without storing them",
		Long:    "Check envelopes and print the IDs that put would give them. No repository is needed.\n\n" + envelopeFiles,
		Example: "cairn hash record.json",
		Args:    inputArguments,
		RunE: func(_ *cobra.Command, args []string) error {
			ids := idList{out: a.out}
			return errors.Join(a.hash(&ids, args, chosen), ids.end())
		},
	}
	chosen.addFlag(command, "how the files are written, whatever their names")
	return command
}

func (a *app) hash(ids *idList, args []string, chosen format) error {
	for batch, err := range batches(readEnvelopes(args, chosen), item.size) {
		if err != nil {
			return err
		}
		for _, next := range batch {
			if err := ids.print(next.ID); err != nil {
				return err
			}
		}
		if err := a.out.Flush(); err != nil {
			return err
		}
	}
	return nil
}
