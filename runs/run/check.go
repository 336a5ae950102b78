package run

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cairn/cairn/codec/fault"
)

// The limits of a run. A value at a limit passes; one past it is refused, never
// cut. Text is measured in UTF-16 units, where an emoji counts twice.
const (
	MaxContext         = 256 // characters
	MaxText            = 256 // a run's name, and all text with no limit of its own
	MaxProfileVersion  = 64
	MaxSourceKey       = 2048
	MaxSourceRevision  = 1024
	MaxSourceRevisions = 256
	MaxInvocations     = 1024
	MaxFailures        = 64
	MaxLinks           = 16384     // inputs, and outputs
	MaxCommandWords    = 65536     // a command's arguments, and its output paths
	MaxCommandSize     = 1 << 20   // bytes in each of those two lists
	MaxTokens          = 1<<53 - 1 // the sum over a run's invocations fits an int64
)

// Check refuses a key that no run can have.
func (k Key) Check() error {
	if err := CheckContext(k.Context); err != nil {
		return err
	}
	var c checker
	c.text("run", k.Run, MaxText)
	return c.err()
}

// CheckContext refuses a name that no context can have.
func CheckContext(name string) error {
	var c checker
	if length := utf8.RuneCountInString(name); length > MaxContext {
		c.fail("context", "may have at most %d characters, not %d", MaxContext, length)
	}
	c.text("context", name, math.MaxInt)
	return c.err()
}

// checker keeps the first broken rule, and the member that broke it.
type checker struct{ problem string }

func (c *checker) err() error {
	if c.problem == "" {
		return nil
	}
	return fault.Errorf(fault.Invalid, "%s", c.problem)
}

func (c *checker) fail(member, format string, args ...any) {
	if c.problem == "" {
		c.problem = member + ": " + fmt.Sprintf(format, args...)
	}
}

func (c *checker) require(holds bool, member, rule string) {
	if !holds {
		c.fail(member, "%s", rule)
	}
}

// each checks the items of a list, whose members are named from the item down.
func each[T any](c *checker, list string, items []T, check func(T)) {
	for i := 0; i < len(items) && c.problem == ""; i++ {
		if check(items[i]); c.problem != "" {
			c.problem = fmt.Sprintf("%s[%d].%s", list, i, c.problem)
		}
	}
}

func oneOf[T ~string](c *checker, member string, word T, allowed []T) {
	switch {
	case word == "":
		c.fail(member, "is required, and must be one of %v", allowed)
	case !slices.Contains(allowed, word):
		c.fail(member, "must be one of %v, not %.80q", allowed, word)
	}
}

func (c *checker) atMost(member string, items, limit int) {
	if items > limit {
		c.fail(member, "may have at most %d items, not %d", limit, items)
	}
}

func (c *checker) text(member, text string, limit int) {
	c.require(utf8.ValidString(text), member, "must be UTF-8")
	c.require(strings.TrimSpace(text) != "", member, "cannot be blank")
	if len(text) <= limit {
		return
	}
	units := 0
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	if units > limit {
		c.fail(member, "may have at most %d characters (UTF-16 units), not %d", limit, units)
	}
}

func (c *checker) optionalText(member, text string) {
	if text != "" {
		c.text(member, text, MaxText)
	}
}

func (c *checker) integer(member string, n, least, most int64) {
	if n < least || n > most {
		c.fail(member, "must be from %d to %d, not %d", least, most, n)
	}
}

func (c *checker) optionalInteger(member string, n *int64, least, most int64) {
	if n != nil {
		c.integer(member, *n, least, most)
	}
}

func (c *checker) optionalFloat(member string, x *float64, least, most float64) {
	switch {
	case x == nil:
	case math.IsNaN(*x) || math.IsInf(*x, 0):
		c.fail(member, "must be a finite number, not %v", *x)
	case *x < least:
		c.fail(member, "must be at least %v, not %v", least, *x)
	case *x > most:
		c.fail(member, "must be at most %v, not %v", most, *x)
	}
}

func (c *checker) time(member string, t Time) {
	c.require(t.inRange(), member, "must lie in the years 1 to 9999 in UTC")
}

func (c *checker) notBefore(finishedAt, startedAt Time) {
	if finishedAt.Before(startedAt) {
		c.fail("finished_at", "%s is before started_at, %s", finishedAt, startedAt)
	}
}

func (c *checker) counts(n *Counts) {
	c.integer("counts.chunks_processed", n.ChunksProcessed, 0, math.MaxInt32)
	c.integer("counts.entities_resolved", n.EntitiesResolved, 0, math.MaxInt32)
	c.integer("counts.propositions_extracted", n.PropositionsExtracted, 0, math.MaxInt32)
	c.integer("counts.propositions_persisted", n.PropositionsPersisted, 0, math.MaxInt32)
	c.integer("counts.propositions_rejected", n.PropositionsRejected, 0, math.MaxInt32)
	c.integer("counts.sources_read", n.SourcesRead, 0, math.MaxInt32)
}
