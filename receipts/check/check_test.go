package check_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/check"
	"github.com/cairn/cairn/receipts/ledger"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/receipts/oer/oertest"
)

func verify(t testing.TB, input []byte, options check.Options) check.Report {
	t.Helper()
	report, err := check.Document(t.Context(), bytes.NewReader(input), options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestVectorsInAnyMemberOrder(t *testing.T) {
	written := oertest.File(t, "vectors.json")
	var document struct {
		Keys    json.RawMessage
		Vectors []map[string]json.RawMessage
	}
	if err := json.Unmarshal(written, &document); err != nil {
		t.Fatal(err)
	}
	// Sorted members put records after receipts.
	sorted, _ := json.Marshal(document.Vectors)
	for _, input := range [][]byte{written, fmt.Appendf(nil, `{"vectors":%s,"keys":%s}`, sorted, document.Keys)} {
		var got []oertest.Verdict
		for _, v := range verify(t, input, check.Options{}).Vectors {
			got = append(got, oertest.Verdict{Name: v.Name, Reasons: v.Reasons, Unmetered: v.Unmetered})
		}
		oertest.Conform(t, got)
	}
}

func TestACutShows(t *testing.T) {
	signer := oertest.Signer(t, "lab")
	chain := oertest.Chain(t, signer, oertest.Tasks(70)...)
	rapid.Check(t, func(rt *rapid.T) {
		start := rapid.IntRange(0, len(chain)-1).Draw(rt, "start")
		end := rapid.IntRange(start+1, len(chain)).Draw(rt, "end")
		head := rapid.IntRange(start, len(chain)-1).Draw(rt, "head")
		options := check.Options{Trust: oertest.Keys(signer), Heads: []check.Head{{Chain: "lab", Hash: chain[head].Hash}}}
		report := verify(t, oertest.Lines(chain[start:end]), options)
		first := ""
		if start > 0 {
			first = chain[start-1].Hash
		}
		if v := report.Vectors[0]; report.OK != (head < end) || v.OK != report.OK || v.FirstPrevHash != first ||
			report.OK && report.Heads[0].Later != uint64(end-head-1) {
			rt.Fatalf("%+v", report)
		}
		if end-start >= 3 {
			gap := rapid.IntRange(start+1, end-2).Draw(rt, "gap")
			v := verify(t, oertest.Lines(slices.Concat(chain[start:gap], chain[gap+1:end])), options).Vectors[0]
			if !slices.Equal(v.Reasons, []oer.Reason{oer.ChainBreak}) || v.Failures[0].Index != uint64(gap-start) {
				rt.Fatalf("%+v", v)
			}
		}
	})
}

func TestClosedPeriods(t *testing.T) {
	const name = "lab@0123456789ab"
	signer := oertest.Signer(t, "lab")
	chain := oertest.Chain(t, signer, oertest.Tasks(6)...)
	var vectors []string
	period := ledger.Period{Chain: name}
	for pair := range slices.Chunk(chain, 2) {
		period.PrevHash, period.Head, period.Tally = period.Head, pair[1].Hash, &oer.Tally{}
		for _, sealed := range pair {
			r, _ := oer.Parse(sealed.JSON)
			period.Tally.Add(r)
		}
		statement, _ := ledger.NewStatement(period, oer.Ledger{Meter: "3"}, time.Unix(0, 0))
		closed, _ := statement.Sign(signer)
		data, _ := closed.JSON()
		period.Previous = &closed
		vectors = append(vectors, fmt.Sprintf(`{"name":"p","chain":%q,"ledger":{"meter_joules":3},"close":%s,"receipts":[%s,%s]}`, name, data, pair[0].JSON, pair[1].JSON))
	}
	a, b, c := vectors[0], vectors[1], vectors[2]
	head := func(chain, hash string) check.Options {
		return check.Options{Heads: []check.Head{{Chain: chain, Hash: hash}}}
	}
	for label, test := range map[string]struct {
		vectors []string
		options check.Options
		want    string
	}{
		"whole":          {vectors, head("lab", chain[1].Hash), ""},
		"late start":     {[]string{b, c}, head(name, chain[5].Hash), ""},
		"cut tail":       {[]string{a, b}, head("lab", chain[5].Hash), "head_missing"},
		"another chain":  {vectors, head("la", chain[5].Hash), ""},
		"lost period":    {[]string{a, c}, check.Options{}, "chain_break close_invalid"},
		"lost close":     {[]string{strings.Replace(a, `"close"`, `"x"`, 1), b}, check.Options{}, "close_invalid"},
		"other figures":  {[]string{strings.Replace(a, `:3}`, `:4,"unallocated_joules":1}`, 1)}, check.Options{}, "close_invalid"},
		"renamed":        {[]string{strings.Replace(a, name, "other", 1)}, check.Options{}, "close_invalid"},
		"unnamed":        {[]string{strings.Replace(a, `"chain"`, `"x"`, 1)}, check.Options{}, "close_invalid"},
		"not our close":  {[]string{`{"name":"v","close":true,"receipts":[]}`}, check.Options{}, ""},
		"another's keys": {[]string{a}, check.Options{Trust: oer.Keys{"lab": oertest.Signer(t, "other").PublicKey()}}, "signature_invalid close_invalid"},
		"nobody trusted": {[]string{a}, check.Options{Trust: oer.Keys{}}, "signer_unknown close_invalid"},
	} {
		report := verify(t, fmt.Appendf(nil, `{"keys":{"lab":"%v"},"vectors":[%s]}`, signer.PublicKey(), strings.Join(test.vectors, ",")), test.options)
		var got []string
		for _, v := range report.Vectors {
			for _, reason := range v.Reasons {
				got = append(got, string(reason))
			}
			for _, problem := range v.Problems {
				got = append(got, string(problem.Code))
			}
		}
		if strings.Join(got, " ") != test.want || report.OK != (test.want == "" && label != "another chain") {
			t.Errorf("%s: got %v, want %q: %+v", label, got, test.want, report)
		}
	}
}

func TestListsAreBoundedAndCountsAreNot(t *testing.T) {
	const n = 3 * check.MaxListed
	v := verify(t, bytes.Repeat([]byte(`{"oer":"2.1","energy":{"joules_total":null}}`), n), check.Options{}).Vectors[0]
	if v.Failed != n || v.UnmeteredCount != n || len(v.Failures) != check.MaxListed || len(v.Unmetered) != check.MaxListed || v.Joules != "" {
		t.Errorf("%+v", v.Summary)
	}
}

func TestNoVerdictOnALateError(t *testing.T) {
	many := strings.Repeat(`{"oer":"2.0"}`+"\n", 5000)
	if _, err := check.Document(t.Context(), strings.NewReader(many+"[1e999]\n"+many+"}"), check.Options{}); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "line 5001") {
		t.Error(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := check.Document(ctx, strings.NewReader(many), check.Options{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func BenchmarkDocument(b *testing.B) {
	signer := oertest.Signer(b, "lab")
	lines := oertest.Lines(oertest.Chain(b, signer, oertest.Tasks(20000)...))
	for b.Loop() {
		if !verify(b, lines, check.Options{Trust: oertest.Keys(signer)}).OK {
			b.Fatal("the chain failed")
		}
	}
}
