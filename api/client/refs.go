package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/refs"
)

func refPath(name string) string { return "/v1/refs/" + segment(name) }

// SetRef points a ref at a stored object. expect is refs.Any, refs.None or a
// refs.ExpectID; if the ref differs, the error is an *api.Problem with its value.
func (c *Client) SetRef(ctx context.Context, name string, id codec.ID, expect refs.Expect) (api.Ref, error) {
	return callJSON[api.Ref](ctx, c, http.MethodPut, refPath(name), api.RefRequest{ID: &id, Expect: expect})
}

// DeleteRef removes a ref, but not its log, and returns it as it last was.
func (c *Client) DeleteRef(ctx context.Context, name string, expect refs.Expect) (api.Ref, error) {
	query := given(url.Values{"expect": {string(expect)}})
	return call[api.Ref](ctx, c, request{method: http.MethodDelete, path: refPath(name) + "?" + query.Encode()})
}

// Ref returns a ref, or fault.NotFound.
func (c *Client) Ref(ctx context.Context, name string) (api.Ref, error) {
	return call[api.Ref](ctx, c, request{method: http.MethodGet, path: refPath(name)})
}

// Refs yields in order the refs whose names start with prefix.
func (c *Client) Refs(ctx context.Context, prefix string) iter.Seq2[api.Ref, error] {
	return paged(ctx, c, "/v1/refs", given(url.Values{"prefix": {prefix}}), func(page api.Refs) ([]api.Ref, string) { return page.Refs, page.Next })
}

// RefLog yields every change of a ref, the oldest first, also after its deletion.
func (c *Client) RefLog(ctx context.Context, name string) iter.Seq2[api.RefChange, error] {
	return paged(ctx, c, refPath(name)+"/log", nil, func(page api.RefLog) ([]api.RefChange, string) { return page.Changes, page.Next })
}
