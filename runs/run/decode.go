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
	if err := json.Unmarshal(body, &value, json.RejectUnknownMembers(true)); err != nil {
		return value, fault.Errorf(fault.Invalid, "%.400s", describe(err))
	}
	if !bytes.Contains(body, []byte("null")) && !bytes.Contains(body, []byte(`""`)) {
		return value, nil
	}
	_, isHeader := any(&value).(*Header)
	return value, checkAbsences(body, isHeader)
}

// The members that always have a value, given or by default, so that null
// cannot stand for them. So is every item of a list, and every count.
var (
	neverNull         = []string{"at", "attempt", "id", "invocation_index", "outcome", "pass_index", "replay_fidelity", "status", "value", "version"}
	neverNullInHeader = []string{"counts", "failures", "inputs", "lineage", "source_revisions"}
)

func checkAbsences(body []byte, isHeader bool) error {
	var c checker
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body))
	for c.problem == "" {
		token, err := decoder.ReadToken()
		if err != nil {
			break // the end, since the body has been read once already
		}
		isNull := token.Kind() == 'n'
		if !isNull && (token.Kind() != '"' || token.String() != "") {
			continue
		}
		at := decoder.StackPointer()
		within, _ := decoder.StackIndex(decoder.StackDepth())
		switch name := at.LastToken(); {
		case !isNull && at.Parent() != "/command/argv":
			c.fail(memberName(at), "cannot be blank")
		case isNull && (within != '{' || at.Parent() == "/counts" || slices.Contains(neverNull, name) ||
			isHeader && slices.Contains(neverNullInHeader, name)):
			c.fail(memberName(at), "cannot be null")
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
