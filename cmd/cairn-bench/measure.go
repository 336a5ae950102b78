package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// measure prepares each installed side of a row, then lets them take turns.
func measure(parent *scope, r row) (result rowResult, err error) {
	s := parent.child()
	defer func() { err = errors.Join(err, s.close()) }()

	fmt.Fprintf(os.Stderr, "%s: %s\n", r.name, r.work)
	rounds := make([]round, len(r.sides))
	for i, side := range r.sides {
		if side.needs != nil && side.needs.path() == "" {
			continue
		}
		if rounds[i], err = side.prepare(s); err != nil {
			return result, fmt.Errorf("%s: %w", side.name, err)
		}
	}
	count := s.rounds
	if r.peakOf > 0 {
		count = min(count, r.peakOf)
	}
	samples := make([][]float64, len(r.sides))
	for first := range count {
		for turn := range rounds {
			i := (first + turn) % len(rounds) // no side always goes first
			if rounds[i] == nil {
				continue
			}
			figure, err := play(s, rounds[i])
			if err != nil {
				return result, fmt.Errorf("%s: %w", r.sides[i].name, err)
			}
			fmt.Fprintf(os.Stderr, "  %d/%d  %-28s %s\n", first+1, count, r.sides[i].name, r.unit.format(figure))
			samples[i] = append(samples[i], figure)
		}
	}
	return judge(r, samples), nil
}

func play(parent *scope, r round) (float64, error) {
	s := parent.child()
	runtime.GC()
	if s.flush {
		syscall.Sync() //nolint:errcheck,nolintlint // only macOS gives it a result
	}
	figure, err := r(s)
	return figure, errors.Join(err, s.close())
}

// judge sums up each side's samples and holds Cairn to the targets.
func judge(r row, samples [][]float64) rowResult {
	summary := median
	if r.peakOf > 0 {
		summary = slices.Max
	}
	result := rowResult{Name: r.name, Work: r.work, Unit: r.unit}
	cairn := summary(samples[0])
	for i, side := range r.sides {
		line := sideResult{Name: side.name, Samples: samples[i], Target: side.target.text, Verdict: notInstalled}
		if len(samples[i]) > 0 {
			line.Figure = summary(samples[i])
			if i > 0 {
				line.Ratio = r.unit.ratio(cairn, line.Figure)
			}
			switch {
			case side.target.met == nil:
				line.Verdict = ""
			case side.target.met(r.unit, cairn, line.Figure):
				line.Verdict = met
			default:
				line.Verdict = missed
			}
		}
		result.Sides = append(result.Sides, line)
	}
	return result
}

func median(samples []float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// rate shares jobs 0 to n-1 among concurrent clients, and returns the jobs
// done per second.
func rate(s *scope, clients, n int, do func(client, job int) error) (float64, error) {
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(s.ctx)
	start := time.Now()
	for client := range clients {
		group.Go(func() error {
			for job := int(taken.Add(1) - 1); job < n && ctx.Err() == nil; job = int(taken.Add(1) - 1) {
				if err := do(client, job); err != nil {
					return err
				}
			}
			return s.ctx.Err()
		})
	}
	err := group.Wait()
	return float64(n) / time.Since(start).Seconds(), err
}

// expect is the check that a round did all its work.
func expect(what string, got, want int) error {
	if got != want {
		return fmt.Errorf("%d %s, want %d", got, what, want)
	}
	return nil
}
