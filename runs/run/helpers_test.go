package run_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/run"
)

var (
	key   = run.Key{Context: "acme", Run: "r1"}
	now   = run.At(time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC))
	later = run.At(now.UTC().Add(time.Hour))

	digitsA, digitsB = strings.Repeat("a", 64), strings.Repeat("b", 64)
	idA, idB         = `"` + digitsA + `"`, `"` + digitsB + `"`
)

const failure = `{"at":"2027-01-02T03:04:05Z","code":"INTERNAL"}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func save(stored *run.Run, body string) (*run.Run, error) {
	header, err := run.Decode[run.Header]([]byte(body))
	if err != nil {
		return nil, err
	}
	at := now
	if stored != nil {
		at = later
	}
	saved, changed, err := run.Save(key, stored, nil, header, at)
	if changed != (err == nil && saved != stored) {
		panic("Save misreports whether it changed the run")
	}
	return saved, err
}

func record(stored *run.Run, index, attempt int64, body string) (*run.Run, error) {
	invocation, err := run.Decode[run.Invocation]([]byte(body))
	if err != nil {
		return nil, err
	}
	invocation.ID = run.InvocationID{Index: index, Attempt: attempt}
	next, toStore, err := run.Record(key, stored, invocation)
	if (toStore != nil) != (err == nil && next != stored) {
		panic("Record misreports whether it changed the run")
	}
	return next, err
}

func finish(stored *run.Run, body string, at run.Time) (run.Finished, error) {
	write, err := run.Decode[run.Terminal]([]byte(body))
	if err != nil {
		return run.Finished{}, err
	}
	return run.Finish(key, stored, write, at)
}

func ended(stored *run.Run, body string) *run.Run { return must(finish(stored, body, later)).Run }

func jsonOf(r *run.Run) string { return string(must(r.JSON())) }

func errOf[T any](_ T, err error) error { return err }

func wantInvalid(t *testing.T, err error, start string) {
	t.Helper()
	if !errors.Is(err, fault.Invalid) || !strings.HasPrefix(err.Error(), start) {
		t.Errorf("got %v; want invalid, starting %q", err, start)
	}
}

func wantConflict(t *testing.T, err error, reason run.Reason, stored *run.Run) {
	t.Helper()
	conflict, ok := errors.AsType[*run.Conflict](err)
	if !ok || fault.CodeOf(err) != fault.Conflict || conflict.Reason != reason || conflict.Stored != stored {
		t.Errorf("got %v; want the conflict %s, with the stored run", err, reason)
	}
}

func wantJSON(t *testing.T, r *run.Run, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text := jsonOf(r); !strings.Contains(text, part) {
			t.Errorf("%s lacks %s", text, part)
		}
	}
}

func list(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }
