package main

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/runs/run"
)

// The table has Cairn's key and its index to list by. PostgreSQL is spared the
// outcome object and the event, which Cairn also writes.
const (
	createRuns = `
		CREATE TABLE runs (
			context text COLLATE "C", run text COLLATE "C", status text COLLATE "C" NOT NULL,
			version bigint NOT NULL DEFAULT 0, started_at timestamptz NOT NULL DEFAULT clock_timestamp(),
			finished_at timestamptz, fingerprint text, counts text,
			PRIMARY KEY (context, run));
		CREATE INDEX ON runs (context, status, started_at DESC, run)`
	finishRun = `UPDATE runs SET status = 'COMPLETED', finished_at = $3, fingerprint = $4, counts = $5
		WHERE context = $1 AND run = $2 AND status = 'RUNNING'`
	countsText = `{"sources_read":1,"chunks_processed":12}`
)

// copyRuns stores n more runs.
func (p *postgres) copyRuns(s *scope, n int, status run.Status) error {
	first := p.runs
	p.runs += n
	columns := []string{"context", "run", "status", "finished_at", "fingerprint", "counts"}
	_, err := p.admin.CopyFrom(s.ctx, pgx.Identifier{"runs"}, columns, pgx.CopyFromSlice(n, func(i int) ([]any, error) {
		if status == run.Running {
			return []any{runContext, runName(first + i), string(status), nil, nil, nil}, nil
		}
		now := time.Now()
		return []any{runContext, runName(first + i), string(status), now, completedAt(now), countsText}, nil
	}))
	if err != nil {
		return err
	}
	return p.vacuumRuns(s)
}

// vacuumRuns leaves no vacuum to run on the clock, or during another side's turn.
func (p *postgres) vacuumRuns(s *scope) error {
	_, err := p.admin.Exec(s.ctx, "VACUUM ANALYZE runs")
	return err
}

func (w terminalWrites) postgres(s *scope) (round, error) {
	p, err := shared(s, "runs in PostgreSQL"+w.apart, func(s *scope) (*postgres, error) {
		p, err := startPostgres(s)
		if err != nil {
			return nil, err
		}
		if _, err := p.admin.Exec(s.ctx, createRuns); err != nil {
			return nil, err
		}
		return p, p.copyRuns(s, s.scaled(w.stored), run.Completed)
	})
	return func(s *scope) (float64, error) {
		first, n := p.runs, s.scaled(w.writes)
		if err := p.copyRuns(s, n, run.Running); err != nil {
			return 0, err
		}
		connected, err := p.connectMany(s, w.clients, "finish", finishRun)
		if err != nil {
			return 0, err
		}
		// Watching a context would cost pgx time on every call.
		ctx := context.Background()
		writes, err := rate(s, w.clients, n, func(c, i int) error {
			now := time.Now()
			tag, err := connected[c].Exec(ctx, "finish", runContext, runName(first+i), now, completedAt(now), countsText)
			if err != nil {
				return err
			}
			return expect("runs ended", int(tag.RowsAffected()), 1)
		})
		if err != nil {
			return 0, err
		}
		return writes, p.vacuumRuns(s)
	}, err
}
