package client

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

// Get returns an envelope that has been checked against its ID.
func (c *Client) Get(ctx context.Context, id codec.ID) ([]byte, error) {
	var body received
	err := c.do(ctx, request{method: http.MethodGet, path: "/v1/objects/" + id.String()}, func(answer *answer) error {
		return body.read(answer, answer.response.ContentLength)
	})
	if err != nil {
		return nil, err
	}
	return body.checked(id)
}

// errInterrupted ends a fetch for a reason that must not count as a failed try.
var errInterrupted = errors.New("fetch interrupted")

// GetObjects calls visit once for each ID, in order, and stops at the first
// error that visit returns. The envelope has been checked against its ID and
// is valid only during the call. For an absent or damaged object, err is
// fault.NotFound or fault.Corrupt.
//
// A stream that breaks is resumed at the next object, so visit may be slow.
func (c *Client) GetObjects(ctx context.Context, ids []codec.ID, visit func(i int, envelope []byte, err error) error) error {
	var frames frameReader
	for next := 0; next < len(ids); {
		start, end := next, min(next+readBatch, len(ids))
		req, err := jsonRequest(http.MethodPost, "/v1/objects/fetch", api.FetchRequest{IDs: ids[start:end], Framed: true})
		if err != nil {
			return err
		}
		var visitErr error
		err = c.do(ctx, req, func(answer *answer) error {
			for ; next < end; next++ {
				if err := frames.next(answer); err != nil {
					if next > start {
						return errInterrupted
					}
					return err
				}
				envelope, err := frames.object(ids[next])
				if visitErr = visit(next, envelope, err); visitErr != nil {
					return errInterrupted
				}
			}
			return nil
		})
		if visitErr != nil {
			return visitErr
		}
		if err != nil && !errors.Is(err, errInterrupted) {
			return err
		}
	}
	return nil
}

// frameReader holds the last frame of a fetch.
type frameReader struct {
	head    [api.FrameHeadSize]byte
	payload received
}

func (f *frameReader) next(r io.Reader) error {
	if _, err := io.ReadFull(r, f.head[:]); err != nil {
		return fmt.Errorf("read fetched objects: %w", err)
	}
	if f.head[0] != api.FrameEnvelope && f.head[0] != api.FrameProblem {
		return fmt.Errorf("the daemon sent a frame of unknown kind %#x", f.head[0])
	}
	return f.payload.read(r, int64(binary.BigEndian.Uint32(f.head[1:])))
}

func (f *frameReader) object(id codec.ID) ([]byte, error) {
	if f.head[0] == api.FrameEnvelope {
		return f.payload.checked(id)
	}
	problem := new(api.Problem)
	if err := json.Unmarshal(f.payload.bytes, problem); err != nil {
		return nil, fault.Errorf(fault.Corrupt, "object %s: read the daemon's error: %w", id, err)
	}
	return nil, problem
}

// received is bytes from the daemon, with their hash. Its buffer is reused.
type received struct {
	bytes []byte
	sum   codec.ID
}

func (b *received) read(r io.Reader, size int64) (err error) {
	if size < 0 || size > codec.MaxSize {
		return fmt.Errorf("the daemon declared an object of %d bytes", size)
	}
	if b.bytes == nil || int64(cap(b.bytes)) < size {
		b.bytes = make([]byte, size)
	}
	b.bytes = b.bytes[:size]
	b.sum, err = codec.ReadAndSum(r, b.bytes)
	return err
}

func (b *received) checked(id codec.ID) ([]byte, error) {
	if b.sum != id {
		return nil, fault.Errorf(fault.Corrupt, "object %s arrived damaged: its bytes hash to %s", id, b.sum)
	}
	return b.bytes, nil
}
