package http1

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec/fault"
)

// MaxHeaderSize is the most bytes in a request before its body.
const MaxHeaderSize = 32 << 10

// refusal answers what no handler can be given, and ends the connection.
type refusal struct {
	status int
	code   fault.Code
	detail string
}

func (r *refusal) Error() string { return r.detail }

var errLongHeader = &refusal{
	http.StatusRequestHeaderFieldsTooLarge, fault.ResourceLimit, fmt.Sprintf("a request's path and header may have at most %d bytes", MaxHeaderSize),
}

func (c *Conn) readRequest() (*http.Request, error) {
	c.readable = MaxHeaderSize - int64(c.in.Buffered())
	if err := c.skipBlankLines(); err != nil {
		return nil, err
	}
	request, err := http.ReadRequest(c.in)
	switch _, broken := errors.AsType[*net.OpError](err); {
	case broken:
		return nil, err
	case err != nil && c.readable <= 0:
		return nil, errLongHeader
	case err != nil:
		return nil, &refusal{http.StatusBadRequest, fault.Invalid, fmt.Sprintf("the request is not well-formed HTTP: %.200s", err)}
	case request.ProtoMajor != 1:
		return nil, &refusal{http.StatusHTTPVersionNotSupported, fault.Invalid, "the daemon speaks HTTP/1.1, not " + request.Proto}
	case lacksLength(request):
		return nil, &refusal{http.StatusLengthRequired, fault.Invalid, "an HTTP/1.0 " + request.Method + " needs a Content-Length, even if that is 0"}
	}
	// The parser lets "Content-Length : 5" through as another name, and its body would be read as a request.
	for name := range request.Header {
		if strings.Contains(name, " ") {
			return nil, &refusal{http.StatusBadRequest, fault.Invalid, fmt.Sprintf("the header's name %.200q has a space", name)}
		}
	}
	return request, nil
}

// lacksLength reports whether a body would be taken for an empty one: in HTTP/1.0 the parser ignores chunks.
func lacksLength(request *http.Request) bool {
	sends := request.Method == http.MethodPost || request.Method == http.MethodPut
	return sends && !request.ProtoAtLeast(1, 1) && request.Header["Content-Length"] == nil
}

// skipBlankLines passes over what some clients send after a body.
func (c *Conn) skipBlankLines() error {
	for {
		b, err := c.in.ReadByte()
		if err != nil {
			return err
		}
		if b != '\r' && b != '\n' {
			return c.in.UnreadByte()
		}
	}
}

func (c *Conn) refuse(cause *refusal) {
	r := c.newResponse(&http.Request{Body: http.NoBody, Close: true})
	problem := api.NewProblem(fault.Errorf(cause.code, "%s", cause.detail))
	problem.Status, problem.Title = cause.status, http.StatusText(cause.status)
	r.Header().Set("Content-Type", api.MediaProblem)
	r.WriteHeader(cause.status)
	// The detail may quote bad input. A failed write leaves nobody to tell.
	_ = json.MarshalWrite(r, problem, jsontext.AllowInvalidUTF8(true))
	r.finish()
}

// invitedBody is the body of a client that waits to be asked for it.
type invitedBody struct {
	io.ReadCloser
	client  io.Writer
	decide  sync.Once
	invited bool
}

func awaitsInvitation(request *http.Request) bool {
	return request.ContentLength != 0 && request.ProtoAtLeast(1, 1) && strings.EqualFold(request.Header.Get("Expect"), "100-continue")
}

func (b *invitedBody) Read(p []byte) (int, error) {
	b.decide.Do(func() {
		b.invited = true
		_, _ = io.WriteString(b.client, "HTTP/1.1 100 Continue\r\n\r\n") // the read will fail too
	})
	return b.ReadCloser.Read(p)
}

// decline keeps the client from being asked, and reports whether that was in time.
func (b *invitedBody) decline() bool {
	b.decide.Do(func() {})
	return !b.invited
}
