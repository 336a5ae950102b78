package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cairn/cairn/api/server/http1"
)

const (
	maxConnections = 1024 // each may hold store.FreeSize without admission
	// maxSurplus is how many more are accepted for one request each, which is
	// refused unless it is for the daemon itself. Others wait in the kernel.
	maxSurplus   = 128
	socketBuffer = 1 << 20
	// ioStep is the most read or written at once, so that the watchdog sees a
	// long body advance.
	ioStep      = 256 << 10
	acceptPause = 100 * time.Millisecond
)

// connections bounds, serves and remembers those of a listener.
type connections struct {
	listener net.Listener
	serving  sync.WaitGroup
	access   access
	slots    chan struct{}
	closed   chan struct{}
	requests atomic.Uint64 // ended, on all connections

	mu     sync.Mutex
	open   map[*conn]struct{}
	served int // those that are not surplus
}

// conn is a client's connection, with what the watchdog samples.
type conn struct {
	*net.UnixConn
	http    *http1.Conn
	all     *connections
	right   right
	surplus bool

	started  atomic.Uint64 // requests
	handling atomic.Bool
	lasting  atomic.Bool  // the request is a long one, or follows events
	reading  atomic.Bool  // waiting for a request's body
	writing  atomic.Bool  // waiting for the client to read
	moved    atomic.Int64 // bytes of bodies since the last sample
	sampled  samples
}

func newConnections(listener net.Listener, callers access) *connections {
	return &connections{
		listener: listener, access: callers, slots: make(chan struct{}, maxConnections+maxSurplus),
		closed: make(chan struct{}), open: map[*conn]struct{}{},
	}
}

// serve serves each connection that it accepts, until the listener is closed.
func (all *connections) serve(ctx context.Context, handler http.Handler, log *slog.Logger) {
	for {
		c, err := all.accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // as when descriptors have run out
			log.Error("a connection could not be accepted", "error", err)
			time.Sleep(acceptPause)
		default:
			all.serving.Go(func() { c.http.Serve(withConn(ctx, c), handler, log) })
		}
	}
}

// drain follows serve. It lets the requests in flight end, and cuts them off if ctx ends first.
func (all *connections) drain(ctx context.Context) error {
	for _, c := range all.list() {
		c.http.Retire()
	}
	drained := make(chan struct{})
	go func() {
		all.serving.Wait()
		close(drained)
	}()
	select {
	case <-drained:
		return nil
	case <-ctx.Done():
	}
	for _, c := range all.list() {
		c.cutOff()
	}
	return context.Cause(ctx)
}

func (all *connections) accept() (*conn, error) {
	select {
	case all.slots <- struct{}{}:
	case <-all.closed:
		return nil, net.ErrClosed
	}
	accepted, err := all.listener.Accept()
	if err != nil {
		<-all.slots
		return nil, err
	}
	socket, ok := accepted.(*net.UnixConn)
	if !ok {
		return nil, fmt.Errorf("accepted a %T on a unix socket", accepted)
	}
	_ = socket.SetWriteBuffer(socketBuffer) // only speed depends on it
	c := &conn{UnixConn: socket, all: all, right: all.access.rightOfCaller(socket)}
	c.http = http1.NewConn(c)
	all.mu.Lock()
	defer all.mu.Unlock()
	all.open[c] = struct{}{}
	if c.surplus = all.served == maxConnections; !c.surplus {
		all.served++
	}
	return c, nil
}

func (all *connections) stopAccepting() error {
	close(all.closed)
	return all.listener.Close()
}

func (all *connections) list() []*conn {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.Collect(maps.Keys(all.open))
}

func (all *connections) count() int {
	all.mu.Lock()
	defer all.mu.Unlock()
	return len(all.open)
}

func (c *conn) Write(p []byte) (written int, err error) {
	c.writing.Store(true)
	defer c.writing.Store(false)
	for written < len(p) && err == nil {
		var n int
		n, err = c.UnixConn.Write(p[written:min(len(p), written+ioStep)])
		c.moved.Add(int64(n))
		written += n
	}
	return written, err
}

func (c *conn) Close() error {
	c.all.mu.Lock()
	if _, open := c.all.open[c]; open {
		delete(c.all.open, c)
		if !c.surplus {
			c.all.served--
		}
		<-c.all.slots
	}
	c.all.mu.Unlock()
	return c.UnixConn.Close()
}

// cutOff closes the connection and cancels its request.
func (c *conn) cutOff() {
	_ = c.Close()
	c.http.Cancel()
}

// hasHungUp reports whether the client has left. One that has only ended its own side may
// still want its answer. But that is all that a relay such as ssh passes on, so it ends lasting work.
func (c *conn) hasHungUp() (left bool) {
	if raw, err := c.SyscallConn(); err == nil {
		_ = raw.Control(func(socket uintptr) { // fails only once it is closed
			left = takesNothing(int(socket)) || c.lasting.Load() && sendsNothing(int(socket))
		})
	}
	return left
}

func takesNothing(socket int) bool {
	_, err := syscall.Write(socket, nil)
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ENOTCONN)
}

// sendsNothing holds only once all that was sent has been read.
func sendsNothing(socket int) bool {
	n, _, err := syscall.Recvfrom(socket, make([]byte, 1), syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
	return err == nil && n == 0
}

func (c *conn) beginRequest() {
	c.started.Add(1)
	c.handling.Store(true)
}

func (c *conn) endRequest() {
	c.all.requests.Add(1)
	c.handling.Store(false)
	c.lasting.Store(false)
}

type connKey struct{}

func withConn(ctx context.Context, c *conn) context.Context {
	return context.WithValue(ctx, connKey{}, c)
}

func connOf(ctx context.Context) *conn {
	c, _ := ctx.Value(connKey{}).(*conn)
	return c
}
