package client

import (
	"context"
	"net/http"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/repo/audit/verdict"
)

// Audit checks runs, outcomes, graphs, receipts and ledgers together. Faults are no error.
func (c *Client) Audit(ctx context.Context, query api.AuditRequest) (verdict.Report, error) {
	return callJSON[verdict.Report](ctx, c, http.MethodPost, "/v1/audit", query)
}
