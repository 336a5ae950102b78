package http1

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	// An answer of undeclared length that ends within this is not chunked.
	chunkSize = 16 << 10
	// maxUnread is how much of a body that the handler left is read, to keep the connection.
	maxUnread = 256 << 10

	undeclared = -1
)

// buffers are held only while an answer is written.
type buffers struct{ chunk, wire *bufio.Writer }

var spareBuffers = sync.Pool{New: func() any {
	return &buffers{bufio.NewWriterSize(nil, chunkSize), bufio.NewWriterSize(nil, 2*chunkSize)}
}}

var errAnswered = errors.New("the answer has ended")

// response is an http.ResponseWriter. The handler's header is read when the first bytes go out.
type response struct {
	conn       *Conn
	request    *http.Request
	invitation *invitedBody

	status   int
	buffers  *buffers  // from WriteHeader on
	left     int64     // of the declared length
	body     io.Writer // nil until the header is out
	chunks   io.Closer // nil unless the body is chunked
	closing  bool
	released bool
}

func (c *Conn) newResponse(request *http.Request) *response {
	clear(c.header)
	r := &response{conn: c, request: request, closing: request.Close || !request.ProtoAtLeast(1, 1)}
	if awaitsInvitation(request) {
		r.invitation = &invitedBody{ReadCloser: request.Body, client: connWriter{c}}
		request.Body = r.invitation
	}
	return r
}

func (r *response) Header() http.Header { return r.conn.header }

func (r *response) WriteHeader(status int) {
	if r.buffers != nil || r.released {
		return
	}
	r.status, r.buffers, r.left = status, spareBuffers.Get().(*buffers), undeclared
	r.buffers.chunk.Reset(bodyWriter{r})
	r.buffers.wire.Reset(connWriter{r.conn})
	if declared := r.Header()["Content-Length"]; declared != nil {
		r.left, _ = strconv.ParseInt(declared[0], 10, 64) // if it is no number, nothing fits
	}
}

func (r *response) Write(p []byte) (int, error) {
	switch r.WriteHeader(http.StatusOK); {
	case r.released:
		return 0, errAnswered
	case r.left == undeclared:
		return r.buffers.chunk.Write(p)
	case int64(len(p)) > r.left:
		return 0, http.ErrContentLength
	}
	r.left -= int64(len(p))
	return bodyWriter{r}.Write(p)
}

// FlushError serves http.ResponseController.
func (r *response) FlushError() error {
	if r.WriteHeader(http.StatusOK); r.released {
		return errAnswered
	}
	r.sendHeader()
	return cmp.Or(r.buffers.chunk.Flush(), r.buffers.wire.Flush())
}

type bodyWriter struct{ *response }

func (w bodyWriter) Write(p []byte) (int, error) {
	w.sendHeader()
	return w.body.Write(p)
}

// sendHeader leaves a failure for the next flush to return.
func (r *response) sendHeader() {
	if r.body != nil {
		return
	}
	header, wire := r.Header(), r.buffers.wire
	switch r.body = wire; {
	case r.request.Method == http.MethodHead:
		r.body = io.Discard
	case header["Content-Length"] == nil && r.request.ProtoAtLeast(1, 1):
		chunks := httputil.NewChunkedWriter(wire)
		r.body, r.chunks, header["Transfer-Encoding"] = chunks, chunks, []string{"chunked"}
	}
	if r.closing = r.bodyIsWithheld() || r.closing || slices.Contains(header["Connection"], "close") || r.conn.isRetired(); r.closing {
		header["Connection"] = []string{"close"}
	}
	header["Date"] = r.conn.clock.date()
	line := strconv.AppendInt(append(wire.AvailableBuffer(), "HTTP/1.1 "...), int64(r.status), 10)
	_, _ = wire.Write(append(append(append(line, ' '), http.StatusText(r.status)...), "\r\n"...))
	_ = header.Write(wire)
	_, _ = wire.WriteString("\r\n")
}

// bodyIsWithheld reports whether the client waits for an invitation that will now never come.
func (r *response) bodyIsWithheld() bool { return r.invitation != nil && r.invitation.decline() }

// finish ends the answer, and reports whether another can follow it.
func (r *response) finish() bool {
	defer r.release()
	r.WriteHeader(http.StatusOK)
	if r.request.ContentLength != 0 && (r.bodyIsWithheld() || !endsSoon(r.request.Body)) {
		r.closing = true
	}
	isHead, held := r.request.Method == http.MethodHead, r.buffers.chunk.Buffered()
	if r.body == nil && r.left == undeclared && (held > 0 || !isHead) {
		r.Header()["Content-Length"] = []string{strconv.Itoa(held)}
	}
	r.sendHeader()
	if err := r.buffers.chunk.Flush(); err == nil && r.chunks != nil {
		_ = r.chunks.Close() // the wire keeps its error
		_, _ = r.buffers.wire.WriteString("\r\n")
	}
	return r.buffers.wire.Flush() == nil && !r.closing && (r.left <= 0 || isHead)
}

func endsSoon(body io.Reader) bool {
	_, err := io.CopyN(io.Discard, body, maxUnread)
	return errors.Is(err, io.EOF)
}

// breakOff sends what a handler wrote before it failed, unless that would look like a whole answer.
func (r *response) breakOff() {
	endShows := r.left > 0 || r.left == undeclared && r.request.ProtoAtLeast(1, 1)
	if r.buffers != nil && endShows && r.request.Method != http.MethodHead {
		_ = r.FlushError()
	}
	r.release()
}

func (r *response) release() {
	if r.released = true; r.buffers != nil {
		r.buffers.chunk.Reset(nil)
		r.buffers.wire.Reset(nil)
		spareBuffers.Put(r.buffers)
		r.buffers = nil
	}
}

// clock spells the date once a second.
type clock struct {
	second int64
	text   []string
}

func (c *clock) date() []string {
	if now := time.Now(); now.Unix() != c.second {
		c.second, c.text = now.Unix(), []string{now.UTC().Format(http.TimeFormat)}
	}
	return c.text
}
