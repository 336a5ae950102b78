package graph

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

// NotLink says that a field of another producer's type holds plain digests, so
// that it is no fault if they name no stored object. Field is a dotted path of
// map keys below data, and covers everything below it.
type NotLink struct{ Type, Field string }

// ParseNotLink reads TYPE:FIELD.
func ParseNotLink(text string) (NotLink, error) {
	objectType, field, _ := strings.Cut(text, ":")
	if objectType == "" || field == "" {
		return NotLink{}, fault.Errorf(fault.Invalid, "%q is not TYPE:FIELD, such as example.report:source.sha256", text)
	}
	if codec.IsCairnType(objectType) {
		return NotLink{}, fault.Errorf(fault.Invalid, "%q names one of Cairn's own types, whose links are always checked", text)
	}
	return NotLink{Type: objectType, Field: field}, nil
}

// ParseNotLinks reads several.
func ParseNotLinks(texts []string) ([]NotLink, error) {
	notLinks := make([]NotLink, len(texts))
	for i, text := range texts {
		var err error
		if notLinks[i], err = ParseNotLink(text); err != nil {
			return nil, err
		}
	}
	return notLinks, nil
}

func (n NotLink) String() string { return n.Type + ":" + n.Field }

// notLinks lists the excused fields of each type.
type notLinks map[string][]string

// indexNotLinks files each rule under every colon in it, since both a type and
// a field may hold colons and the text does not say which one parts them.
func indexNotLinks(rules []NotLink) notLinks {
	index := notLinks{}
	for _, rule := range rules {
		text := rule.String()
		for i, c := range text {
			if c == ':' {
				index[text[:i]] = append(index[text[:i]], text[i+1:])
			}
		}
	}
	return index
}

// A finding names the field that holds an unresolved link. That takes a second
// scan and memory for each distinct name, so it is done only within these sizes.
const (
	namedEnvelope = 64 << 10
	namedLinks    = 64
	namedField    = 128
)

// labels says where each link of another producer's object stands, and whether
// every field that holds it is excused.
func (index notLinks) labels(object codec.Object) ([]label, error) {
	excused := index[object.Type]
	named := len(object.Bytes) <= namedEnvelope && len(object.Links) <= namedLinks
	if codec.IsCairnType(object.Type) || excused == nil && !named {
		return nil, nil
	}
	labels := make([]label, len(object.Links))
	for i := range labels {
		labels[i].optional = true
	}
	err := codec.FieldsLinking(object.Bytes, func(field string, id codec.ID) {
		i, _ := slices.BinarySearchFunc(object.Links, id, func(link codec.Link, id codec.ID) int { return link.ID.Compare(id) })
		if !labels[i].optional || slices.ContainsFunc(excused, func(above string) bool { return covers(above, field) }) {
			return
		}
		labels[i].optional = false
		if named && len(field) <= namedField {
			labels[i].field = field
		}
	})
	return labels, err
}

func covers(above, field string) bool {
	rest, found := strings.CutPrefix(field, above)
	return found && (rest == "" || rest[0] == '.')
}
