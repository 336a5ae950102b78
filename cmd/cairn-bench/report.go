package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
)

type report struct {
	Machine  string        `json:"machine"`
	Rounds   int           `json:"rounds"`
	Scale    float64       `json:"scale"`
	Versions []toolVersion `json:"versions"`
	Rows     []rowResult   `json:"rows"`
}

type toolVersion struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

type rowResult struct {
	Name  string       `json:"name"`
	Work  string       `json:"work"`
	Unit  unit         `json:"unit"`
	Sides []sideResult `json:"sides"` // Cairn first
}

type sideResult struct {
	Name    string    `json:"name"`
	Figure  float64   `json:"figure,omitempty"`
	Samples []float64 `json:"samples,omitempty"`
	Ratio   float64   `json:"ratio,omitempty"` // above 1, Cairn is the better
	Target  string    `json:"target,omitempty"`
	Verdict verdict   `json:"verdict,omitempty"`
}

type verdict string

const (
	met          verdict = "met"
	missed       verdict = "missed"
	notInstalled verdict = "not installed"
)

func newReport(s *scope, selected []row) *report {
	r := &report{
		Machine: fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU()),
		Rounds:  s.rounds,
		Scale:   s.scale,
	}
	tools := []*tool{{"Cairn", func() string { return s.cairn }, []string{"version"}}}
	for _, row := range selected {
		for _, side := range row.sides {
			if side.needs != nil && !slices.Contains(tools, side.needs) {
				tools = append(tools, side.needs)
			}
		}
	}
	for _, t := range tools {
		r.Versions = append(r.Versions, toolVersion{t.name, t.version(s)})
	}
	return r
}

func (r *report) writeJSON(w io.Writer) error { return json.NewEncoder(w).Encode(r) }

func (r *report) writeTable(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "\n%s. Median of %d; memory and disk are peaks. A ratio above 1 is in Cairn's favour.\n", r.Machine, r.Rounds)
	if r.Scale != 1 {
		fmt.Fprintf(&text, "The work is scaled by %g, and the targets are set for 1.\n", r.Scale)
	}
	text.WriteString("\n")
	for _, t := range r.Versions {
		fmt.Fprintf(&text, "- %s: %s\n", t.Name, t.Version)
	}
	lines := [][]string{{"Work", "Cairn", "Peer", "Peer's figure", "Ratio", "Target", "Result"}}
	for _, row := range r.Rows {
		lines = append(lines, row.lines()...)
	}
	_, err := fmt.Fprintf(w, "%s\n%s", &text, markdownTable(lines))
	return err
}

// lines gives a line to each peer, and one to Cairn if it has no peer or has a
// target of its own.
func (r rowResult) lines() [][]string {
	var lines [][]string
	cairn, peers := r.Sides[0], r.Sides[1:]
	if len(peers) == 0 || cairn.Target != "" {
		lines = append(lines, []string{"", "", "", "", "", cairn.Target, string(cairn.Verdict)})
	}
	for _, peer := range peers {
		var figure, ratio string
		if peer.Verdict != notInstalled {
			figure, ratio = r.Unit.format(peer.Figure), fmt.Sprintf("%.2fx", peer.Ratio)
		}
		lines = append(lines, []string{"", "", peer.Name, figure, ratio, peer.Target, string(peer.Verdict)})
	}
	lines[0][0], lines[0][1] = r.Work, r.Unit.format(cairn.Figure)
	return lines
}

// markdownTable pads the cells, so that the table reads well on a terminal too.
func markdownTable(lines [][]string) string {
	rule := make([]string, len(lines[0]))
	for column := range rule {
		widest := slices.MaxFunc(lines, func(a, b []string) int { return cmp.Compare(len(a[column]), len(b[column])) })
		rule[column] = strings.Repeat("-", len(widest[column]))
	}
	var table strings.Builder
	for _, line := range slices.Insert(lines, 1, rule) {
		for column, cell := range line {
			fmt.Fprintf(&table, "| %-*s ", len(rule[column]), cell)
		}
		table.WriteString("|\n")
	}
	return table.String()
}
