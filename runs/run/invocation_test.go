package run_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/run"
)

func TestInvocationsAreSortedAndLeaveTheVersion(t *testing.T) {
	r := must(save(nil, `{}`))
	for _, id := range [][2]int64{{10, 1}, {2, 7}, {0, 1}, {2, 1}} {
		r = must(record(r, id[0], id[1], `{"configured_service":"s"}`))
	}
	var ids []run.InvocationID
	for _, invocation := range r.Invocations {
		ids = append(ids, invocation.ID)
	}
	if got := fmt.Sprint(ids, r.Version); got != "[0/1 2/1 2/7 10/1] 0" {
		t.Errorf("got %s", got)
	}
	next := must(record(r, 2, 1, `{}`))
	if next.Invocations[1].ConfiguredService != "" || r.Invocations[1].ConfiguredService != "s" {
		t.Error("an update must replace the whole record, in a copy of the run")
	}
}

func TestAFinalOutcomeLocksTheRecord(t *testing.T) {
	for _, outcome := range run.InvocationOutcomes[1:] {
		final := fmt.Sprintf(`{"outcome":%q,"usage":{"input_tokens":0}}`, outcome)
		r := must(record(must(record(must(save(nil, `{}`)), 0, 1, `{}`)), 0, 1, final))
		if must(record(r, 0, 1, final)) != r {
			t.Error("a resend changed the run")
		}
		for _, other := range []string{`{}`, fmt.Sprintf(`{"outcome":%q}`, outcome)} {
			wantConflict(t, errOf(record(r, 0, 1, other)), run.InvocationEnded, r)
		}
		done := ended(r, `{"status":"COMPLETED"}`)
		wantConflict(t, errOf(record(done, 0, 1, final)), run.RunEnded, done)
	}
}

func TestRefusedInvocations(t *testing.T) {
	if _, err := record(nil, 0, 1, `{}`); !errors.Is(err, fault.NotFound) {
		t.Errorf("with no run: got %v", err)
	}
	r := must(save(nil, `{}`))
	wantInvalid(t, errOf(record(r, -1, 1, `{}`)), "id.invocation_index:")
	wantInvalid(t, errOf(record(r, 0, 0, `{}`)), "id.attempt:")
	for body, start := range map[string]string{
		`{"outcome":"DONE"}`:                        "outcome:",
		`{"usage":{"total_tokens":-1}}`:             "usage.total_tokens:",
		`{"provider_response":{"response_id":" "}}`: "provider_response.response_id:",

		`{"outcome":"FAILED","finished_at":"2027-01-01T00:00:00Z"}`:                                     "finished_at: needs started_at",
		`{"started_at":"2027-01-01T00:00:00Z","finished_at":"2027-01-01T00:00:00Z"}`:                    "finished_at: needs an outcome",
		`{"outcome":"FAILED","started_at":"2027-01-01T00:00:01Z","finished_at":"2027-01-01T00:00:00Z"}`: "finished_at: 2027",
	} {
		wantInvalid(t, errOf(record(r, 0, 1, body)), start)
	}
	for index := range int64(1024) {
		r = must(record(r, index, 1, `{}`))
	}
	wantInvalid(t, errOf(record(r, 0, 2, `{}`)), "invocations:")
	wantJSON(t, must(record(r, 0, 1, `{"outcome":"FAILED"}`)), `"FAILED"`)
}
