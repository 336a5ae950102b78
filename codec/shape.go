package codec

import (
	"slices"
	"strings"
)

// shape is what a schema demands of one value.
type shape struct {
	form     form
	nullable bool

	accepts func(text []byte) bool // formText: nil accepts all
	meaning string                 // formText: what accepts looks for

	target Want // formLink

	element   *shape // formArray
	atLeast   int
	ascending bool

	fields []field // formRecord, in the order of the encoding
}

type form uint8

const (
	formUint form = iota
	formBool
	formBytes
	formText
	formLink
	formKind     // a Kind, which says what the link just before it points to
	formPartSize // the size of the artifact that the link just before it points to
	formArray
	formRecord
)

type field struct {
	name    string
	shape   *shape
	orders  bool // an ascending array of these records ascends by this field
	differs bool // from the field encoded just before it
}

func textThat(accepts func([]byte) bool, meaning string) *shape {
	return &shape{form: formText, accepts: accepts, meaning: meaning}
}

func oneOf(words ...string) *shape {
	accepts := func(text []byte) bool {
		return slices.ContainsFunc(words, func(word string) bool { return word == string(text) })
	}
	return textThat(accepts, "one of "+strings.Join(words, ", "))
}

func linkTo(target Want) *shape { return &shape{form: formLink, target: target} }

func listOf(atLeast int, element *shape) *shape {
	return &shape{form: formArray, element: element, atLeast: atLeast}
}

// setOf is an ascending array without repeats.
func setOf(element *shape) *shape {
	return &shape{form: formArray, element: element, ascending: true}
}

func orNull(s *shape) *shape {
	nullable := *s
	nullable.nullable = true
	return &nullable
}

// record is a map with exactly these fields, which may be given in any order.
func record(fields ...field) *shape {
	slices.SortFunc(fields, func(a, b field) int { return compareKeys([]byte(a.name), []byte(b.name)) })
	return &shape{form: formRecord, fields: fields}
}

func has(name string, s *shape) field { return field{name: name, shape: s} }
