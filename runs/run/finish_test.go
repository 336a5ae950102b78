package run_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/run"
)

func TestFinishKeepsOrReplaces(t *testing.T) {
	r := must(record(must(save(nil, `{"counts":{"sources_read":3},"failures":[`+failure+`]}`)), 0, 1, `{}`))
	before := jsonOf(r)
	for _, keep := range []string{`{"status":"COMPLETED"}`, `{"status":"FAILED","counts":null,"failures":null}`} {
		wantJSON(t, ended(r, keep), `"sources_read":3`, `"INTERNAL"`, `"IN_FLIGHT"`, `"outputs":[]`, `"version":0`, `"finished_at":"`+later.String())
	}
	wantJSON(t, ended(r, `{"status":"CANCELLED","counts":{},"failures":[]}`), `"sources_read":0`, `"failures":[]`)
	if jsonOf(r) != before {
		t.Error("the stored run was changed in place")
	}
	if got := string(must(json.Marshal(run.Terminal{Status: run.Failed, Failures: []run.Failure{}}))); got != `{"failures":[],"status":"FAILED"}` {
		t.Errorf("an empty list must be sent: got %s", got)
	}
}

func TestFinishRefusals(t *testing.T) {
	wantInvalid(t, errOf(finish(nil, `{"status":"RUNNING"}`, now)), "status:")
	wantInvalid(t, errOf(finish(nil, `{}`, now)), "status:")
	if _, err := finish(nil, `{"status":"FAILED"}`, now); !errors.Is(err, fault.NotFound) {
		t.Errorf("with no run: got %v", err)
	}
	r := must(save(nil, `{}`))
	wantInvalid(t, errOf(finish(r, `{"status":"FAILED","finished_at":"2027-01-02T03:04:04.999999999Z"}`, now)), "finished_at:")
	wantInvalid(t, errOf(finish(r, `{"status":"FAILED","counts":{"sources_read":-1}}`, now)), "counts.sources_read:")
	citing := `{"status":"FAILED","failures":[{"at":"2027-01-02T03:04:05Z","code":"INTERNAL","invocation":{"invocation_index":4,"attempt":2}}]}`
	wantInvalid(t, errOf(finish(must(record(r, 4, 1, `{}`)), citing, now)), "failures[0].invocation:")
	wantJSON(t, ended(must(record(r, 4, 2, `{}`)), citing), `"invocation":{"attempt":2,"invocation_index":4}`)
}

func TestADefaultFinishIsNeverBeforeTheStart(t *testing.T) {
	r := ended(must(save(nil, `{"started_at":"2999-01-01T00:00:00Z"}`)), `{"status":"COMPLETED"}`)
	if r.FinishedAt != r.StartedAt {
		t.Errorf("finished at %s", r.FinishedAt)
	}
}

func TestRetries(t *testing.T) {
	const same = `"status":"COMPLETED","finished_at":"0001-01-01T01:00:00+01:00"`
	stored := ended(must(save(nil, `{"started_at":"0001-01-01T00:00:00Z"}`)), `{`+same+`,"outputs":[`+idA+`,`+idB+`]}`)
	for members, differs := range map[string]string{
		`"status":"COMPLETED"`: "",
		`"status":"COMPLETED","finished_at":"0001-01-01T00:00:00.000Z","counts":{},"failures":[]`: "",
		`"status":"COMPLETED","outputs":[` + idB + `,` + idA + `,` + idA + `]`:                    "",
		`"status":"COMPLETED","counts":{"sources_read":1}`:                                        "counts",
		same + `,"outputs":[],"counts":{"sources_read":1},"failures":[` + failure + `]`:           "counts failures outputs",
	} {
		got := must(finish(stored, "{"+members+"}", now))
		if got.Result != run.Replayed || got.Run != stored || got.Outcome.Bytes != nil || strings.Join(got.Differs, " ") != differs {
			t.Errorf("%s: got %s, differing in %v", members, got.Result, got.Differs)
		}
	}
	for _, body := range []string{
		`{"status":"FAILED"}`, `{"status":"COMPLETED","finished_at":"0001-01-01T00:00:00.000000001Z"}`,
		`{"status":"COMPLETED","outputs":[` + idA + `]}`, `{"status":"COMPLETED","outputs":[]}`,
	} {
		wantConflict(t, errOf(finish(stored, body, now)), run.TerminalMismatch, stored)
	}
	stored.Fingerprint = digitsA // as from an unknown version
	wantConflict(t, errOf(finish(stored, "{"+same+"}", now)), run.TerminalMismatch, stored)
}

func TestTimes(t *testing.T) {
	for text, want := range map[string]string{
		"0001-01-01T00:00:00Z":           "0001-01-01T00:00:00.000000000Z",
		"0000-12-31T23:00:00-01:00":      "0001-01-01T00:00:00.000000000Z",
		"1970-01-01t00:00:00z":           "1970-01-01T00:00:00.000000000Z",
		"1970-01-01T05:29:59.5+05:30":    "1969-12-31T23:59:59.500000000Z",
		"9999-12-31T23:59:59.999999999Z": "9999-12-31T23:59:59.999999999Z",
	} {
		if got, err := run.ParseTime(text); err != nil || got.String() != want {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
	for _, text := range []string{
		"", "2027-01-02", "2027-01-02T03:04:05", "2027-01-02T3:04:05Z", "2027-01-02T03:04:05,5Z", "2027-01-02T03:04:05.Z", "2027-02-30T03:04:05Z",
		"2027-01-02T03:04:05.0000000000Z", "2027-01-02T03:04:05+24:00", "2027-01-02T03:04:05+00:60", "9999-12-31T23:59:59-08:00", "0001-01-01T00:00:00+00:01",
	} {
		wantInvalid(t, errOf(run.ParseTime(text)), `"`+text)
	}
	write := run.Terminal{Status: run.Failed, FinishedAt: run.At(time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC))}
	wantInvalid(t, write.Check(), "finished_at:")
}

// BenchmarkTerminalWrite is all of this package's work for one write.
func BenchmarkTerminalWrite(b *testing.B) {
	storedJSON := must(must(save(nil, `{"inputs":[`+idA+`]}`)).JSON())
	body := []byte(`{"status":"COMPLETED","counts":{"sources_read":3},"outputs":[` + idB + `]}`)
	b.ReportAllocs()
	for b.Loop() {
		var stored run.Run
		if err := json.Unmarshal(storedJSON, &stored); err != nil {
			b.Fatal(err)
		}
		must(run.Finish(key, &stored, must(run.Decode[run.Terminal](body)), later))
	}
}
