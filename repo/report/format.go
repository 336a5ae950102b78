package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/runs/run"
)

const (
	maxText  = 1000 // characters of any one stored text
	shortID  = 12
	pathEnds = 6 // the objects shown at each end of a path
)

// text makes stored text fit to read. Characters that would hide or reorder
// others are spelled out; the template escapes the markup.
func text(stored string) string { return clip(stored, maxText) }

func clip(stored string, limit int) string {
	var shown strings.Builder
	for _, r := range stored {
		if limit--; limit < 0 {
			return shown.String() + "…"
		}
		if strconv.IsPrint(r) {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return shown.String()
}

func name(key run.Key) string { return text(key.Context) + " / " + text(key.Run) }

func short(id codec.ID) string { return id.String()[:shortID] }

// path leaves out the middle of a long one.
func path(ids []codec.ID) string {
	var steps []string
	for i, id := range ids {
		if i < pathEnds || i >= len(ids)-pathEnds {
			steps = append(steps, short(id))
		} else if i == pathEnds {
			steps = append(steps, fmt.Sprintf("(%d more)", len(ids)-2*pathEnds))
		}
	}
	return strings.Join(steps, " → ")
}

func plural(n int, noun string) string { return english.Plural(n, noun, "") }

func status(s run.Status) string { return text(strings.ToLower(string(s))) }

func count(n int64) string { return humanize.Comma(n) }

// exact groups the thousands of a decimal, and loses no digit.
func exact(decimal string) string {
	unsigned := strings.TrimPrefix(decimal, "-")
	sign := len(decimal) - len(unsigned)
	digits := len(unsigned) - len(strings.TrimLeft(unsigned, "0123456789"))
	if len(decimal) > maxText {
		return text(decimal)
	}
	for at := digits - 3; at > 0; at -= 3 {
		decimal = decimal[:sign+at] + "," + decimal[sign+at:]
	}
	return text(decimal)
}

func when(t run.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04:05 UTC")
}

// closedAt shows an unsound close's time as it is, if it is no time.
func closedAt(stored string) string {
	t, err := run.ParseTime(stored)
	if err != nil {
		return text(stored)
	}
	return when(t)
}

// detail shortens the ID of the finding's object, which follows it in full.
func detail(f verdict.Finding) string {
	if f.Object == nil {
		return text(f.Detail)
	}
	return text(strings.ReplaceAll(f.Detail, f.Object.String(), short(*f.Object)))
}

// A hue is a class in page.css. It never says what the words do not.
type hue string

const (
	good  hue = "good"
	warn  hue = "warn"
	bad   hue = "bad"
	info  hue = "info"
	plain hue = "plain"
)

// A tag is a word in a hue.
type tag struct {
	Word string
	Hue  hue
}

// standingTag never says "proved" on the strength of an archive's own keys.
func standingTag(s verdict.Standing, anchor verdict.Anchor) tag {
	if s == verdict.Proved && anchor == verdict.Embedded {
		return tag{"consistent", plain}
	}
	return tag{string(s), map[verdict.Standing]hue{verdict.Proved: good, verdict.Unsigned: warn, verdict.Running: plain, verdict.Faulty: bad}[s]}
}

func verdictHue(v verdict.Verdict) hue {
	switch {
	case v == verdict.Passed:
		return good
	case v.OK():
		return warn
	}
	return bad
}

func statusHue(s run.Status) hue {
	return map[run.Status]hue{run.Completed: info, run.Failed: warn, run.Cancelled: warn, run.Running: plain}[s]
}

// percent is a length in a picture that stretches with the page.
type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }
