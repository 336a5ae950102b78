package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/runs/fingerprint"
	"github.com/cairn/cairn/runs/run"
)

const (
	runContext  = "bench"
	fillClients = 64
	runsPerPage = 50
	listedPages = 1_000
)

// runName scatters consecutive runs over the key space, as hashed names do.
func runName(n int) string { return fmt.Sprintf("run-%016x", uint64(n)*0x9e3779b97f4a7c15) }

func runKey(n int) run.Key { return run.Key{Context: runContext, Run: runName(n)} }

func completedAt(t time.Time) string { return fingerprint.Of(string(run.Completed), t) }

func finishOne(s *scope, c *client.Client, n int, signed bool) error {
	finished, err := c.FinishRun(s.ctx, runKey(n), api.TerminalRequest{
		Terminal: run.Terminal{Status: run.Completed, Counts: &run.Counts{SourcesRead: 1, ChunksProcessed: 12}},
		Receipt:  &api.ReceiptRequest{Unsigned: !signed},
	})
	if err == nil && (finished.Result != run.Applied || (finished.Run.Receipt != nil) != signed) {
		err = fmt.Errorf("run %d was %s, with receipt %q", n, finished.Result, finished.Run.Receipt)
	}
	return err
}

// storeRuns stores n more runs, off the clock.
func (d *daemon) storeRuns(s *scope, n int, status run.Status, signed bool) error {
	clients, err := d.connectMany(s, fillClients)
	if err != nil {
		return err
	}
	first := d.runs
	d.runs += n
	return spread(s, len(clients), n, func(c, i int) error {
		if _, err := clients[c].SaveRun(s.ctx, runKey(first+i), run.Header{}); err != nil {
			return err
		}
		if status == run.Running {
			d.fleet()[c%len(d.fleet())].started <- first + i
			return nil
		}
		return finishOne(s, clients[c], first+i, signed)
	})
}

func cairnWithRuns(s *scope, n int, signed bool) (*daemon, error) {
	d, err := startCairn(s)
	if err == nil {
		err = d.storeRuns(s, n, run.Completed, signed)
	}
	if err != nil {
		return nil, err
	}
	return d, d.settle()
}

// endedRuns returns the section's daemon that began with so many ended runs.
func endedRuns(s *scope, size int) (*daemon, error) {
	if size == fullSize {
		g, err := grownRepository(s, size)
		if err != nil {
			return nil, err
		}
		return g.daemon, nil
	}
	return shared(s, fmt.Sprint(size, " runs"), func(s *scope) (*daemon, error) {
		return cairnWithRuns(s, max(s.scaled(size), 2*runsPerPage), false)
	})
}

// terminalWrites is a row's work. Each side holds at least so many ended runs,
// and each round starts some more, off the clock, and then ends them.
type terminalWrites struct {
	stored, writes, clients int
	signed                  bool
	// apart gives PostgreSQL a new table, where Cairn has a new repository for the row.
	apart string
}

// sides sets Cairn beside PostgreSQL, which signs nothing either way.
func (w terminalWrites) sides(goal target) []side {
	return []side{{"Cairn", nil, noTarget, w.cairn}, {"PostgreSQL conditional update", postgresTool, goal, w.postgres}}
}

func (w terminalWrites) cairn(s *scope) (round, error) {
	d, err := endedRuns(s, w.stored)
	return func(s *scope) (float64, error) { return w.play(s, d) }, err
}

func (w terminalWrites) play(s *scope, d *daemon) (float64, error) {
	n, fleet := s.scaled(w.writes), d.fleet()
	for _, each := range fleet {
		each.started = make(chan int, n)
	}
	if err := d.storeRuns(s, n, run.Running, false); err != nil {
		return 0, err
	}
	if err := cmp.Or(d.settle(), d.warm()); err != nil {
		return 0, err
	}
	clients, err := d.connectMany(s, w.clients)
	if err != nil {
		return 0, err
	}
	writes, err := rate(s, w.clients, n, func(c, _ int) error { return finishOne(s, clients[c], nextStarted(fleet, c), w.signed) })
	if err == nil {
		err = d.settle() // leaves no checkpoint for another side's turn
	}
	if err != nil {
		return 0, err
	}
	status, err := d.client.Status(s.ctx)
	if err != nil {
		return 0, err
	}
	return writes, expect("events", int(status.Events), d.runs)
}

// nextStarted gives a client a run that its own daemon started, as a worker on that
// machine would have, or else what is left of another's. There must be one.
func nextStarted(fleet []*daemon, client int) int {
	for ; ; client++ {
		select {
		case n := <-fleet[client%len(fleet)].started:
			return n
		default:
		}
	}
}

// runPages lists pages that begin all over a context of so many runs.
func runPages(stored int) func(*scope) (round, error) {
	return func(s *scope) (round, error) {
		d, err := endedRuns(s, stored)
		if err != nil {
			return nil, err
		}
		var starts []run.Time
		for r, err := range d.client.Runs(s.ctx, runContext, api.RunQuery{}) {
			if err != nil {
				return nil, err
			}
			starts = append(starts, r.StartedAt)
		}
		starts = starts[:len(starts)-runsPerPage] // each has a whole page after it
		return func(s *scope) (float64, error) {
			if err := d.warm(); err != nil {
				return 0, err
			}
			pages := s.scaled(listedPages)
			return rate(s, 1, pages, func(_, i int) error { return listPage(s, d.client, starts[i*len(starts)/pages]) })
		}, nil
	}
}

func listPage(s *scope, c *client.Client, until run.Time) error {
	listed := 0
	for _, err := range c.Runs(s.ctx, runContext, api.RunQuery{Until: until, PageSize: runsPerPage}) {
		if listed++; err != nil || listed == runsPerPage {
			return err
		}
	}
	return expect("runs listed", listed, runsPerPage)
}
