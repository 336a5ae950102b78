package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/graph/history"
	"github.com/cairn/cairn/graph/refs"
)

type operationFlags struct {
	goal, intent, before string
	by                   byline
	parents, exclude     []string
	ref                  refFlag
}

func (a *app) operationCommand() *cobra.Command {
	var f operationFlags
	command := &cobra.Command{
		Use:   "operation STATE",
		Short: "Record a change from one state to another",
		Long: `Store and pin an operation that leads to STATE, with its effects computed, and print its ID.
It needs a --goal, or an --intent that exists.

A STATE is a directory on disk, which is added, or a stored ID[:PATH]. An operation stands for
the state it leads to.

With --ref, the ref's operation is the first parent, and the ref moves to the new one. If someone
else moved it meanwhile, it stays as they left it and the command exits 4.`,
		Example: "cairn operation --ref main --goal 'Add a source' ./corpus\ncairn operation --intent goals/cleanup --before 5f1c09ab 9d04e1c7",
		Args:    arguments(1, 1),
		PreRunE: refuseEmptyFlags,
		RunE: a.withDaemon(func(ctx context.Context, daemon *client.Client, args []string) error {
			return a.operate(ctx, daemon, f, args[0])
		}),
	}
	flags := command.Flags()
	flags.StringVar(&f.goal, "goal", "", "make an intent with this `TEXT`")
	f.by.addFlags(command, "author")
	flags.StringVar(&f.intent, "intent", "", "the `ID` of an intent that exists")
	f.ref.addFlag(command, "the operation, whose first parent is the ref's present one")
	flags.StringArrayVar(&f.parents, "parent", nil, "the `ID` of an operation that this one follows; may be repeated")
	flags.StringVar(&f.before, "before", "", "the `STATE` where the work began (default the first parent's, or the empty directory)")
	flags.StringArrayVar(&f.exclude, "exclude", nil, "leave what matches `GLOB` out of directories on disk; may be repeated")
	return command
}

func (a *app) operate(ctx context.Context, daemon *client.Client, f operationFlags, after string) error {
	intent, needs, err := f.findIntent(ctx, daemon)
	if err != nil {
		return err
	}
	parents, expect, err := a.operationParents(ctx, daemon, f)
	if err != nil {
		return err
	}
	operation := codec.Operation{Intent: intent, Parents: parents}
	if operation.Before, err = a.stateBefore(ctx, daemon, f, parents); err != nil {
		return err
	}
	if operation.After, err = a.operationState(ctx, daemon, after, f.exclude); err != nil {
		return err
	}
	if operation.Effects, err = graph.Effects(ctx, daemon, operation.Before, operation.After); err != nil {
		return err
	}
	object, err := operation.Encode()
	if err != nil {
		return fmt.Errorf("an operation of %s: %w", count(len(operation.Effects), "effect"), err)
	}
	if len(operation.Effects) == 0 {
		a.out.notef("the two states are the same, so the operation has no effects")
	}
	return a.record(ctx, daemon, f.ref, expect, object, needs...)
}

// findIntent returns the intent's ID and, if it is new, the object.
func (f operationFlags) findIntent(ctx context.Context, daemon *client.Client) (codec.ID, []codec.Object, error) {
	switch {
	case (f.goal == "") == (f.intent == ""):
		return codec.ID{}, nil, usagef("say what the operation is for with either --goal or --intent")
	case f.goal != "":
		intent, err := newIntent(f.goal, f.by, nil)
		return intent.ID, []codec.Object{intent}, err
	case f.by != byline{}:
		return codec.ID{}, nil, usagef("--author and --at belong to a new intent, so they need --goal")
	}
	id, err := daemon.Resolve(ctx, f.intent)
	if err == nil {
		_, err = history.ReadIntent(ctx, daemon, id)
	}
	if err != nil {
		err = fmt.Errorf("--intent: %w", err)
	}
	return id, nil, err
}

// operationParents returns the ref's operation and then the --parent ones, and
// the value that the ref must still have at the end.
func (a *app) operationParents(ctx context.Context, daemon *client.Client, f operationFlags) (parents []codec.ID, expect refs.Expect, err error) {
	expect = refs.None
	if f.ref != "" {
		head, err := daemon.Ref(ctx, string(f.ref))
		if err == nil {
			parents, expect = []codec.ID{head.ID}, refs.ExpectID(head.ID)
		} else if !errors.Is(err, fault.NotFound) {
			return nil, expect, err
		}
	}
	others, err := a.resolveAll(ctx, daemon, f.parents)
	return append(parents, others...), expect, err
}

// stateBefore also checks the parents, before any directory is read.
func (a *app) stateBefore(ctx context.Context, daemon *client.Client, f operationFlags, parents []codec.ID) (before codec.ID, err error) {
	for i, id := range parents {
		parent, err := history.ReadOperation(ctx, daemon, id)
		if err != nil {
			return before, fmt.Errorf("--ref and --parent must name operations: %w", err)
		}
		if i == 0 {
			before = parent.After
		}
	}
	if f.before != "" {
		return a.operationState(ctx, daemon, f.before, f.exclude)
	}
	if len(parents) > 0 {
		return before, nil
	}
	empty, err := codec.State{}.Encode()
	if err != nil {
		return before, err
	}
	return empty.ID, daemon.PutObjects(ctx, []codec.Object{empty}, false)
}

func (a *app) operationState(ctx context.Context, daemon *client.Client, name string, exclude []string) (codec.ID, error) {
	id, err := a.pathOrID(ctx, daemon, daemon, name, exclude)
	if err != nil {
		return id, err
	}
	if id, err = history.StateOf(ctx, daemon, id); err != nil {
		return id, fmt.Errorf("%s: %w", inputName(name), err)
	}
	return id, nil
}
