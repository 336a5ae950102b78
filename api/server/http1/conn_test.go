package http1_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/api/server/http1"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func socketPair(t testing.TB) (client, server *net.UnixConn) {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	must(t, err)
	var ends [2]*net.UnixConn
	for i, descriptor := range pair {
		file := os.NewFile(uintptr(descriptor), "socket")
		end, err := net.FileConn(file)
		must(t, errors.Join(err, file.Close()))
		t.Cleanup(func() { _ = end.Close() })
		ends[i] = end.(*net.UnixConn)
	}
	must(t, ends[0].SetDeadline(time.Now().Add(time.Minute)))
	return ends[0], ends[1]
}

// serve fails the test if the server itself panics.
func serve(t testing.TB, handler http.HandlerFunc) (*net.UnixConn, *http1.Conn) {
	client, server := socketPair(t)
	conn, done := http1.NewConn(server), make(chan struct{})
	var logged bytes.Buffer
	go func() {
		defer close(done)
		conn.Serve(context.Background(), handler, slog.New(slog.NewTextHandler(&logged, nil)))
	}()
	t.Cleanup(func() {
		_ = client.Close()
		if <-done; logged.Len() > 0 {
			t.Error(logged.String())
		}
	})
	return client, conn
}

// oneSocket is a listener that has one connection.
type oneSocket chan net.Conn

func (l oneSocket) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (oneSocket) Close() error   { return nil }
func (oneSocket) Addr() net.Addr { return &net.UnixAddr{} }

func serveByTheLibrary(t testing.TB, handler http.HandlerFunc) *net.UnixConn {
	client, server := socketPair(t)
	listener := make(oneSocket, 1)
	listener <- server
	close(listener)
	_ = (&http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}).Serve(listener) // returns after the one
	return client
}

// obey does what the path says, and answers with the query's number of bytes after any echo.
func obey(w http.ResponseWriter, r *http.Request) {
	size, _ := strconv.ParseUint(r.URL.RawQuery, 10, 20)
	var answer []byte
	if strings.Contains(r.URL.Path, "echo") {
		var err error
		if answer, err = io.ReadAll(r.Body); err != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
	}
	answer = append(answer, bytes.Repeat([]byte("0123456789"), int(size))[:size]...)
	if strings.Contains(r.URL.Path, "declare") {
		w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
	}
	if strings.Contains(r.URL.Path, "close") {
		w.Header().Set("Connection", "close")
	}
	if strings.Contains(r.URL.Path, "short") {
		answer = answer[:len(answer)/2]
	}
	_, _ = w.Write(answer[:len(answer)/3])
	if strings.Contains(r.URL.Path, "flush") {
		_ = http.NewResponseController(w).Flush()
	}
	_, _ = w.Write(answer[len(answer)/3:])
	if strings.Contains(r.URL.Path, "abort") {
		panic(http.ErrAbortHandler)
	}
}

// converse sends everything, and describes each answer as a client would see it.
func converse(client *net.UnixConn, requests string) (answers []string) {
	go func() {
		_, _ = io.WriteString(client, requests) // the server may hang up first
		_ = client.CloseWrite()
	}()
	in, first := bufio.NewReader(client), &http.Request{Method: strings.SplitN(requests, " ", 2)[0]}
	for ; ; first = nil {
		response, err := http.ReadResponse(in, first)
		if err != nil {
			return answers
		}
		body, err := io.ReadAll(response.Body)
		if err = errors.Join(err, response.Body.Close()); err != nil {
			return answers
		}
		if response.StatusCode != http.StatusOK {
			body = nil
		}
		answers = append(answers, fmt.Sprintf("%d %s", response.StatusCode, body))
	}
}

const (
	rest = " HTTP/1.1\r\nHost: cairn\r\n"
	last = "GET /?1" + rest + "\r\n"
)

// Each is followed by last, which shows whether the connection was kept.
var conversations = map[string]struct {
	requests string
	answers  int
}{
	"no body":             {"GET /" + rest + "\r\n", 2},
	"a short answer":      {"GET /?100" + rest + "\r\n", 2},
	"a long answer":       {"GET /?300000" + rest + "\r\n", 2},
	"a declared answer":   {"GET /declare?300000" + rest + "\r\n", 2},
	"a flushed answer":    {"GET /flush?100" + rest + "\r\n", 2},
	"a flush of nothing":  {"GET /flush" + rest + "\r\n", 2},
	"a short head":        {"HEAD /?100" + rest + "\r\n", 2},
	"a long head":         {"HEAD /flush?300000" + rest + "\r\n", 2},
	"a declared head":     {"HEAD /declare-short?100" + rest + "\r\n", 2},
	"a body":              {"PUT /echo" + rest + "Content-Length: 5\r\n\r\nhello", 2},
	"a long body":         {"PUT /echo" + rest + "Content-Length: 500000\r\n\r\n" + strings.Repeat("x", 500_000), 2},
	"chunks":              {"PUT /echo" + rest + "Transfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3;x=y\r\nllo\r\n0\r\nA: b\r\n\r\n", 2},
	"bad chunks":          {"PUT /echo" + rest + "Transfer-Encoding: chunked\r\n\r\nzz\r\n", 1},
	"a blank line after":  {"POST /echo" + rest + "Content-Length: 1\r\n\r\nx\r\n", 2},
	"an unread request":   {fmt.Sprintf("PUT /%sContent-Length: %d\r\n\r\n%s", rest, len(last), last), 2},
	"a long unread body":  {"PUT /" + rest + "Content-Length: 500000\r\n\r\n" + strings.Repeat("x", 500_000), 1},
	"a body cut short":    {"PUT /echo" + rest + "Content-Length: 5000\r\n\r\n", 1},
	"an invited body":     {"PUT /echo" + rest + "Expect: 100-continue\r\nContent-Length: 1\r\n\r\nx", 3},
	"an uninvited body":   {"PUT /" + rest + "Expect: 100-continue\r\nContent-Length: 5000\r\n\r\n", 1},
	"the client closes":   {"GET /?5" + rest + "Connection: close\r\n\r\n", 1},
	"the handler closes":  {"GET /close?5" + rest + "\r\n", 1},
	"version 1.0":         {"GET /?300000 HTTP/1.0\r\n\r\n", 1},
	"version 3":           {"GET / HTTP/3.0\r\n\r\n", 1},
	"no request":          {"hello\r\n\r\n", 1},
	"two lengths":         {"PUT /echo" + rest + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nxx", 1},
	"a name with a space": {fmt.Sprintf("PUT /%sContent-Length : %d\r\n\r\n", rest, len(last)), 1},
	"too little":          {"GET /declare-short?100" + rest + "\r\n", 0},
	"a short abort":       {"GET /abort?100" + rest + "\r\n", 0},
	"a long abort":        {"GET /abort?300000" + rest + "\r\n", 0},
	"an abort at the end": {"GET /declare-abort?100" + rest + "\r\n", 0},
	"an aborted head":     {"HEAD /abort?100" + rest + "\r\n", 0},
	"an abort in 1.0":     {"GET /abort?100 HTTP/1.0\r\n\r\n", 0},
}

func TestAnswersAreThoseOfTheStandardServer(t *testing.T) {
	for name, c := range conversations {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			client, _ := serve(t, obey)
			got, want := converse(client, c.requests+last), converse(serveByTheLibrary(t, obey), c.requests+last)
			if len(got) != c.answers || fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("got %.40q, want %d answers, as in %.40q", got, c.answers, want)
			}
		})
	}
}

func FuzzRequests(f *testing.F) {
	for _, c := range conversations {
		if len(c.requests) < 1000 {
			f.Add(c.requests + last)
		}
	}
	f.Fuzz(func(t *testing.T, requests string) {
		client, _ := serve(t, obey)
		go func() {
			_, _ = io.WriteString(client, requests)
			_ = client.CloseWrite()
		}()
		answers, err := io.ReadAll(client)
		if errors.Is(err, os.ErrDeadlineExceeded) || len(answers) > 0 && !bytes.HasPrefix(answers, []byte("HTTP/1.1 ")) {
			t.Errorf("got %.80q and %v", answers, err)
		}
	})
}

func TestHeaderLimit(t *testing.T) {
	for size, want := range map[int]string{http1.MaxHeaderSize: "[200  200 0]", http1.MaxHeaderSize + 1: "[431 ]"} {
		start := "GET /" + rest + "Padding: "
		client, _ := serve(t, obey)
		if got := fmt.Sprint(converse(client, start+strings.Repeat("x", size-len(start)-4)+"\r\n\r\n"+last)); got != want {
			t.Errorf("a header of %d bytes got %s, want %s", size, got, want)
		}
	}
}

func TestABodyInVersion1_0NeedsALength(t *testing.T) {
	for ending, want := range map[string]string{
		"Content-Length: 2\r\n\r\nhi": "[200 hi]",
		"Content-Length: 0\r\n\r\n":   "[200 ]",
		"\r\nhi":                      "[411 ]",
		"Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n": "[411 ]",
	} {
		client, _ := serve(t, obey)
		if got := fmt.Sprint(converse(client, "POST /echo HTTP/1.0\r\n"+ending)); got != want {
			t.Errorf("%q got %s, want %s", ending, got, want)
		}
	}
}

func TestWhatPrecedesAnAbortArrives(t *testing.T) {
	client, _ := serve(t, obey)
	_, err := io.WriteString(client, "GET /abort?10"+rest+"\r\n")
	must(t, err)
	if got, _ := io.ReadAll(client); !bytes.HasSuffix(got, []byte("\r\na\r\n0123456789\r\n")) {
		t.Errorf("got %q", got)
	}
}

func TestRetireAwaitsTheRequestAndCancelEndsIt(t *testing.T) {
	begun := make(chan struct{})
	client, conn := serve(t, func(w http.ResponseWriter, r *http.Request) {
		close(begun) // panics if the second request is handled
		<-r.Context().Done()
		_, _ = io.WriteString(w, "cancelled")
	})
	go func() {
		<-begun
		conn.Retire()
		conn.Cancel()
	}()
	if got := fmt.Sprint(converse(client, last+last)); got != "[200 cancelled]" {
		t.Errorf("got %s", got)
	}
}

func TestRetireClosesAConnectionBetweenRequests(t *testing.T) {
	client, conn := serve(t, obey)
	conn.Retire()
	if _, err := client.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}
