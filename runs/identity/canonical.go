package identity

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/cairn/cairn/codec/fault"
)

// Canonical returns the bytes that stand for a YAML source in its identity.
// Types are those that yaml.v3 v3.0.1 resolves, so that version is part of the
// algorithm.
func Canonical(source string) ([]byte, error) {
	root, err := parseSource(source)
	if err != nil {
		return nil, err
	}
	return appendNode(make([]byte, 0, len(source)), root, 0)
}

func appendNode(dst []byte, node *yaml.Node, depth int) (_ []byte, err error) {
	switch {
	case depth > MaxDepth:
		return nil, atLine(node, errTooDeep)
	case node.Anchor != "" || node.Kind == yaml.AliasNode:
		return nil, refuse(node, "anchors and aliases are not allowed")
	case node.Kind == yaml.ScalarNode:
		return appendScalar(dst, node)
	case node.Kind == yaml.MappingNode && node.Tag == "!!map":
		return appendMapping(dst, node, depth)
	case node.Kind != yaml.SequenceNode || node.Tag != "!!seq":
		return nil, refuse(node, "the tag %.80q is not allowed here", node.Tag)
	}
	dst = appendCount(dst, 'a', len(node.Content))
	for _, item := range node.Content {
		if dst, err = appendNode(dst, item, depth+1); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func appendMapping(dst []byte, node *yaml.Node, depth int) (_ []byte, err error) {
	type entry struct{ key, value *yaml.Node }
	entries := make([]entry, 0, len(node.Content)/2)
	for pair := range slices.Chunk(node.Content, 2) {
		entries = append(entries, entry{pair[0], pair[1]})
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key.Value, b.key.Value) })
	dst = appendCount(dst, 'm', len(entries))
	for i, e := range entries {
		if dst, err = appendNode(dst, e.key, depth+1); err != nil {
			return nil, err
		}
		if e.key.Tag != "!!str" {
			return nil, refuse(e.key, "a key must be a string, not %s; put it in quotes", e.key.Tag)
		}
		if i > 0 && entries[i-1].key.Value == e.key.Value {
			return nil, refuse(e.key, "the key %.80q is repeated", e.key.Value)
		}
		if dst, err = appendNode(dst, e.value, depth+1); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func appendScalar(dst []byte, node *yaml.Node) ([]byte, error) {
	switch text := node.Value; node.Tag {
	case "!!str":
		return appendText(dst, 's', text), nil
	case "!!int":
		integer, err := exactInteger(strings.ReplaceAll(text, "_", ""))
		if err != nil {
			return nil, atLine(node, err)
		}
		return appendText(dst, 'i', integer), nil
	case "!!float":
		if coefficient, exponent, ok := exactDecimal(strings.ReplaceAll(text, "_", "")); ok {
			return appendText(dst, 'f', coefficient+"e"+exponent), nil
		}
		return nil, refuse(node, "%.80q is not a finite decimal number", text)
	case "!!bool":
		switch text {
		case "false", "False", "FALSE":
			return append(dst, "b0"...), nil
		case "true", "True", "TRUE":
			return append(dst, "b1"...), nil
		}
		return nil, refuse(node, "%.80q is not true or false", text)
	case "!!null":
		switch text {
		case "", "~", "null", "Null", "NULL":
			return append(dst, 'n'), nil
		}
		return nil, refuse(node, "%.80q is not null", text)
	case "!!timestamp":
		return nil, refuse(node, "a timestamp is not allowed; put %.80q in quotes", text)
	case "!!merge":
		return nil, refuse(node, "a merge key is not allowed; for the text, put << in quotes")
	}
	return nil, refuse(node, "the tag %.80q is not allowed here", node.Tag)
}

func appendCount(dst []byte, kind byte, count int) []byte {
	return append(strconv.AppendInt(append(dst, kind), int64(count), 10), ':')
}

func appendText(dst []byte, kind byte, text string) []byte {
	return append(appendCount(dst, kind, len(text)), text...)
}

func refuse(node *yaml.Node, format string, args ...any) error {
	return atLine(node, fault.Errorf(fault.Invalid, format, args...))
}

func atLine(node *yaml.Node, err error) error { return fmt.Errorf("line %d: %w", node.Line, err) }
