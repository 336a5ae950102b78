package graph_test

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
)

func excusing(t *testing.T, rules string) (options graph.VerifyOptions) {
	t.Helper()
	for text := range strings.FieldsSeq(rules) {
		rule, err := graph.ParseNotLink(text)
		if err != nil {
			t.Fatal(err)
		}
		options.NotLinks = append(options.NotLinks, rule)
	}
	return options
}

func TestNotLinksMustCoverEveryField(t *testing.T) {
	b := &builder{t: t}
	digest := absentID(0).String()
	for _, padding := range []int{0, 100_000} {
		root := b.foreign("urn:t", fields{"sum": digest, "meta": fields{"files": []fields{{"dc:hash": digest}}}, "pad": make([]byte, padding)})
		for rules, want := range map[string]int{
			"":                                   1,
			"urn:t:sum":                          1,
			"urn:t:meta":                         1,
			"urn:t:sum urn:t:meta":               0,
			"urn:t:sum urn:t:meta.files":         0,
			"urn:t:sum urn:t:meta.files.dc:hash": 0,
			"urn:t:sum urn:t:met":                1,
			"urn:t:sum urn:t:files":              1,
			"urn:t:sum other:meta":               1,
		} {
			if got := b.verify(excusing(t, rules), root).Findings; len(got) != want {
				t.Errorf("with %q got %v, want %d findings", rules, got, want)
			}
		}
	}
}

func TestNotLinkExcusesOnlyAbsence(t *testing.T) {
	b := &builder{t: t}
	flipped, digest := b.file("flipped"), absentID(0)
	b.Set(flipped, []byte("other bytes"))
	excused := b.foreign("a", fields{"sums": []string{flipped.String(), digest.String()}})
	other := b.foreign("b", fields{"sums": digest.String()})
	wantFindings(t, b.verify(excusing(t, "a:sums"), excused, other), at(graph.Corrupt, excused, flipped), at(graph.Unresolved, other, digest))
}

func TestExcusedDigestIsNoEdge(t *testing.T) {
	b := &builder{t: t}
	root := b.foreign("a", fields{"next": b.foreign("a", fields{"sum": absentID(0).String()}).String()})
	options := excusing(t, "a:sum")
	options.MaxPath = 1
	wantFindings(t, b.verify(options, root))
}

func TestParseNotLinkRefusals(t *testing.T) {
	for _, text := range []string{"", "type", "type:", ":field", "cairn.state:entries"} {
		_, err := graph.ParseNotLink(text)
		wantError(t, err, fault.Invalid, text)
	}
}
