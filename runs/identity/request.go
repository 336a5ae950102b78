package identity

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/codec/fault"
)

const (
	schemaVersion = "1.0"
	maxTimeoutMS  = 86_400_000
	maxKeyLength  = 128
	keyRule       = "a key: 1 to 128 ASCII letters, digits and . _ -, of which the first is a letter or digit"
)

// request is what is hashed of a request, with its numbers in plain decimal.
type request struct {
	runKey, timeoutMS, evalSource           string
	shard, task, taskSource, trial, attempt string
}

func readRequest(text []byte) (r request, err error) {
	if len(text) > MaxSize {
		return r, fault.Errorf(fault.ErrTooLarge, "the request is over the limit of %d bytes", MaxSize)
	}
	top := object{err: &err}
	if bad := json.Unmarshal(text, &top.members); bad != nil {
		if jsontext.Value(text).IsValid() {
			return r, fault.Errorf(fault.Invalid, "the request must be a JSON object")
		}
		return r, fault.Errorf(fault.Invalid, "the request is not one valid JSON object: %.300s", strings.TrimPrefix(bad.Error(), "jsontext: "))
	}
	top.text("schema_version", `"1.0"`, func(s string) bool { return s == schemaVersion })
	r.runKey = top.text("run_key", keyRule, isKey)
	r.timeoutMS = top.wholeNumber("timeout_ms", maxTimeoutMS)
	top.set("versions", `one or more different versions, such as ["1.0"]`, 1, isVersion)
	top.set("required_capabilities", "a list of different items, each "+keyRule, 0, isKey)
	top.set("optional_capabilities", "a list of different items, each "+keyRule, 0, isKey)
	take[bool](top, "allow_paid_execution", "true or false")
	if _, given := top.members["budgets"]; given {
		top.object("budgets")
	}

	input := top.object("input")
	r.shard = input.text("shard", keyRule, isKey)
	r.evalSource = take[string](input, "eval", "YAML text")
	r.taskSource = take[string](input, "task", "YAML text")

	selection := top.object("selection")
	selection.text("shard", "the same as input.shard", func(s string) bool { return s == r.shard })
	r.task = selection.text("task", keyRule, isKey)
	r.trial = selection.wholeNumber("trial", math.MaxInt32)
	r.attempt = selection.wholeNumber("attempt", math.MaxInt32)

	for _, o := range []object{top, input, selection} {
		o.refuseTheRest()
	}
	return r, err
}

// object holds the members of a JSON object that have not been taken yet.
type object struct {
	path    string
	members map[string]jsontext.Value
	err     *error // the first in the whole request
}

func (o object) require(holds bool, name, rule string) {
	if !holds && *o.err == nil {
		*o.err = fault.Errorf(fault.Invalid, "%s%s: must be %s", o.path, name, rule)
	}
}

// take reads a member that is required, and is not null.
func take[T any](o object, name, rule string) (value T) {
	raw, given := o.members[name]
	delete(o.members, name)
	o.require(given, name, "given, as "+rule)
	o.require(raw.Kind() != 'n' && json.Unmarshal(raw, &value) == nil, name, rule)
	return value
}

func (o object) object(name string) object {
	return object{o.path + name + ".", take[map[string]jsontext.Value](o, name, "an object"), o.err}
}

func (o object) text(name, rule string, allowed func(string) bool) string {
	text := take[string](o, name, rule)
	o.require(allowed(text), name, rule)
	return text
}

func (o object) set(name, rule string, least int, allowed func(string) bool) {
	items := take[[]string](o, name, rule)
	o.require(len(items) >= least, name, rule)
	slices.Sort(items)
	for i, item := range items {
		o.require(allowed(item) && (i == 0 || item != items[i-1]), name, rule)
	}
}

// wholeNumber takes any exact spelling of a number from 1 to most, such as 6e4.
func (o object) wholeNumber(name string, most int64) string {
	rule := "a whole number from 1 to " + strconv.FormatInt(most, 10)
	coefficient, exponent, isNumber := exactDecimal(string(take[jsontext.Value](o, name, rule)))
	var n int64
	// No limit has ten zeros, so an exponent of more than one digit is out of range.
	if isNumber && len(exponent) == 1 {
		// An overflow gives the nearest int64, which is out of range as well.
		n, _ = strconv.ParseInt(coefficient+strings.Repeat("0", int(exponent[0]-'0')), 10, 64)
	}
	o.require(1 <= n && n <= most, name, rule)
	return strconv.FormatInt(n, 10)
}

func (o object) refuseTheRest() {
	if len(o.members) > 0 && *o.err == nil {
		*o.err = fault.Errorf(fault.Invalid, "%.100q is an unknown member", o.path+slices.Min(slices.Collect(maps.Keys(o.members))))
	}
}

func isKey(text string) bool {
	const marks = "._-"
	const allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789" + marks
	return text != "" && len(text) <= maxKeyLength && strings.Trim(text, allowed) == "" && !strings.ContainsAny(text[:1], marks)
}

func isVersion(text string) bool {
	major, minor, _ := strings.Cut(text, ".")
	return isDigits(major) && isDigits(minor)
}
