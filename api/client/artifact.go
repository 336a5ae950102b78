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
	emitted, pinned := 0, false
	root, err := graph.WriteContent(content, func(object codec.Object) error {
		// Content that fits one part needs no second request for its pin.
		pinned = emitted == 0 && len(object.Bytes) < codec.PartSize
		emitted++
		return c.putOne(ctx, object.ID, object.Bytes, pinned)
	})
	if err == nil && !pinned {
		err = c.Pin(ctx, []codec.ID{root})
	}
	if err != nil {
		return codec.ID{}, err
	}
	return root, nil
}

// GetArtifact writes the content of an artifact or parts to w. No byte is
// written before its part has been checked.
func (c *Client) GetArtifact(ctx context.Context, id codec.ID, w io.Writer) error {
	return graph.ReadContent(ctx, c, id, w)
}
