package report_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/repo/report"
)

func expectText(t *testing.T, r *verdict.Report, wanted ...string) string {
	t.Helper()
	page := string(render(t, r))
	for _, want := range wanted {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	for _, broken := range []string{"ZgotmplZ", "NaN", "Inf%", "%!"} {
		if strings.Contains(page, broken) {
			t.Errorf("the page has %q", broken)
		}
	}
	return page
}

func TestOnlyAPassLooksLikeOne(t *testing.T) {
	for v, hue := range map[verdict.Verdict]string{
		verdict.Passed: "good", verdict.Incomplete: "warn", verdict.Unanchored: "bad", verdict.Empty: "bad", verdict.Failed: "bad",
	} {
		expectText(t, &verdict.Report{Verdict: v}, `<header class="`+hue+`">`, "<h1>"+string(v)+"</h1>", v.Meaning())
	}
}

func TestAnArchivesOwnKeysProveNothing(t *testing.T) {
	r := sample("a")
	expectText(t, r, "Runs proved", ">proved<", "Cost of the proved runs")
	r.Anchor = verdict.Embedded
	if page := expectText(t, r, "Runs consistent", "Cost of the consistent runs"); strings.Contains(page, ">proved<") {
		t.Error("a run is called proved")
	}
}

func TestFiguresAreExact(t *testing.T) {
	expectText(t, sample("a"), "9,007,199,254,740,993.000000001", "18,446,744,073,709,551,617", "-123,456.7891", "3,720.85 J")
}

func TestHiddenCharactersAreSpelledOut(t *testing.T) {
	page := expectText(t, sample("a\u202eb\x1b\x00"), `a\u202eb\x1b\x00`)
	if strings.ContainsAny(page, "\u202e\x1b\x00") {
		t.Error("the page has a hidden character")
	}
}

func TestRunsWithoutTimesOrEnergyAreDrawn(t *testing.T) {
	r := &verdict.Report{Joules: []verdict.Energy{{Joules: "0"}, {Joules: "1e999"}}}
	r.Detail = &verdict.Detail{Runs: make([]verdict.Run, 1), Timeline: make([]verdict.Bucket, 1)}
	expectText(t, r, `id="run-1"`)
}

func TestThePageStaysSmall(t *testing.T) {
	page := expectText(t, crowded(), "All 100,000 runs were checked. 200 are listed", "The first 1000 of 100,000", "Of 5000 chains, 100 are listed", "chain-4000")
	if len(page) > 3<<20 {
		t.Errorf("a page with every list full has %d bytes", len(page))
	}
	if page := render(t, sample(strings.Repeat("1", 1<<20))); len(page) > 1<<20 {
		t.Errorf("a page of long names has %d bytes", len(page))
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	reader, writer := io.Pipe()
	if err := reader.Close(); err != nil {
		t.Fatal(err)
	}
	if err := report.Write(writer, sample("a")); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
