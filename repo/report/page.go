package report

import (
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/runs/run"
)

// A report may have any number of chains, so the page sets bounds of its own.
const (
	maxChains  = 100
	maxLedgers = 1000 // shared among the chains
)

// page is a report, arranged for the templates.
type page struct {
	*verdict.Report
	Hue       hue
	Keys      string // where they came from
	Size      string
	Proved    string // the word for a run that checks
	Unproved  []unproved
	Histogram *histogram
	Runs      []listedRun
	Costs     []cost
	Listed    []verdict.Chain
	anchors   map[run.Key]string
}

type unproved struct {
	Count int64
	What  string
}

type listedRun struct {
	verdict.Run
	Anchor  string
	Tag     tag
	Span    bar
	Family  *diagram
	Objects *diagram
}

type cost struct {
	verdict.Energy
	Share percent // of the largest grade
}

var keySources = map[verdict.Anchor]string{
	verdict.Given:      "Checked against keys that the auditor gave.",
	verdict.Repository: "Checked against the repository's trusted keys.",
	verdict.Accepted:   "Checked against the archive's own keys, which the auditor chose to accept.",
	verdict.Embedded:   "Checked against the archive's own keys. Get the signer's key another way, and give it with --trust.",
}

func newPage(r *verdict.Report) *page {
	p := &page{
		Report: r, Hue: verdictHue(r.Verdict), Keys: keySources[r.Anchor], Size: humanize.IBytes(uint64(r.Checked.Bytes)),
		Unproved: listUnproved(r.NotProved), Costs: listCosts(r.Joules), Listed: listChains(r.Chains),
		Proved: standingTag(verdict.Proved, r.Anchor).Word,
	}
	if r.Detail != nil {
		p.Histogram = newHistogram(r.Detail.Timeline)
		p.listRuns(r.Detail.Runs)
	}
	return p
}

// AnchorOf returns the ID of a run's entry, or "" if it is not listed.
func (p *page) AnchorOf(key run.Key) string { return p.anchors[key] }

func (p *page) listRuns(runs []verdict.Run) {
	p.anchors = make(map[run.Key]string, len(runs))
	for i, r := range runs {
		p.Runs = append(p.Runs, listedRun{Run: r, Anchor: "run-" + strconv.Itoa(i+1), Tag: standingTag(r.Standing, p.Anchor)})
		p.anchors[r.Key] = p.Runs[i].Anchor
	}
	for i, span := range spans(runs) {
		p.Runs[i].Span, p.Runs[i].Family, p.Runs[i].Objects = span, p.family(runs[i]), objects(runs[i].Graph)
	}
}

func listUnproved(n verdict.NotProved) (list []unproved) {
	add := func(count int64, noun, what string) {
		if count > 0 {
			list = append(list, unproved{count, english.PluralWord(int(count), noun, "") + " " + what})
		}
	}
	add(n.Unsigned, "run", "with no signature")
	add(n.Running, "run", "still running")
	add(n.Withheld, "signed run", "withheld from the selection")
	add(n.Unmetered, "receipt", "with no energy figure")
	add(n.Schemaless, "object", "with no known schema")
	add(n.Earlier, "chain", "without the first receipts")
	add(n.Unpinned, "chain", "with no expected head, so a cut tail would not show")
	return list
}

// listCosts rounds only to size the bars; the figures stay exact.
func listCosts(energies []verdict.Energy) []cost {
	costs, largest := make([]cost, len(energies)), 0.0
	for i, e := range energies {
		// A figure too large for a float gets no bar.
		if joules, err := strconv.ParseFloat(e.Joules, 64); err == nil {
			costs[i].Share, largest = percent(joules), max(largest, joules)
		}
		costs[i].Energy = e
	}
	for i := range costs {
		if largest > 0 {
			costs[i].Share = costs[i].Share / percent(largest) * 100
		}
	}
	return costs
}

// listChains puts broken chains first, and keeps the latest closes of each.
func listChains(all []verdict.Chain) []verdict.Chain {
	var listed []verdict.Chain
	for _, ok := range []bool{false, true} {
		for _, chain := range all {
			if chain.OK == ok && len(listed) < maxChains {
				listed = append(listed, chain)
			}
		}
	}
	for i, chain := range listed {
		listed[i].Ledgers = slices.Clone(chain.Ledgers[max(0, len(chain.Ledgers)-maxLedgers/len(listed)):])
		slices.Reverse(listed[i].Ledgers)
	}
	return listed
}
