package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph/refs"
	"github.com/cairn/cairn/runs/run"
)

// byline is who made an intent or evidence, and when.
type byline struct {
	who string
	at  run.Time
}

func (b *byline) addFlags(command *cobra.Command, role string) {
	command.Flags().StringVar(&b.who, role, "", "the "+role+"'s `NAME` (default your user name)")
	command.Flags().Var(&parsedFlag{set: func(text string) (err error) {
		b.at, err = run.ParseTime(text)
		return err
	}}, "at", "the `TIME` to record, in RFC 3339 (default now)")
}

func (b *byline) name() string {
	if b.who != "" {
		return b.who
	}
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	// A container's user may have no name.
	return "uid " + strconv.Itoa(os.Getuid())
}

func (b *byline) time() time.Time {
	if b.at.IsZero() {
		return time.Now()
	}
	return b.at.UTC()
}

// pathOrID returns the ID of a path on disk, which it adds, or of a stored ID[:PATH].
func (a *app) pathOrID(ctx context.Context, daemon *client.Client, name string, exclude []string) (codec.ID, error) {
	_, notWhole := codec.ParseID(strings.ToLower(name))
	_, noPath := os.Lstat(name)
	switch {
	case name == stdinArg:
	case notWhole != nil && errors.Is(noPath, fs.ErrPermission):
		return codec.ID{}, cannotOpen(name, noPath)
	case notWhole == nil || noPath != nil:
		entry, err := resolveEntry(ctx, daemon, name)
		if notWhole != nil && (errors.Is(err, fault.NotFound) || errors.Is(err, fault.Invalid)) {
			err = fault.Errorf(fault.CodeOf(err), "%q is no file or directory, and %w", name, err)
		}
		return entry.ID, err
	case refs.CheckName(name) == nil:
		if _, err := daemon.Ref(ctx, name); err == nil {
			return codec.ID{}, usagef("%q is both a path and a ref: write %q for the path, or %q for the ref", name, "./"+name, name+":")
		} else if !errors.Is(err, fault.NotFound) {
			return codec.ID{}, err
		}
	}
	options, err := a.addOptions(ctx, daemon)
	if err != nil {
		return codec.ID{}, err
	}
	options.Exclude = exclude
	return a.add(ctx, daemon, name, options)
}

// record stores and pins an object after those it needs, points ref at it and prints its ID.
func (a *app) record(ctx context.Context, daemon *client.Client, ref refFlag, expect refs.Expect, object codec.Object, needs ...codec.Object) error {
	if err := daemon.PutObjects(ctx, needs, false); err != nil {
		return err
	}
	if _, err := daemon.Put(ctx, object.Bytes); err != nil {
		return err
	}
	if err := ref.point(ctx, daemon, object.ID, expect); err != nil {
		return err
	}
	return result(a.out, api.Stored{ID: object.ID}, "%s", object.ID)
}
