package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/receipts/check"
)

// segment escapes a name for a path. No route matches an empty segment, so an
// empty name is sent as a blank one, which is refused for what it is.
func segment(name string) string { return url.PathEscape(cmp.Or(name, " ")) }

func chainPath(chain string) string { return "/v1/chains/" + segment(chain) }

// Chains yields the stored chains in order of name.
func (c *Client) Chains(ctx context.Context) iter.Seq2[api.Chain, error] {
	return paged(ctx, c, "/v1/chains", nil, func(page api.Chains) ([]api.Chain, string) { return page.Chains, page.Next })
}

// Chain describes a chain. Here and elsewhere, NAME alone means this
// repository's NAME@REPO.
func (c *Client) Chain(ctx context.Context, chain string) (api.Chain, error) {
	return call[api.Chain](ctx, c, request{method: http.MethodGet, path: chainPath(chain)})
}

// Receipts yields a chain's receipts with numbers above after.
func (c *Client) Receipts(ctx context.Context, chain string, after uint64) iter.Seq2[api.Receipt, error] {
	query := url.Values{"after": {strconv.FormatUint(after, 10)}}
	return paged(ctx, c, chainPath(chain)+"/receipts", query, func(page api.Receipts) ([]api.Receipt, string) { return page.Receipts, page.Next })
}

// Receipt finds a receipt in a chain by its number, receipt_hash or receipt_id.
func (c *Client) Receipt(ctx context.Context, chain, receipt string) (api.Receipt, error) {
	return call[api.Receipt](ctx, c, request{method: http.MethodGet, path: chainPath(chain) + "/receipts/" + segment(receipt)})
}

// FindReceipt finds a receipt in any chain by its receipt_hash or receipt_id.
// Of several, it returns the first.
func (c *Client) FindReceipt(ctx context.Context, digest string) (api.Receipt, error) {
	return call[api.Receipt](ctx, c, request{method: http.MethodGet, path: "/v1/receipts/" + segment(digest)})
}

// Issue seals a body and appends it to a chain of this repository. With no
// idempotency key it draws one, which covers its own retries but not the caller's.
func (c *Client) Issue(ctx context.Context, chain string, issue api.IssueRequest) (api.Issued, error) {
	if issue.IdempotencyKey == "" {
		issue.IdempotencyKey = rand.Text()
	}
	return callJSON[api.Issued](ctx, c, http.MethodPost, chainPath(chain)+"/issue", issue)
}

// Append adds receipts that were signed elsewhere to one chain. The document,
// which is read from its start for each try, is a vector document, an array of
// receipts or JSON Lines, of any length.
func (c *Client) Append(ctx context.Context, chain string, document io.ReadSeeker) (api.Appended, error) {
	return call[api.Appended](ctx, c, request{method: http.MethodPost, path: chainPath(chain) + "/receipts", contentType: api.MediaJSON, stream: document})
}

// ImportChains is Append for a vector document that names its own chains.
func (c *Client) ImportChains(ctx context.Context, document io.ReadSeeker) (api.Imported, error) {
	return call[api.Imported](ctx, c, request{method: http.MethodPost, path: "/v1/chains", contentType: api.MediaJSON, stream: document})
}

// ExportChain writes a chain as a vector document. Once it has written to w,
// it is not retried.
func (c *Client) ExportChain(ctx context.Context, chain string, w io.Writer) error {
	var failure error
	err := c.do(ctx, request{method: http.MethodGet, path: chainPath(chain) + "/export"}, func(answer *answer) error {
		written, err := io.Copy(w, answer)
		if err != nil && written > 0 {
			failure, err = err, errFinal
		}
		return err
	})
	return cmp.Or(failure, err)
}

// CloseLedger checks the ledger identity over the receipts since the last
// close, and stores the close. With no head it first asks for the present one.
// A failed identity is an *api.Problem with a Mismatch.
func (c *Client) CloseLedger(ctx context.Context, chain string, closing api.CloseRequest) (api.Close, error) {
	if closing.Head == "" {
		now, err := c.Chain(ctx, chain)
		if err != nil {
			return api.Close{}, err
		}
		closing.Head = now.Head
	}
	return callJSON[api.Close](ctx, c, http.MethodPost, chainPath(chain)+"/closes", closing)
}

// Closes yields a chain's ledger closes in order.
func (c *Client) Closes(ctx context.Context, chain string) iter.Seq2[api.Close, error] {
	return paged(ctx, c, chainPath(chain)+"/closes", nil, func(page api.Closes) ([]api.Close, string) { return page.Closes, page.Next })
}

// VerifyChain checks every receipt, record and close of a chain again. Faults
// are no error.
func (c *Client) VerifyChain(ctx context.Context, chain string, query api.ChainCheck) (check.Report, error) {
	return callJSON[check.Report](ctx, c, http.MethodPost, chainPath(chain)+"/verify", query)
}
