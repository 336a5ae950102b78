package run_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/cairn/cairn/runs/run"
)

func TestSaveVersions(t *testing.T) {
	wantInvalid(t, errOf(save(nil, `{"version":1}`)), "version:")
	first := must(save(nil, `{}`))
	wantJSON(t, first, `"status":"RUNNING","version":0`, `"started_at":"2027-01-02T03:04:05.000000000Z"`,
		`"lineage":{"pass_index":0,"root":"r1"}`, `"replay_fidelity":"NONE"`, `"failures":[]`, `"inputs":[]`)
	for _, same := range []string{
		`{}`, `{"version":9}`, `{"started_at":"2027-01-02T04:04:05+01:00"}`, `{"invocations":[{}]}`, jsonOf(first),
		`{"inputs":[],"failures":[],"source_revisions":[],"counts":{},"requested_model":{},"profile":null,"runtime":{"runtime":null}}`,
	} {
		if must(save(first, same)) != first {
			t.Errorf("%s changed the run", same)
		}
	}
	change := `{"inputs":[` + idB + `,` + idA + `,` + idB + `]}`
	second := must(save(must(record(first, 0, 1, `{}`)), change))
	wantJSON(t, second, `"version":1`, `"inputs":[`+idA+`,`+idB+`]`, `"outcome":"IN_FLIGHT"`)
	if must(save(second, change)) != second {
		t.Error("a resend changed the run")
	}
	wantConflict(t, errOf(save(second, `{}`)), run.StaleVersion, second)
	wantConflict(t, errOf(save(second, `{"started_at":"2027-01-02T03:04:05.000000001Z"}`)), run.StartMismatch, second)
	wantJSON(t, must(save(second, `{"version":1}`)), `"version":2`, `"inputs":[]`, `"outcome":"IN_FLIGHT"`)
	done := ended(first, `{"status":"FAILED"}`)
	wantConflict(t, errOf(save(done, `{}`)), run.RunEnded, done)
	wantInvalid(t, errOf(save(done, `{"status":"FAILED"}`)), "status:")
}

func TestEachMemberAloneIsAChange(t *testing.T) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte(fullHeader), &members); err != nil {
		t.Fatal(err)
	}
	delete(members, "lineage")
	first := must(save(nil, `{}`))
	for name, value := range members {
		second := must(save(first, fmt.Sprintf(`{%q:%s}`, name, value)))
		if second.Version != 1 || must(save(second, jsonOf(second))) != second {
			t.Errorf("%s: want version 1, and no change on saving what was read", name)
		}
	}
}

func TestLineage(t *testing.T) {
	parent := &run.Run{Lineage: run.Lineage{Root: "top", Parent: "top", PassIndex: new(int64(4))}}
	child, _, err := run.Save(key, nil, parent, run.Header{Lineage: run.Lineage{Parent: "p"}}, now)
	wantJSON(t, must(child, err), `"lineage":{"parent":"p","pass_index":5,"root":"top"}`)
	if must(save(child, `{"lineage":{"parent":"p"}}`)) != child {
		t.Error("a resend changed the run")
	}
	for _, other := range []string{`{}`, `{"parent":"q"}`, `{"parent":"p","root":"x"}`, `{"parent":"p","pass_index":0}`, `{"parent":"p","supersedes":"s"}`} {
		wantConflict(t, errOf(save(child, `{"lineage":`+other+`}`)), run.LineageMismatch, child)
	}
	wantJSON(t, must(save(nil, `{"lineage":{"parent":"p","root":"x"}}`)), `"pass_index":1,"root":"x"`)

	parent.Lineage.Root = key.Run
	_, _, err = run.Save(key, nil, parent, run.Header{Lineage: run.Lineage{Parent: "p"}}, now)
	wantInvalid(t, err, "lineage.root:")
}

func TestRefusedHeaders(t *testing.T) {
	failing := func(members string) string {
		return `{"failures":[` + failure + `,{"at":"2027-01-02T03:04:05Z","code":"INTERNAL",` + members + `}]}`
	}
	for start, bodies := range map[string][]string{
		"the body:":                            {`null`, `[]`},
		"bad JSON:":                            {``, `{`, `{}{}`, `{"version":0,"version":0}`, `{"run":"\ud800"}`},
		"Version: is an unknown":               {`{"Version":0}`},
		`a\x1b: is an unknown`:                 {`{"a\u001b":0}`},
		"context:":                             {`{"context":"other"}`},
		"run:":                                 {`{"run":"other"}`},
		"status:":                              {`{"status":"COMPLETED"}`, `{"status":null}`, `{"status":""}`},
		"finished_at:":                         {`{"finished_at":"0001-01-01T00:00:00Z"}`},
		"fingerprint:":                         {`{"fingerprint":"f"}`},
		"outputs:":                             {`{"outputs":[]}`},
		"outcome:":                             {`{"outcome":` + idA + `}`},
		"receipt":                              {`{"receipt":{}}`, `{"receipt":` + strings.Repeat("[", 99) + `null`},
		"version:":                             {`{"version":-1}`, `{"version":null}`, `{"version":0.5}`, `{"version":"0"}`},
		"started_at:":                          {`{"started_at":"today"}`, `{"started_at":5}`},
		"inputs[1]:":                           {`{"inputs":[` + idA + `,null]}`, `{"inputs":[` + idA + `,"abc"]}`},
		"counts:":                              {`{"counts":null}`},
		"counts.sources_read:":                 {`{"counts":{"sources_read":-1}}`, `{"counts":{"sources_read":2147483648}}`, `{"counts":{"sources_read":null}}`},
		"lineage.parent:":                      {`{"lineage":{"parent":"r1"}}`, `{"lineage":{"parent":""}}`},
		"lineage.supersedes:":                  {`{"lineage":{"supersedes":"r1"}}`},
		"lineage.root:":                        {`{"lineage":{"root":"x"}}`, `{"lineage":{"parent":"p"}}`, `{"lineage":{"parent":"p","root":"r1"}}`},
		"lineage.pass_index:":                  {`{"lineage":{"pass_index":-1}}`, `{"lineage":{"pass_index":null}}`},
		"profile.version:":                     {`{"profile":{"name":"n"}}`},
		"runtime.extractor:":                   {`{"runtime":{"extractor":" \t"}}`, `{"runtime":{"extractor":""}}`},
		"refs.actor:":                          {`{"refs":{"actor":"a@b"}}`},
		"replay_fidelity:":                     {`{"replay_fidelity":"EXACT"}`},
		"requested_model.temperature:":         {`{"requested_model":{"temperature":-0.1}}`, `{"requested_model":{"temperature":1e999}}`},
		"requested_model.top_p:":               {`{"requested_model":{"top_p":1.01}}`},
		"requested_model.top_k:":               {`{"requested_model":{"top_k":0}}`},
		"requested_model.max_tokens:":          {`{"requested_model":{"max_tokens":0}}`},
		"requested_model.timeout_ms:":          {`{"requested_model":{"timeout_ms":0}}`},
		"source_revisions[1].source_revision:": {`{"source_revisions":` + list(`{"source_key":"k","source_revision":"1"}`, 2) + `}`},
		"command.argv:":                        {`{"command":{}}`, `{"command":{"argv":[""]}}`},
		"identity.version:":                    {`{"identity":{}}`},
		"invocations: has over":                {`{"invocations":` + list("{}", 1<<20) + `}`},
		"failures[0].at:":                      {`{"failures":[{"code":"INTERNAL"}]}`},
		"failures[0].code:":                    {`{"failures":[{}]}`, `{"failures":[{"code":"OOPS"}]}`},
		"failures[1].message:":                 {failing(`"message":"text"`)},
		"failures[1].stage:":                   {failing(`"stage":"LUNCH"`)},
		"failures[1].provider_status:":         {failing(`"provider_status":99`), failing(`"provider_status":600`)},
		"failures[1].measure: value is":        {failing(`"measure":{"quantity":"BYTE_COUNT"}`)},
		"failures[1].measure.value:":           {failing(`"measure":{"quantity":"BYTE_COUNT","value":-1}`), failing(`"measure":{"value":null}`)},
		"failures[1].measure.unit:":            {failing(`"measure":{"unit":"m"}`)},
		"failures[1].invocation:":              {failing(`"invocation":{"attempt":1}`), failing(`"invocation":{"attempt":1,"invocation_index":0}`)},
	} {
		for _, body := range bodies {
			wantInvalid(t, errOf(save(nil, body)), start)
		}
	}
	wantInvalid(t, run.CheckHeader(key, &run.Header{RequestedModel: &run.RequestedModel{PresencePenalty: new(math.NaN())}}), "requested_model.presence_penalty:")
}

func TestLimitsPassAndOneMoreDoesNot(t *testing.T) {
	text := func(format string) func(int) string {
		// An emoji is two UTF-16 units, and é is one.
		return func(n int) string { return fmt.Sprintf(format, "😀"+strings.Repeat("é", n-2)) }
	}
	sources := func(n int) string {
		var items []string
		for i := range n {
			items = append(items, fmt.Sprintf(`{"source_key":"k","source_revision":"%d"}`, i))
		}
		return `{"source_revisions":[` + strings.Join(items, ",") + `]}`
	}
	for _, c := range []struct {
		member string
		limit  int
		body   func(int) string
	}{
		{"runtime.runtime", 256, text(`{"runtime":{"runtime":%q}}`)},
		{"lineage.supersedes", 256, text(`{"lineage":{"supersedes":%q}}`)},
		{"profile.version", 64, text(`{"profile":{"name":"n","version":%q}}`)},
		{"source_revisions[0].source_key", 2048, text(`{"source_revisions":[{"source_key":%q,"source_revision":"1"}]}`)},
		{"source_revisions[0].source_revision", 1024, text(`{"source_revisions":[{"source_key":"k","source_revision":%q}]}`)},
		{"source_revisions", 256, sources},
		{"failures", 64, func(n int) string { return `{"failures":` + list(failure, n) + `}` }},
		{"inputs", run.MaxLinks, func(n int) string { return `{"inputs":` + list(idA, n) + `}` }},
		{"command.argv", run.MaxCommandWords, func(n int) string { return `{"command":{"argv":` + list(`"a"`, n) + `}}` }},
		{"command.argv", run.MaxCommandSize, func(n int) string { return `{"command":{"argv":["` + strings.Repeat("a", n) + `"]}}` }},
	} {
		if _, err := save(nil, c.body(c.limit)); err != nil {
			t.Errorf("%s at its limit: %v", c.member, err)
		}
		wantInvalid(t, errOf(save(nil, c.body(c.limit+1))), c.member+":")
	}
}

func TestKeys(t *testing.T) {
	for _, name := range []string{"..", "a/b %2F", "\x1b[0m", strings.Repeat("é", 256)} {
		if err := (run.Key{Context: name, Run: name}).Check(); err != nil {
			t.Error(err)
		}
	}
	for _, name := range []string{"", " ", "\xff", strings.Repeat("a", 257)} {
		wantInvalid(t, run.Key{Context: name, Run: "r"}.Check(), "context:")
		wantInvalid(t, run.Key{Context: "c", Run: name}.Check(), "run:")
	}
}
