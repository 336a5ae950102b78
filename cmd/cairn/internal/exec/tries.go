package exec

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf16"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/run"
)

// tryName names the tries of a run, from 1. Later programs must find the runs
// of earlier ones, so this can never change.
func tryName(name string, try int64) string {
	if try == 1 {
		return name
	}
	suffix := fmt.Sprintf("~%d", try)
	if units(name)+len(suffix) <= run.MaxText {
		return name + suffix
	}
	// The digest keeps apart long names that start alike.
	digest := sha256.Sum256([]byte(name))
	suffix = fmt.Sprintf("~%x%s", digest[:16], suffix)
	kept := []rune(name)
	for units(string(kept))+len(suffix) > run.MaxText {
		kept = kept[:len(kept)-1]
	}
	return string(kept) + suffix
}

func units(text string) int { return len(utf16.Encode([]rune(text))) }

func (e *execution) tryKey(try int64) run.Key {
	return run.Key{Context: e.Key.Context, Run: tryName(e.Key.Run, try)}
}

func needsRetry(r *run.Run) bool { return r.Status == run.Failed || r.Status == run.Cancelled }

// claim returns the try to run, which is RUNNING, or the one to replay.
func (e *execution) claim(ctx context.Context, header run.Header) (*run.Run, error) {
	for try := int64(1); ; {
		// The time tells a run that we started from one that we found.
		header.StartedAt = run.At(time.Now())
		stored, err := e.daemon.ResumeRun(ctx, e.tryKey(try), header)
		switch {
		case err != nil:
			return nil, err
		case try > 1 && stored.Lineage.Supersedes != header.Lineage.Supersedes:
			return nil, fault.Errorf(fault.Conflict, "cannot retry run %q: other work has the name %q; choose another --run", header.Lineage.Supersedes, stored.Run)
		case !needsRetry(stored):
			return stored, e.join(ctx, stored, &header)
		}
		if try, err = firstOpen(try, func(try int64) (bool, error) { return e.isSpent(ctx, try) }); err != nil {
			return nil, err
		}
		header.Lineage.Supersedes = e.tryKey(try - 1).Run
	}
}

// join refuses a run that is other work, and says why a command runs again.
func (e *execution) join(ctx context.Context, stored *run.Run, ours *run.Header) error {
	if err := e.requireSame(ctx, stored, ours); err != nil || stored.Ended() {
		return err
	}
	if stored.StartedAt != ours.StartedAt {
		e.Notef("run %q is still RUNNING, or its last try died; running the command again, and the first to end is recorded", stored.Run)
	} else if last := ours.Lineage.Supersedes; last != "" {
		e.Notef("run %q did not complete; running the command again as run %q", last, stored.Run)
	}
	return nil
}

// isSpent reports whether a try after the first is stored and needs a retry.
func (e *execution) isSpent(ctx context.Context, try int64) (bool, error) {
	stored, err := e.daemon.Run(ctx, e.tryKey(try))
	if errors.Is(err, fault.NotFound) {
		return false, nil
	}
	return err == nil && needsRetry(stored) && stored.Lineage.Supersedes == e.tryKey(try-1).Run, err
}

// firstOpen finds the first try after spent that is not. Only a spent try has a
// successor, so it can double its step and then halve it.
func firstOpen(spent int64, isSpent func(int64) (bool, error)) (int64, error) {
	const lastTry = math.MaxInt64 / 4
	for open, step := int64(0), int64(1); open != spent+1; {
		probe := spent + step
		if open != 0 {
			probe = spent + (open-spent)/2
		}
		if probe > lastTry {
			return 0, fault.Errorf(fault.ResourceLimit, "the run has too many tries; choose another --run")
		}
		switch found, err := isSpent(probe); {
		case err != nil:
			return 0, err
		case found:
			spent, step = probe, min(2*step, lastTry)
		default:
			open = probe
		}
	}
	return spent + 1, nil
}
