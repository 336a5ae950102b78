package oer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// shape is the members that an object at one path may have, in canonical
// order. A nil shape allows any, and orders them by name.
type shape []member

type member struct {
	name     string
	members  shape // if it is an object
	elements shape // of each object in it, if it is an array
	minor1   bool  // only minor version 1 has it
	seal     bool  // it is outside the body
}

func plainMembers(names ...string) (s shape) {
	for _, name := range names {
		s = append(s, member{name: name})
	}
	return s
}

// receiptShape is the table of §3 and §3.1.
var receiptShape = shape{
	{name: "oer"},
	{name: "receipt_id", seal: true},
	{name: "kind"},
	{name: "capability"},
	{name: "intent"},
	{name: "subject", members: plainMembers("inputs", "output")},
	{name: "work", members: plainMembers("status", "outcome", "latency_s", "proficiency")},
	{name: "energy", members: shape{
		{name: "joules_total"},
		{name: "boundary"},
		{name: "breakdown", members: breakdownShape},
		{name: "method"},
		{name: "temperature_k"},
		{name: "class", minor1: true, members: plainMembers("label", "relative_ppm", "window_us", "filtering", "calibration_ref")},
	}},
	{name: "provenance", members: shape{
		{name: "how"},
		{name: "device"},
		{name: "weakest_input", members: plainMembers("how", "input")},
		{name: "hardware_profile"},
		{name: "corpus"},
	}},
	{name: "settlement", members: plainMembers(
		"question_key", "served_from_record", "record_id", "record_hash", "reuse_count", "derivation_j", "valid_until")},
	{name: "floor", members: plainMembers("bits_committed", "bits_delivered", "floor_j", "decades_above_floor")},
	{name: "efficiency", members: plainMembers(
		"completed_units", "wasted_units", "joules_per_completed", "waste_fraction", "value_per_joule")},
	{name: "bundle", members: shape{
		{name: "stages", elements: stageShape},
		{name: "provenance_root"},
	}},
	{name: "chain", seal: true, members: shape{
		{name: "prev_hash"},
		{name: "receipt_hash"},
		{name: "signer"},
		{name: "signature"},
		{name: "anchor", members: plainMembers("path", "delivered_at", "root")},
	}},
	{name: "hash_alg"},
	{name: "sig_alg"},
}

var (
	breakdownShape = plainMembers("compute_j", "movement_j", "idle_alloc_j", "shared_alloc_j", "upstream_j")
	stageShape     = plainMembers("kind", "receipt_hash", "joules")

	wholeReceipt = &member{members: receiptShape}
	stageList    = &member{elements: stageShape}
	anyValue     = &member{}
)

func (s shape) find(name string) *member {
	for i := range s {
		if s[i].name == name {
			return &s[i]
		}
	}
	return nil
}

// unlisted returns the path of the first member of v that the table lacks.
func (m *member) unlisted(v *value, minor1 bool) (path string, found bool) {
	switch {
	case v.kind == array && m.elements != nil:
		element := member{members: m.elements}
		for i := range v.items {
			if path, found := element.unlisted(&v.items[i], minor1); found {
				return fmt.Sprintf("[%d]%s", i, path), true
			}
		}
	case v.kind == object && m.members != nil:
		for i := range v.items {
			item := &v.items[i]
			listed := m.members.find(item.name)
			if listed == nil || listed.minor1 && !minor1 {
				return "." + item.name, true
			}
			if path, found := listed.unlisted(item, minor1); found {
				return "." + item.name + path, true
			}
		}
	}
	return "", false
}

// forbiddenNumber returns the first number under v that a body may not hold.
func forbiddenNumber(v *value) *value {
	if _, allowed := v.integer(); v.kind == number && !allowed {
		return v
	}
	for i := range v.items {
		if found := forbiddenNumber(&v.items[i]); found != nil {
			return found
		}
	}
	return nil
}

// writer serialises values that have no unlisted member (§4).
type writer struct {
	out    []byte
	sealed bool  // include the members outside the body
	err    error // a string was not UTF-8, which cannot happen to parsed ones
}

func (w *writer) value(v *value, at *member) {
	switch v.kind {
	case text:
		w.string(v.text)
	case array:
		element := member{members: at.elements}
		w.out = append(w.out, '[')
		for i := range v.items {
			if i > 0 {
				w.out = append(w.out, ',')
			}
			w.value(&v.items[i], &element)
		}
		w.out = append(w.out, ']')
	case object:
		w.out = append(w.out, '{')
		if at.members == nil {
			w.membersByName(v)
		}
		for i := range at.members {
			listed := &at.members[i]
			if item := v.get(listed.name); item.present() && (w.sealed || !listed.seal) {
				w.member(item, listed)
			}
		}
		w.out = append(w.out, '}')
	default:
		w.out = append(w.out, v.text...)
	}
}

func (w *writer) membersByName(v *value) {
	sorted := slices.Clone(v.items)
	slices.SortFunc(sorted, func(a, b value) int { return strings.Compare(a.name, b.name) })
	for i := range sorted {
		w.member(&sorted[i], anyValue)
	}
}

func (w *writer) member(item *value, at *member) {
	if w.out[len(w.out)-1] != '{' {
		w.out = append(w.out, ',')
	}
	w.string(item.name)
	w.out = append(w.out, ':')
	w.value(item, at)
}

// string relies on the escapes of RFC 8785 being those of §4.
func (w *writer) string(s string) {
	var err error
	if w.out, err = jsontext.AppendQuote(w.out, s); err != nil {
		w.err = fmt.Errorf("%q is not UTF-8", Clip(s))
	}
}

func canonicalStages(stages *value) []byte {
	var w writer
	w.value(stages, stageList)
	return w.out
}
