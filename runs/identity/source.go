package identity

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/cairn/cairn/codec/fault"
)

// MaxTagDirectives is the most bytes in a source's %TAG lines. The parser
// compares each with all before it, and copies its prefix at every use.
const MaxTagDirectives = 256

const byteOrderMark = "\uFEFF"

// parseSource returns the mapping that is a source's one document.
func parseSource(source string) (*yaml.Node, error) {
	if err := checkText(source); err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(strings.NewReader(source))
	var document, second yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, fault.Errorf(fault.Invalid, "the source is empty; want a YAML mapping")
	} else if err != nil {
		return nil, parserError(err)
	}
	if err := decoder.Decode(&second); err == nil {
		return nil, refuse(&second, "a second document is not allowed")
	} else if !errors.Is(err, io.EOF) {
		return nil, parserError(err)
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return nil, refuse(root, "the source must be a mapping")
	}
	return root, nil
}

// checkText refuses what the parser would misread, or would take too long over.
func checkText(source string) error {
	text := strings.TrimPrefix(source, byteOrderMark)
	switch {
	case len(source) > MaxSize:
		return fault.Errorf(fault.ErrTooLarge, "the source is over the limit of %d bytes", MaxSize)
	case !utf8.ValidString(text):
		return fault.Errorf(fault.Invalid, "the source must be UTF-8")
	case strings.Contains(text, byteOrderMark):
		return fault.Errorf(fault.Invalid, `a raw U+FEFF may only start the source; write "\uFEFF" in double quotes`)
	}
	directives := 0
	for line := range strings.FieldsFuncSeq(text, isLineBreak) {
		if strings.HasPrefix(line, "%TAG") {
			directives += len(line)
		}
	}
	if directives > MaxTagDirectives {
		return fault.Errorf(fault.ErrTooLarge, "%%TAG directives may have at most %d bytes in all", MaxTagDirectives)
	}
	return nil
}

func isLineBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}

var errTooDeep = fault.Errorf(fault.ResourceLimit, "nested over the limit of %d levels", MaxDepth)

func parserError(err error) error {
	// The parser has a far higher limit of its own, and no error type for it.
	if strings.Contains(err.Error(), "exceeded max depth") {
		return errTooDeep
	}
	return fault.Errorf(fault.Invalid, "bad YAML: %.300s", strings.TrimPrefix(err.Error(), "yaml: "))
}
