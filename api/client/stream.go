package client

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec"
)

// PutStream stores every envelope of a stream of any length, in order and in
// bounded memory. It reads one batch while the last is being stored.
//
// stored, if not nil, is called on the calling goroutine with the IDs of each
// durable batch. When the stream or the daemon refuses an envelope, all before
// it have been stored and reported.
func (c *Client) PutStream(ctx context.Context, envelopes codec.Reader, pin bool, stored func([]codec.ID) error) error {
	s := &stream{client: c, pin: pin, stored: stored, filling: new(streamBatch), sent: new(streamBatch)}
	for {
		envelope, err := envelopes.Next()
		switch {
		case err != nil:
			if failure := s.drain(ctx); failure != nil || errors.Is(err, io.EOF) {
				return failure
			}
		case len(envelope) > aloneBytes:
			err = s.sendAlone(ctx, envelope)
		default:
			s.filling.add(envelope)
			if len(s.filling.sequence) >= batchBytes {
				err = s.send(ctx)
			}
		}
		if err != nil {
			return err
		}
	}
}

// stream has at most one request in flight, and none after an error.
type stream struct {
	client        *Client
	pin           bool
	stored        func([]codec.ID) error
	filling, sent *streamBatch
	inFlight      chan streamResult
	count         int // objects stored
}

type streamBatch struct {
	sequence []byte
	ends     []int // of each envelope
}

type streamResult struct {
	ids []codec.ID
	err error
}

func (b *streamBatch) add(envelope []byte) {
	b.sequence = append(b.sequence, envelope...)
	b.ends = append(b.ends, len(b.sequence))
}

// firstIDs returns the IDs of the first count envelopes.
func (b *streamBatch) firstIDs(count int) []codec.ID {
	var ids []codec.ID
	start := 0
	for _, end := range b.ends[:max(0, min(count, len(b.ends)))] {
		ids = append(ids, codec.Sum(b.sequence[start:end]))
		start = end
	}
	return ids
}

// send waits for the batch in flight, then starts the next.
func (s *stream) send(ctx context.Context) error {
	if err := s.wait(); err != nil || len(s.filling.ends) == 0 {
		return err
	}
	s.filling, s.sent = s.sent, s.filling
	s.filling.sequence, s.filling.ends = s.filling.sequence[:0], s.filling.ends[:0]
	req, done := bulkRequest([][]byte{s.sent.sequence}, s.pin), make(chan streamResult, 1)
	s.inFlight = done
	go func() {
		answer, err := call[api.IDs](ctx, s.client, req)
		done <- streamResult{answer.IDs, err}
	}()
	return nil
}

func (s *stream) wait() error {
	if s.inFlight == nil {
		return nil
	}
	result := <-s.inFlight
	s.inFlight = nil
	if result.err != nil {
		ids := s.sent.firstIDs(countStored(result.err, s.count))
		return errors.Join(result.err, s.report(ids))
	}
	if len(result.ids) != len(s.sent.ends) {
		return fmt.Errorf("the daemon answered %d objects with %d IDs", len(s.sent.ends), len(result.ids))
	}
	return s.report(result.ids)
}

func (s *stream) drain(ctx context.Context) error {
	if err := s.send(ctx); err != nil {
		return err
	}
	return s.wait()
}

func (s *stream) sendAlone(ctx context.Context, envelope []byte) error {
	if err := s.drain(ctx); err != nil {
		return err
	}
	id := codec.Sum(envelope)
	if err := s.client.putOne(ctx, id, envelope, s.pin); err != nil {
		countStored(err, s.count)
		return err
	}
	return s.report([]codec.ID{id})
}

func (s *stream) report(ids []codec.ID) error {
	s.count += len(ids)
	if s.stored == nil || len(ids) == 0 {
		return nil
	}
	return s.stored(ids)
}
