package client

import (
	"errors"
	"fmt"
	"io"
)

// errSource is a failure of the caller's reader, which no retry mends and no
// answer will explain.
var errSource = errors.New("read the document")

// source is one pass over a request's stream.
type source struct {
	stream io.Reader
	left   int64
	err    error
}

func rewind(stream io.ReadSeeker) (*source, error) {
	size, err := stream.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = stream.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errSource, err)
	}
	return &source{stream: stream, left: size}, nil
}

func (s *source) Read(p []byte) (int, error) {
	if s.left == 0 {
		return 0, io.EOF
	}
	n, err := io.ReadFull(s.stream, p[:min(int64(len(p)), s.left)])
	if s.left -= int64(n); err != nil {
		s.err = fmt.Errorf("%w: %w", errSource, err)
	}
	return n, s.err
}
