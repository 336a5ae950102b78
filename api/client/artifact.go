package client

import (
	"context"
	"io"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph"
)

// PutArtifact stores and pins a file's content, of any size, and returns the
// ID that `cairn add` gives. It sends a part at a time, so a retry never needs
// to read content again.
func (c *Client) PutArtifact(ctx context.Context, content io.Reader) (codec.ID, error) {
	root, err := new(graph.Cutter).Cut(content, 0, func(part codec.Object) error {
		return c.putOne(ctx, part.ID, part.Bytes, false)
	})
	if err == nil {
		err = c.putOne(ctx, root.ID, root.Bytes, true)
	}
	if err != nil {
		return codec.ID{}, err
	}
	return root.ID, nil
}

// GetArtifact writes the content of an artifact or parts to w. No byte is
// written before its part has been checked.
func (c *Client) GetArtifact(ctx context.Context, id codec.ID, w io.Writer) error {
	return graph.ReadContent(ctx, c, id, w)
}
