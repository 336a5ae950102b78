package bolt

import (
	"context"
	"sync"

	"github.com/cairn/cairn/codec/fault"
)

var errClosed = fault.Errorf(fault.Unavailable, "the repository is closed")

// calls counts the running calls, so that Close can wait for them.
type calls struct {
	mu      sync.Mutex
	closed  bool
	running sync.WaitGroup
}

func (c *calls) enter(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return errClosed
	}
	c.running.Add(1)
	return nil
}

func (c *calls) leave() { c.running.Done() }

// close waits for the running calls, and reports whether it was the first to.
func (c *calls) close() bool {
	c.mu.Lock()
	first := !c.closed
	c.closed = true
	c.mu.Unlock()
	c.running.Wait()
	return first
}

// event wakes all who wait for its next occurrence.
type event struct {
	mu   sync.Mutex
	wake chan struct{}
}

func (e *event) next() <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.wake == nil {
		e.wake = make(chan struct{})
	}
	return e.wake
}

func (e *event) announce() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.wake != nil {
		close(e.wake)
		e.wake = nil
	}
}
