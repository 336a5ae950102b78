package client

import (
	"context"
	"fmt"
	"net/http"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/history"
)

// History returns a reader of operations and intents, which fetches many entries
// at a time and, if asked to, their evidence with them.
func (c *Client) History(evidence bool) *history.Reader {
	return history.NewReader(c, func(ctx context.Context, head codec.ID, limit int) ([]history.Step, error) {
		path := fmt.Sprintf("/v1/objects/%s/history?limit=%d&evidence=%t", head, limit, evidence)
		found, err := call[api.History](ctx, c, request{method: http.MethodGet, path: path})
		return found.Steps, err
	})
}
