package client

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/runs/run"
)

func runsPath(contextName string) string { return "/v1/contexts/" + segment(contextName) + "/runs" }

func runPath(key run.Key) string { return runsPath(key.Context) + "/" + segment(key.Run) }

// SaveRun starts a run, or replaces its whole header. Here and in the other
// writes, a conflict is an *api.Problem with a run.Reason and the stored Run.
func (c *Client) SaveRun(ctx context.Context, key run.Key, header run.Header) (*run.Run, error) {
	return c.putHeader(ctx, runPath(key), header)
}

// StartRun starts a run, and never replaces a header: the same one succeeds,
// and another is run.HeaderMismatch.
func (c *Client) StartRun(ctx context.Context, key run.Key, header run.Header) (*run.Run, error) {
	return c.putHeader(ctx, runPath(key)+"?replace=false", header)
}

func (c *Client) putHeader(ctx context.Context, path string, header run.Header) (*run.Run, error) {
	header.Invocations = nil // they would be ignored
	return callJSON[*run.Run](ctx, c, http.MethodPut, path, &header)
}

// RecordInvocation stores an invocation under its ID, and returns the run.
func (c *Client) RecordInvocation(ctx context.Context, key run.Key, record run.Invocation) (*run.Run, error) {
	return callJSON[*run.Run](ctx, c, http.MethodPut, runPath(key)+"/invocations/"+record.ID.String(), &record)
}

// FinishRun makes the terminal write. If a reply is lost, the client's own
// retry is answered as run.Replayed.
func (c *Client) FinishRun(ctx context.Context, key run.Key, terminal api.TerminalRequest) (api.Finished, error) {
	return callJSON[api.Finished](ctx, c, http.MethodPost, runPath(key)+"/terminal", &terminal)
}

// Run returns a run with its invocations, or fault.NotFound.
func (c *Client) Run(ctx context.Context, key run.Key) (*run.Run, error) {
	return call[*run.Run](ctx, c, request{method: http.MethodGet, path: runPath(key)})
}

// Invocations returns a run's invocations, and none if there is no such run.
func (c *Client) Invocations(ctx context.Context, key run.Key) ([]run.Invocation, error) {
	found, err := call[api.Invocations](ctx, c, request{method: http.MethodGet, path: runPath(key) + "/invocations"})
	return found.Invocations, err
}

// Runs yields the runs of a context, the latest start first.
func (c *Client) Runs(ctx context.Context, contextName string, query api.RunQuery) iter.Seq2[*run.Run, error] {
	return paged(ctx, c, runsPath(contextName), given(url.Values{
		"status": {string(query.Status)}, "since": {query.Since.String()}, "until": {query.Until.String()},
		"parent": {query.Parent}, "root": {query.Root}, "limit": {strconv.Itoa(cmp.Or(query.PageSize, api.DefaultLimit))},
	}), openRuns)
}

// Ancestors yields a run's parent, that run's parent, and so on, up to one that
// is not stored or has come before. It yields none if there is no such run.
func (c *Client) Ancestors(ctx context.Context, key run.Key) iter.Seq2[*run.Run, error] {
	return paged(ctx, c, runPath(key)+"/ancestors", nil, openRuns)
}

// Contexts yields the contexts that have runs, in order of name.
func (c *Client) Contexts(ctx context.Context) iter.Seq2[api.Context, error] {
	return paged(ctx, c, "/v1/contexts", nil, func(page api.Contexts) ([]api.Context, string) { return page.Contexts, page.Next })
}

func openRuns(page api.Runs) ([]*run.Run, string) { return page.Runs, page.Next }

// given drops the parameters that are empty.
func given(query url.Values) url.Values {
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return query
}
