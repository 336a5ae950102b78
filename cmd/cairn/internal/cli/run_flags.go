package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/cairn/cairn/runs/run"
)

// edits is what the flags that were given do to a request, in their order. The
// request may come from a file or from the store, and keeps all else.
type edits[T any] []func(*T)

func (e edits[T]) apply(request *T) {
	for _, edit := range e {
		edit(request)
	}
}

// addEdit adds a flag whose value is parsed at once, and set when edits are applied.
func addEdit[T, V any](flags *pflag.FlagSet, e *edits[T], name, usage string, parse func(string) (V, error), set func(*T, V)) {
	flags.Var(&parsedFlag{set: func(text string) error {
		value, err := parse(text)
		*e = append(*e, func(request *T) { set(request, value) })
		return err
	}}, name, usage)
}

type parsedFlag struct {
	text string
	set  func(string) error
}

func (f *parsedFlag) String() string { return f.text }
func (f *parsedFlag) Type() string   { return "string" }

func (f *parsedFlag) Set(text string) error {
	if f.text = text; text == "" {
		return errors.New("it is empty")
	}
	return f.set(text)
}

func anyText(text string) (string, error) { return text, nil }

func wholeNumber(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, errors.New("want a whole number")
	}
	return n, nil
}

// wordOf returns a parser of one of the API's words, in either case.
func wordOf[T ~string](words []T) func(string) (T, error) {
	return func(text string) (T, error) {
		word := T(strings.ToUpper(text))
		if !slices.Contains(words, word) {
			return "", fmt.Errorf("want one of %s", strings.Trim(fmt.Sprint(words), "[]"))
		}
		return word, nil
	}
}

// pairOf returns a parser of two texts, which splits at the last @.
func pairOf(form string) func(string) ([2]string, error) {
	return func(text string) ([2]string, error) {
		at := strings.LastIndex(text, "@")
		if at < 0 {
			return [2]string{}, errors.New("want " + form)
		}
		return [2]string{text[:at], text[at+1:]}, nil
	}
}

// countMember is one of a run's counts.
type countMember struct {
	name string
	in   func(*run.Counts) *int64
}

var countMembers = []countMember{
	{"sources_read", func(c *run.Counts) *int64 { return &c.SourcesRead }},
	{"chunks_processed", func(c *run.Counts) *int64 { return &c.ChunksProcessed }},
	{"propositions_extracted", func(c *run.Counts) *int64 { return &c.PropositionsExtracted }},
	{"propositions_persisted", func(c *run.Counts) *int64 { return &c.PropositionsPersisted }},
	{"propositions_rejected", func(c *run.Counts) *int64 { return &c.PropositionsRejected }},
	{"entities_resolved", func(c *run.Counts) *int64 { return &c.EntitiesResolved }},
}

// parseCount reads NAME=N as the change that it makes.
func parseCount(text string) (func(*run.Counts), error) {
	name, number, _ := strings.Cut(text, "=")
	var names []string
	for _, member := range countMembers {
		if member.name == name {
			n, err := wholeNumber(number)
			return func(counts *run.Counts) { *member.in(counts) = n }, err
		}
		names = append(names, member.name)
	}
	return nil, fmt.Errorf("want NAME=N, where NAME is one of %s", strings.Join(names, " "))
}

// parseFailure reads CODE[:STAGE][@TIME] as the change that it makes. So that a
// command can be repeated, it adds no failure that the run already has.
func parseFailure(text string) (func([]run.Failure) []run.Failure, error) {
	text, at, timed := strings.Cut(text, "@")
	code, stage, staged := strings.Cut(text, ":")
	failure := run.Failure{At: run.At(time.Now())}
	var err error
	if failure.Code, err = wordOf(run.FailureCodes)(code); err == nil && staged {
		failure.Stage, err = wordOf(run.Stages)(stage)
	}
	if err == nil && timed {
		failure.At, err = run.ParseTime(at)
	}
	same := func(f run.Failure) bool {
		return f.Code == failure.Code && f.Stage == failure.Stage && (!timed || f.At == failure.At)
	}
	return func(failures []run.Failure) []run.Failure {
		if slices.ContainsFunc(failures, same) {
			return failures
		}
		return append(failures, failure)
	}, err
}

const (
	countUsage   = "set one count, as `NAME=N`, such as sources_read=3; may be repeated"
	failureUsage = "add a failure, as `CODE[:STAGE][@TIME]`, unless the run has it; may be repeated"
)
