package client_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/api/server"
	"github.com/cairn/cairn/api/server/servertest"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

// through returns a client whose connections pass through wrap, with their
// numbers from 1.
func through(t *testing.T, socket string, wrap func(number int32, conn net.Conn) net.Conn) *client.Client {
	var dials atomic.Int32
	c := client.New("", client.WithDialer(func(context.Context) (net.Conn, error) {
		conn, err := net.Dial("unix", socket)
		if err != nil {
			return nil, err
		}
		return wrap(dials.Add(1), conn), nil
	}))
	t.Cleanup(func() { check(t, c.Close()) })
	return c
}

// cutConn loses all that arrives after its first left bytes.
type cutConn struct {
	net.Conn
	left int
}

func (c *cutConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > c.left {
		n, err = c.left, io.EOF
		_ = c.Close()
	}
	c.left -= n
	return n, err
}

// flipConn turns each "abc" that arrives into "abd".
type flipConn struct{ net.Conn }

func (c flipConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	return copy(p, bytes.ReplaceAll(p[:n], []byte("abc"), []byte("abd"))), err
}

func mockDaemon(t *testing.T, handler http.HandlerFunc) *client.Client {
	socket := filepath.Join(servertest.ShortTempDir(t), "mock.sock")
	listener, err := net.Listen("unix", socket)
	check(t, err)
	mock := &http.Server{Handler: handler}
	go func() { _ = mock.Serve(listener) }()
	c := client.New(socket)
	t.Cleanup(func() { check(t, errors.Join(c.Close(), mock.Close())) })
	return c
}

func refuse(w http.ResponseWriter, status int, code fault.Code) {
	w.Header().Set("Content-Type", api.MediaProblem)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, `{"code":"`+string(code)+`","detail":"refused"}`)
}

func TestWritesSurviveLostReplies(t *testing.T) {
	d := servertest.Start(t, server.Config{})
	objects, ids := artifacts(t, 10, 100)
	for _, cut := range []int{0, 30, 300} {
		c := through(t, d.Socket, func(number int32, conn net.Conn) net.Conn {
			if number <= 2 {
				return &cutConn{conn, cut}
			}
			return conn
		})
		var got []codec.ID
		check(t, c.PutStream(t.Context(), streamOf(objects), true, func(batch []codec.ID) error {
			got = append(got, batch...)
			return nil
		}))
		if !slices.Equal(got, ids) || len(listed(t, c, api.ListQuery{})) != len(ids) {
			t.Errorf("cut at %d: got %v", cut, got)
		}
	}
}

func TestFetchResumesWhereItBroke(t *testing.T) {
	d := servertest.Start(t, server.Config{})
	objects, ids := artifacts(t, 200, 1000)
	check(t, d.Client.PutObjects(t.Context(), objects, true))
	c := through(t, d.Socket, func(_ int32, conn net.Conn) net.Conn { return &cutConn{conn, 10_000} })
	visited := 0
	check(t, c.GetObjects(t.Context(), ids, func(i int, envelope []byte, err error) error {
		if i != visited || !bytes.Equal(envelope, objects[i].Bytes) {
			t.Fatalf("visit %d was for object %d: %v", visited, i, err)
		}
		visited++
		return nil
	}))
	if visited != len(ids) {
		t.Errorf("visited %d of %d", visited, len(ids))
	}

	visited = 0
	err := c.GetObjects(t.Context(), ids, func(int, []byte, error) error {
		visited++
		return client.ErrUnreachable
	})
	if !errors.Is(err, client.ErrUnreachable) || visited != 1 {
		t.Errorf("the visitor's own error gave %v after %d visits", err, visited)
	}
}

func TestBytesChangedOnTheWayAreRefused(t *testing.T) {
	d := servertest.Start(t, server.Config{})
	id, err := d.Client.PutArtifact(t.Context(), bytes.NewReader([]byte("abc")))
	check(t, err)
	c := through(t, d.Socket, func(_ int32, conn net.Conn) net.Conn { return flipConn{conn} })
	if got, err := c.Get(t.Context(), id); got != nil || !errors.Is(err, fault.Corrupt) {
		t.Errorf("Get: %q, %v", got, err)
	}
	var got bytes.Buffer
	if err := c.GetArtifact(t.Context(), id, &got); got.Len() > 0 || !errors.Is(err, fault.Corrupt) {
		t.Errorf("GetArtifact: %q, %v", got.Bytes(), err)
	}
}

func TestClientOutlivesARestart(t *testing.T) {
	d := servertest.Start(t, server.Config{})
	before, err := d.Client.Probe(t.Context())
	check(t, err)
	check(t, d.Stop())
	if _, err := d.Client.Probe(t.Context()); !errors.Is(err, client.ErrUnreachable) || !errors.Is(err, fault.Unavailable) {
		t.Fatalf("probing a stopped daemon: %v", err)
	}
	if _, err := client.New(d.Socket, client.WithRetryTime(20*time.Millisecond)).Status(t.Context()); !errors.Is(err, client.ErrUnreachable) {
		t.Fatalf("retrying a stopped daemon: %v", err)
	}
	answered := make(chan api.Status)
	go func() {
		after, _ := d.Client.Status(t.Context())
		answered <- after
	}()
	servertest.Start(t, server.Config{Dir: d.Dir})
	if after := <-answered; after.Repository != before.Repository {
		t.Fatalf("got %+v", after)
	}
}

func TestOnlyUnavailableIsRetried(t *testing.T) {
	var tries atomic.Int32
	c := mockDaemon(t, func(w http.ResponseWriter, _ *http.Request) {
		if tries.Add(1) < 3 {
			refuse(w, http.StatusServiceUnavailable, fault.Unavailable)
			return
		}
		refuse(w, http.StatusInsufficientStorage, fault.NoSpace)
	})
	// The mock hangs up long before so large a body is sent.
	if _, err := c.Put(t.Context(), make([]byte, 16<<20)); !errors.Is(err, fault.NoSpace) || tries.Load() != 3 {
		t.Fatalf("got %v after %d tries", err, tries.Load())
	}
}

func TestCancellingEndsACall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := mockDaemon(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := c.Status(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}

func TestADialersOwnErrorIsFinal(t *testing.T) {
	refusal, dials := errors.New("no repository"), 0
	c := client.New("", client.WithDialer(func(context.Context) (net.Conn, error) {
		dials++
		return nil, refusal
	}))
	if _, err := c.Status(t.Context()); !errors.Is(err, refusal) || dials != 1 {
		t.Fatalf("got %v after %d dials", err, dials)
	}
}
