package client

import (
	"cmp"
	"context"
	"iter"
	"net/http"
	"net/url"
	"strconv"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec"
)

// Referrers yields in order the objects that link to id, which need not be stored.
func (c *Client) Referrers(ctx context.Context, id codec.ID) iter.Seq2[api.ObjectInfo, error] {
	return paged(ctx, c, "/v1/objects/"+id.String()+"/referrers", nil, func(page api.Objects) ([]api.ObjectInfo, string) { return page.Objects, page.Next })
}

// Why returns a page of the runs, refs and pins that reach an object. The answer
// is whole only if it has no Next and is not Cut.
func (c *Client) Why(ctx context.Context, id codec.ID, query api.WhyQuery) (api.Why, error) {
	values := given(url.Values{
		"max_steps": {strconv.Itoa(cmp.Or(query.MaxSteps, api.DefaultSteps))},
		"limit":     {strconv.Itoa(cmp.Or(query.Limit, api.DefaultLimit))},
		"after":     {query.After},
	})
	return call[api.Why](ctx, c, request{method: http.MethodGet, path: "/v1/objects/" + id.String() + "/why?" + values.Encode()})
}
