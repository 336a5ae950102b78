package run

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/codec/fault"
)

// Decode reads a caller's JSON into a Header, an Invocation, a Terminal, or a
// struct that embeds one. It refuses what the Go value could not show: unknown
// and repeated members, "" for absent, and null for anything but an optional
// member. What Cairn itself wrote needs only json.Unmarshal.
func Decode[T any](body []byte) (T, error) {
	var value T
	if len(body) > smallBody || bytes.Contains(body, []byte("null")) || bytes.Contains(body, []byte(`""`)) {
		_, isHeader := any(&value).(*Header)
		if err := checkTokens(body, isHeader); err != nil {
			return value, err
		}
	}
	if err := json.Unmarshal(body, &value, json.RejectUnknownMembers(true)); err != nil {
		return value, fault.Errorf(fault.Invalid, "%.400s", describe(err))
	}
	return value, nil
}

// A body is bounded before it is decoded, since a three-byte item of a list can
// take sixty times as much memory. A small one cannot hold a list that matters.
const (
	smallBody    = 2 * MaxCommandWords
	maxBodyDepth = 16
)

// The members that always have a value, given or by default, so that null
// cannot stand for them. So has every item of a list, and every count.
var (
	neverNull = []string{
		"at", "attempt", "id", "invocation_index", "outcome", "pass_index", "replay_fidelity", "root", "status", "value", "version",
	}
	neverNullInHeader = []string{"counts", "failures", "fingerprints", "inputs", "lineage", "refs", "runtime", "source_revisions"}
)

// checkTokens leaves bad syntax for the decoding to report.
func checkTokens(body []byte, isHeader bool) error {
	var c checker
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body))
	for c.problem == "" {
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		within, items := decoder.StackIndex(decoder.StackDepth())
		switch kind := token.Kind(); {
		case decoder.StackDepth() > maxBodyDepth:
			c.fail(memberName(decoder.StackPointer()), "is nested deeper than any member of a run")
		case within == '[' && items > MaxCommandWords:
			c.fail(memberName(decoder.StackPointer().Parent()), "has over %d items, more than any list of a run may have", MaxCommandWords)
		case kind == 'n':
			at := decoder.StackPointer()
			name := at.LastToken()
			if within != '{' || at.Parent() == "/counts" || slices.Contains(neverNull, name) ||
				isHeader && at.Parent() == "" && slices.Contains(neverNullInHeader, name) {
				c.fail(memberName(at), "cannot be null")
			}
		case kind == '"' && token.String() == "":
			if at := decoder.StackPointer(); at.Parent() != "/command/argv" {
				c.fail(memberName(at), "cannot be blank")
			}
		}
	}
	return c.err()
}

// describe speaks of the JSON, and not of Go's types.
func describe(err error) string {
	misfit, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return "bad JSON: " + strings.TrimPrefix(err.Error(), "jsontext: ")
	}
	rule := "has the wrong type"
	switch {
	case errors.Is(err, json.ErrUnknownName):
		rule = "is an unknown member"
	case misfit.GoType == reflect.TypeFor[int64]():
		rule = "must be a whole number in range, with no point or exponent"
	case misfit.Err != nil:
		rule = misfit.Err.Error()
	}
	return memberName(misfit.JSONPointer) + ": " + rule
}

// memberName spells /failures/0/code as failures[0].code.
func memberName(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "the body"
	}
	name := regexp.MustCompile(`/(\d+)\b`).ReplaceAllString(fmt.Sprintf("%.100q", pointer), "[$1]")
	return strings.TrimPrefix(strings.ReplaceAll(name[1:len(name)-1], "/", "."), ".")
}

// unread marks a required number before decoding. No member allows it.
const unread = math.MinInt64

func requireRead(err error, member string, n int64) error {
	if err == nil && n == unread {
		return fmt.Errorf("%s is required", member)
	}
	return err
}
