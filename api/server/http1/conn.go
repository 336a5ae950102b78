// Package http1 serves an http.Handler on one connection, on one goroutine.
//
// net/http parses the requests. Its server is not used because, for each request, it
// starts a goroutine that reads on in case the client hangs up. On a local socket
// that costs a fifth of a small write. Here the owner looks, and calls Cancel.
//
// A handler may give any final status that has a body. There is no sniffing of
// media types, no hijacking and no timeout.
package http1

import (
	"bufio"
	"context"
	"errors"
	"log/slog"
	"math"
	"net"
	"net/http"
	"runtime/debug"
	"sync"
)

// Conn is a client's connection.
type Conn struct {
	socket net.Conn
	in     *bufio.Reader
	// readable is how many more bytes may be read. Only a header has a limit.
	readable int64
	header   http.Header // of each answer in turn
	clock    clock

	mu      sync.Mutex
	cancel  context.CancelFunc // of the request being handled, or nil
	retired bool
}

// NewConn takes over a socket.
func NewConn(socket net.Conn) *Conn {
	c := &Conn{socket: socket, header: http.Header{}}
	c.in = bufio.NewReader(connReader{c})
	return c
}

// Serve answers requests until the connection ends, and closes it. A handler that
// panics breaks the connection, and is logged unless with http.ErrAbortHandler.
func (c *Conn) Serve(ctx context.Context, handler http.Handler, log *slog.Logger) {
	defer c.socket.Close()
	defer func() {
		cause := recover()
		if err, _ := cause.(error); cause != nil && !errors.Is(err, http.ErrAbortHandler) {
			log.Error("a request panicked", "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	for {
		request, err := c.readRequest()
		if refused, ok := errors.AsType[*refusal](err); ok {
			c.refuse(refused)
		}
		if err != nil || !c.answer(ctx, request, handler) {
			return
		}
	}
}

// answer reports whether the connection can take another request.
func (c *Conn) answer(ctx context.Context, request *http.Request, handler http.Handler) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if !c.setRequest(cancel) {
		return false
	}
	c.readable = math.MaxInt64
	r := c.newResponse(request.WithContext(ctx))
	defer r.breakOff() // does nothing after finish
	handler.ServeHTTP(r, r.request)
	return r.finish() && c.setRequest(nil)
}

// setRequest reports whether the connection is still wanted.
func (c *Conn) setRequest(cancel context.CancelFunc) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cancel = cancel
	return !c.retired
}

// Cancel ends the context of the request being handled, if there is one.
func (c *Conn) Cancel() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cancel != nil {
		c.cancel()
	}
}

// Retire closes the connection as soon as no request is being handled.
func (c *Conn) Retire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.retired = true; c.cancel == nil {
		_ = c.socket.Close()
	}
}

func (c *Conn) isRetired() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.retired
}

// connReader and connWriter cancel the request when the socket fails.
type (
	connReader struct{ *Conn }
	connWriter struct{ *Conn }
)

func (c connReader) Read(p []byte) (int, error) {
	if c.readable <= 0 {
		return 0, errLongHeader
	}
	n, err := c.socket.Read(p[:min(int64(len(p)), c.readable)])
	if c.readable -= int64(n); err != nil {
		c.Cancel()
	}
	return n, err
}

func (c connWriter) Write(p []byte) (int, error) {
	n, err := c.socket.Write(p)
	if err != nil {
		c.Cancel()
	}
	return n, err
}
