package client

import (
	"context"
	"errors"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/runs/run"
)

// StoredRun returns the run that a write conflicted with, or nil for any other error.
func StoredRun(err error) *run.Run {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem.Run
	}
	return nil
}

// ResumeRun returns a run as it is stored, ended or not. Only if there is none
// does it start one with the header.
func (c *Client) ResumeRun(ctx context.Context, key run.Key, header run.Header) (*run.Run, error) {
	started, err := c.StartRun(ctx, key, header)
	if stored := StoredRun(err); stored != nil {
		return stored, nil
	}
	return started, err
}

// UpdateRun reads a run, lets change edit its header, and saves that under the
// version it read. If another writer came between, it calls change again on
// their header. A lost reply looks the same, so making a change twice must
// equal making it once.
func (c *Client) UpdateRun(ctx context.Context, key run.Key, change func(*run.Header)) (*run.Run, error) {
	stored, err := c.Run(ctx, key)
	for err == nil {
		if stored.Ended() {
			// Any header gets the daemon's own refusal.
			return c.SaveRun(ctx, key, run.Header{})
		}
		change(stored)
		stored, err = c.SaveRun(ctx, key, *stored)
		problem, refused := errors.AsType[*api.Problem](err)
		if !refused || problem.Reason != string(run.StaleVersion) {
			break
		}
		stored, err = problem.Run, nil
	}
	return stored, err
}
