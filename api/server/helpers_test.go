package server_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/server"
	"github.com/cairn/cairn/api/server/servertest"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T) *servertest.Daemon { return servertest.Start(t, server.Config{}) }

// noise does not compress, so it can be found again in the journal.
func noise(seed, size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(content)
	return content
}

func artifact(t testing.TB, content []byte) codec.Object {
	t.Helper()
	object, err := codec.NewArtifact(content)
	check(t, err)
	return object
}

func idsBody(ids ...codec.ID) []byte {
	body, _ := json.Marshal(api.IDs{IDs: ids})
	return body
}

// wire is a connection on which a test writes HTTP itself.
type wire struct {
	net.Conn
	t  *testing.T
	in *bufio.Reader
}

func dial(t *testing.T, d *servertest.Daemon) *wire {
	t.Helper()
	conn, err := net.Dial("unix", d.Socket)
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	check(t, conn.SetDeadline(time.Now().Add(2*time.Minute))) // fail rather than hang
	return &wire{conn, t, bufio.NewReader(conn)}
}

// head sends a request's header. A length below 0 announces chunks.
func (w *wire) head(line string, length int, headers ...string) *wire {
	w.t.Helper()
	text := fmt.Sprintf("%s HTTP/1.1\r\nHost: cairn\r\nContent-Length: %d\r\n", line, length)
	if length < 0 {
		text = line + " HTTP/1.1\r\nHost: cairn\r\nTransfer-Encoding: chunked\r\n"
	}
	for _, header := range headers {
		text += header + "\r\n"
	}
	return w.send([]byte(text + "\r\n"))
}

func (w *wire) send(data []byte) *wire {
	w.t.Helper()
	if len(data) > 0 {
		_, err := w.Write(data)
		check(w.t, err)
	}
	return w
}

type answer struct {
	status int
	header http.Header
	body   []byte
	err    error // of reading the body
}

func (w *wire) answer() answer {
	w.t.Helper()
	response, err := http.ReadResponse(w.in, nil)
	check(w.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, body, err}
}

// ask writes all of a request before it reads, as simple clients do.
func ask(t *testing.T, d *servertest.Daemon, line string, body []byte, headers ...string) answer {
	t.Helper()
	return dial(t, d).head(line, len(body), headers...).send(body).answer()
}

func askChunked(t *testing.T, d *servertest.Daemon, line string, body []byte) answer {
	t.Helper()
	w := dial(t, d).head(line, -1)
	if len(body) > 0 {
		w.send(fmt.Appendf(nil, "%x\r\n", len(body))).send(body).send([]byte("\r\n"))
	}
	return w.send([]byte("0\r\n\r\n")).answer()
}

func (a answer) is(t *testing.T, status int) answer {
	t.Helper()
	if a.status != status || a.err != nil {
		t.Fatalf("got %d %.300q (%v), want %d", a.status, a.body, a.err, status)
	}
	return a
}

func (a answer) problem(t *testing.T, status int, code fault.Code) api.Problem {
	t.Helper()
	problem := decoded[api.Problem](t, a.is(t, status))
	if a.header.Get("Content-Type") != api.MediaProblem || problem.Code != code || problem.Status != status || problem.Detail == "" {
		t.Fatalf("got %s %s, want %s", a.header.Get("Content-Type"), a.body, code)
	}
	return problem
}

func decoded[T any](t *testing.T, a answer) (value T) {
	t.Helper()
	check(t, json.Unmarshal(a.body, &value))
	return value
}

func sequence(objects ...codec.Object) []byte {
	var all bytes.Buffer
	for _, object := range objects {
		all.Write(object.Bytes)
	}
	return all.Bytes()
}

func expectCount(t *testing.T, d *servertest.Daemon, want int) {
	t.Helper()
	status, err := d.Client.Status(t.Context())
	check(t, err)
	if status.Objects != uint64(want) {
		t.Fatalf("%d objects are stored, want %d", status.Objects, want)
	}
}
