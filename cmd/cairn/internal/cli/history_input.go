package cli

import (
	"context"
	"os"
	"os/user"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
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
