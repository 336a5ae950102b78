package server

import (
	"errors"
	"time"
)

const (
	// minRate is the bytes a second below which a client falls behind.
	minRate = 64 << 10
	// keepAliveStalls is how many stall times a connection may pass between
	// requests, the reading of a header included.
	keepAliveStalls = 4
	// surplusShare is the part of a stall time in which a surplus connection
	// must send its request.
	surplusShare = 4
	// samplesPerLimit is how often the watchdog looks within the shortest
	// time that it enforces.
	samplesPerLimit = 16
	// longestInterval is how long work may go on for a client that has left.
	longestInterval = 50 * time.Millisecond
)

var errIdle = errors.New("idle")

// samples is the watchdog's own record of a connection.
type samples struct {
	started uint64
	behind  time.Duration // waited for the client, less what its bytes earned
	working time.Duration
	unused  time.Duration
}

// watch starts the watchdog, which drops clients that stall or trickle, ends the work of
// those that have left, and stops an idle daemon. It samples, so that requests need no timer.
// Only time spent waiting for a client counts against it: not time spent
// waiting for memory or the disk.
func (s *server) watch(conns *connections) (stop func()) {
	limit := s.config.StallTime
	if s.config.IdleExit > 0 {
		limit = min(limit, s.config.IdleExit)
	}
	interval := min(max(limit/samplesPerLimit, time.Millisecond), longestInterval)
	ticker, done := time.NewTicker(interval), make(chan struct{})
	go func() {
		var idle time.Duration
		var requests uint64
		for {
			select {
			case <-ticker.C:
			case <-done:
				return
			}
			idle += interval
			for _, c := range conns.list() {
				if c.sample(interval, s.config.StallTime) {
					idle = 0
				}
			}
			if now := conns.requests.Load(); now != requests {
				requests, idle = now, 0
			}
			if s.config.IdleExit > 0 && idle >= s.config.IdleExit {
				s.stop(errIdle)
			}
		}
	}()
	return func() {
		ticker.Stop()
		close(done)
	}
}

func (c *conn) sample(interval, stallTime time.Duration) (handling bool) {
	if started := c.started.Load(); started != c.sampled.started {
		c.sampled = samples{started: started}
	}
	handling, reading, writing := c.handling.Load(), c.reading.Load(), c.writing.Load()
	if reading || writing {
		c.sampled.behind += interval
	}
	earned := time.Duration(c.moved.Swap(0)) * (time.Second / minRate)
	c.sampled.behind = max(0, c.sampled.behind-earned)
	if handling {
		c.sampled.working += interval
	} else {
		c.sampled.unused += interval
	}
	switch stalled := c.sampled.behind > stallTime; {
	case stalled && reading:
		// Fail the read but keep the connection, so that the client is told why.
		_ = c.SetReadDeadline(time.Unix(1, 0))
		c.sampled.behind = 0
	case stalled, c.sampled.unused > keepAliveStalls*stallTime, c.surplus && c.sampled.unused > stallTime/surplusShare:
		c.cutOff()
	case handling && c.sampled.working > interval && c.hasHungUp():
		c.http.Cancel()
	}
	return handling
}
