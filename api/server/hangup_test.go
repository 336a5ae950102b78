package server_test

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/cairn/cairn/api/server"
	"github.com/cairn/cairn/api/server/servertest"
	"github.com/cairn/cairn/codec"
)

func (w *wire) endSending() *wire {
	w.t.Helper()
	check(w.t, w.Conn.(*net.UnixConn).CloseWrite())
	return w
}

func follower(t *testing.T, d *servertest.Daemon) *wire {
	t.Helper()
	w := dial(t, d).head("GET /v1/events?follow=true", 0)
	_, err := w.in.Peek(1)
	check(t, err)
	return w
}

func TestAClientThatEndsItsSideIsAnswered(t *testing.T) {
	d, large := servertest.Start(t, server.Config{StallTime: time.Hour, WaitTime: time.Hour}), artifact(t, make([]byte, 9<<20))
	check(t, d.Client.PutObjects(t.Context(), []codec.Object{large}, true))
	first, second := admitted(t, d, codec.ID{}, codec.MaxSize), admitted(t, d, codec.ID{}, codec.MaxSize)
	waiting := dial(t, d).head("GET /v1/objects/"+large.ID.String(), 0).endSending()

	// Each follower's end shows that the watchdog has been round.
	for range 3 {
		_, err := io.ReadAll(follower(t, d).endSending())
		check(t, err)
	}
	check(t, first.Close())
	check(t, second.Close())
	waiting.answer().is(t, 200)
}

func TestAHangUpIsSeenBehindUnreadBytes(t *testing.T) {
	d := start(t)
	check(t, follower(t, d).send([]byte("\r\n")).Close())
	eventually(t, "the follower's connection is closed", func() bool {
		status, err := d.Client.Status(t.Context())
		check(t, err)
		return status.Connections == 1
	})
}
