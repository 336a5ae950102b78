package oer

import (
	"strconv"
	"unicode/utf8"
)

type valueKind uint8

const (
	absent valueKind = iota
	null
	boolean
	number
	text
	array
	object
)

// value is a JSON value that remembers how its numbers were written.
type value struct {
	kind  valueKind
	name  string  // within an object
	text  string  // a string unescaped, or another scalar as written
	items []value // members or elements, as written
}

var nothing = &value{}

// get returns a member, or an absent value if v has none or is no object.
func (v *value) get(name string) *value {
	if v.kind == object {
		for i := range v.items {
			if v.items[i].name == name {
				return &v.items[i]
			}
		}
	}
	return nothing
}

func (v *value) present() bool { return v.kind != absent }

func (v *value) is(s string) bool { return v.kind == text && v.text == s }

// asString returns "" for all but a string.
func (v *value) asString() string {
	if v.kind != text {
		return ""
	}
	return v.text
}

// empty reports whether v claims nothing, in the sense of §3.
func (v *value) empty() bool {
	switch v.kind {
	case boolean:
		return v.text == "false"
	case number:
		return v.text == "0"
	case text:
		return v.text == ""
	default:
		return len(v.items) == 0
	}
}

// integer reads a number that §4 allows in a body.
func (v *value) integer() (int64, bool) {
	if v.kind != number || v.text == "-0" {
		return 0, false
	}
	n, err := strconv.ParseInt(v.text, 10, 64)
	return n, err == nil && -maxInteger <= n && n <= maxInteger
}

const maxInteger = 1<<53 - 1

// quantity reads a decimal string or an integer.
func (v *value) quantity() (Decimal, bool) {
	if _, whole := v.integer(); whole || v.kind == text {
		return parseDecimal(v.text)
	}
	return Decimal{}, false
}

// String describes v in a message.
func (v *value) String() string {
	switch v.kind {
	case absent:
		return "absent"
	case text:
		return strconv.Quote(Clip(v.text))
	case array:
		return "a list"
	case object:
		return "an object"
	default:
		return Clip(v.text)
	}
}

// shown is like String, but leaves a hash or a figure bare.
func (v *value) shown() string {
	if v.kind == text && v.text != "" {
		return Clip(v.text)
	}
	return v.String()
}

// Clip shortens a document's text for a message or a report.
func Clip(s string) string {
	end := 300
	if len(s) <= end {
		return s
	}
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "..."
}

func stringMember(name, s string) value { return value{kind: text, name: name, text: s} }

func integerMember(name string, n int64) value {
	return value{kind: number, name: name, text: strconv.FormatInt(n, 10)}
}

func nullMember(name string) value { return value{kind: null, name: name, text: "null"} }

// objectMember makes an object. Absent members are never written.
func objectMember(name string, members ...value) value {
	kept := members[:0]
	for _, member := range members {
		if member.present() {
			kept = append(kept, member)
		}
	}
	return value{kind: object, name: name, items: kept}
}

// optionalMember is absent if s is empty.
func optionalMember(name, s string) value {
	if s == "" {
		return value{}
	}
	return stringMember(name, s)
}
