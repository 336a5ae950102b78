package client

import (
	"context"
	"iter"
	"maps"
	"net/http"
	"net/url"
)

// paged yields the items of a list, fetching a page at a time. It ends after
// it has yielded an error.
func paged[Page, Item any](ctx context.Context, c *Client, path string, query url.Values, open func(Page) (items []Item, next string)) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		values := url.Values{}
		maps.Copy(values, query)
		for {
			page, err := call[Page](ctx, c, request{method: http.MethodGet, path: path + "?" + values.Encode()})
			if err != nil {
				yield(*new(Item), err)
				return
			}
			items, next := open(page)
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if next == "" {
				return
			}
			values.Set("after", next)
		}
	}
}
