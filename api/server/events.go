package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/cairn/cairn/api"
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
	var line []byte
	send := func(event uint64, text run.Text) error { // as an api.Event
		line = fmt.Appendf(line[:0], `{"number":%d,"run":%s}`+"\n", event, []byte(text))
		_, err := c.Write(line)
		return err
	}
	if !follow {
		return feed.CatchUpText(c.ctx, send)
	}

	c.conn.lasting.Store(true)
	// A follower would hold up a stop. Its connection is broken rather than its
	// answer ended, which tells it to resume.
	defer context.AfterFunc(s.running, c.conn.cutOff)()
	for {
		err := feed.CatchUpText(c.ctx, send)
		if err == nil && feed.Done() {
			return nil
		}
		if err == nil {
			err = c.flush()
		}
		if err == nil {
			err = feed.Wait(c.ctx)
		}
		if err != nil {
			c.hungUp = c.hungUp || s.running.Err() != nil
			return err
		}
	}
}
