package server

import (
	"cmp"
	"context"
	"net/http"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/runs"
	"github.com/cairn/cairn/runs/run"
)

func (s *server) listEvents(c *call) error {
	after, badAfter := c.numberAfter()
	follow, badFollow := c.flag("follow", false)
	feed, badFilter := s.repo.Runs.Feed(after, run.Key{Context: c.query.Get("context"), Run: c.query.Get("run")})
	if err := cmp.Or(badAfter, badFollow, badFilter, c.refuseBlank("context", "run")); err != nil {
		return err
	}
	c.begin(http.StatusOK, api.MediaLines, unknownLength)
	if c.request.Method == http.MethodHead {
		return nil
	}
	send := func(ended runs.Stored) error { return writeLine(c, api.Event{Number: ended.Event, Run: ended.Run}) }
	if !follow {
		return feed.CatchUp(c.ctx, send)
	}

	// A follower would hold up a stop. Its connection is broken rather than its
	// answer ended, which tells it to resume.
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	defer context.AfterFunc(s.running, func() {
		_ = c.conn.Close()
		cancel()
	})()
	for {
		err := feed.CatchUp(ctx, send)
		if err == nil && feed.Done() {
			return nil
		}
		if err == nil {
			err = c.flush()
		}
		if err == nil {
			err = feed.Wait(ctx)
		}
		if err != nil {
			c.hungUp = c.hungUp || ctx.Err() != nil
			return err
		}
	}
}
