package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/identity"
	"github.com/cairn/cairn/runs/run"
)

func (a *app) runStartCommand() *cobra.Command {
	var given headerFlags
	var resume bool
	command := &cobra.Command{
		Use:   "start RUN",
		Short: "Start a run",
		Long: `Start a run and describe it. The same command again changes nothing. If the run has another
header or has ended, it exits 4; with --resume it describes the stored run instead, so that a
restarted worker can see whether there is work left, and names on stderr what was given otherwise.

` + linkRule,
		Example: `cairn run start --input ./corpus --model small-1 extract-17
cairn run start --parent extract-17 extract-17/pass-2
cairn run start --resume --json extract-17 | jq -r .status`,
		Args: arguments(1, 1),
	}
	a.onRun(command, func(ctx context.Context, daemon *client.Client, key run.Key, _ []string) error {
		if resume {
			if found, err := daemon.Run(ctx, key); err == nil {
				return a.resumeStored(ctx, daemon, found, &given)
			} else if !errors.Is(err, fault.NotFound) {
				return err
			}
		}
		header, err := a.readHeader(ctx, daemon, key, &given)
		if err != nil {
			return err
		}
		if resume {
			stored, err := daemon.ResumeRun(ctx, key, header)
			if err != nil {
				return err
			}
			return a.printResumed(stored, header) // another worker may have started it meanwhile
		}
		started, err := daemon.StartRun(ctx, key, header)
		if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Reason == string(run.HeaderMismatch) {
			err = fmt.Errorf("%w; pass --resume to go on with it, or change it with `cairn run update`", err)
		}
		return a.printRun(started, err)
	})
	flags, e := command.Flags(), &given.edits
	flags.BoolVar(&resume, "resume", false, "if the run exists, describe it and change nothing")
	addEdit(flags, e, "at", "the `TIME` it started, in RFC 3339 (default now)", run.ParseTime, func(h *run.Header, t run.Time) { h.StartedAt = t })
	addEdit(flags, e, "parent", "the `RUN` that this one continues", anyText, func(h *run.Header, name string) { h.Lineage.Parent = name })
	addEdit(flags, e, "root", "the first `RUN` of the line (default the parent's root)", anyText, func(h *run.Header, name string) { h.Lineage.Root = name })
	addEdit(flags, e, "pass", "the pass index `N` (default 0, or the parent's plus 1)", wholeNumber, func(h *run.Header, n int64) { h.Lineage.PassIndex = &n })
	addEdit(flags, e, "supersedes", "the `RUN` that this one replaces", anyText, func(h *run.Header, name string) { h.Lineage.Supersedes = name })
	given.addTo(flags)
	return command
}

func (a *app) runUpdateCommand() *cobra.Command {
	var given headerFlags
	command := &cobra.Command{
		Use:   "update RUN",
		Short: "Change a running run's header",
		Long: `Change what the flags name and keep all else, whoever else is updating the run.

--file replaces the whole header instead, and exits 4 unless its "version" is the stored one.
What ` + "`cairn run show --json`" + ` prints will do.

` + linkRule,
		Example: `cairn run update --count chunks_processed=40 --failure rate_limited:model_call extract-17
cairn run show --json extract-17 | jq '.failures = []' | cairn run update --file - extract-17`,
		Args: arguments(1, 1),
	}
	a.onRun(command, func(ctx context.Context, daemon *client.Client, key run.Key, _ []string) error {
		if given.file == "" && given.inputs == nil && given.edits == nil {
			return usagef("say what to change, with flags such as --count or with --file")
		}
		if _, err := daemon.Run(ctx, key); err != nil {
			return err
		}
		header, err := a.readHeader(ctx, daemon, key, &given)
		if err != nil {
			return err
		}
		if given.file != "" {
			return a.printRun(daemon.SaveRun(ctx, key, header))
		}
		return a.printRun(daemon.UpdateRun(ctx, key, func(stored *run.Header) {
			given.edits.apply(stored)
			stored.Inputs = append(stored.Inputs, header.Inputs...)
		}))
	})
	given.addTo(command.Flags())
	// Not for start, which could not be repeated with a failure timed by the clock.
	addEdit(command.Flags(), &given.edits, "failure", failureUsage, parseFailure, func(h *run.Header, add func([]run.Failure) []run.Failure) { h.Failures = add(h.Failures) })
	return command
}

// headerFlags set the members of a header that can change.
type headerFlags struct {
	edits  edits[run.Header]
	inputs []string
	file   string
	// identityFile was read when its flag was parsed.
	identityFile string
}

func (f *headerFlags) addTo(flags *pflag.FlagSet) {
	e := &f.edits
	flags.StringArrayVar(&f.inputs, "input", nil, "add an input, by `ID-OR-PATH`; may be repeated")
	addEdit(flags, e, "source", "add a source, as `KEY@REVISION`; may be repeated", pairOf("KEY@REVISION"), func(h *run.Header, pair [2]string) {
		if source := (run.SourceRevision{SourceKey: pair[0], SourceRevision: pair[1]}); !slices.Contains(h.SourceRevisions, source) {
			h.SourceRevisions = append(h.SourceRevisions, source)
		}
	})
	addEdit(flags, e, "profile", "the configuration, as `NAME@VERSION`", pairOf("NAME@VERSION"), func(h *run.Header, pair [2]string) {
		h.Profile = &run.Profile{Name: pair[0], Version: pair[1]}
	})
	addEdit(flags, e, "model", "the `NAME` of the model that is asked for", anyText, func(h *run.Header, name string) {
		if h.RequestedModel == nil {
			h.RequestedModel = new(run.RequestedModel)
		}
		h.RequestedModel.RequestedModel = name
	})
	addEdit(flags, e, "identity", "a `FILE` that holds what \"cairn identity\" printed",
		func(path string) (*identity.Identity, error) {
			f.identityFile = path
			return readRequest[*identity.Identity](path)
		},
		func(h *run.Header, id *identity.Identity) { h.Identity = id })
	addEdit(flags, e, "count", countUsage, parseCount, func(h *run.Header, set func(*run.Counts)) { set(&h.Counts) })
	flags.StringVar(&f.file, "file", "", "a `FILE` with the whole header as the API's JSON, which other flags then change")
}

// header is all that was given but --input.
func (f *headerFlags) header() (run.Header, error) {
	header, err := readRequest[run.Header](f.file)
	f.edits.apply(&header)
	return header, err
}

// readHeader checks what it can before it stores any input.
func (a *app) readHeader(ctx context.Context, daemon *client.Client, key run.Key, f *headerFlags) (run.Header, error) {
	header, err := f.header()
	if err != nil {
		return header, err
	}
	if err := run.CheckHeader(key, &header); err != nil {
		return header, err
	}
	inputs, err := a.links(ctx, daemon, daemon, f.inputs, f.file, f.identityFile)
	header.Inputs = append(header.Inputs, inputs...)
	return header, err
}
