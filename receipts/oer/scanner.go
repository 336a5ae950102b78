package oer

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

const readSize = 64 << 10

// source counts what the decoder takes, and keeps it from buffering without end.
type source struct {
	input   io.Reader
	taken   place
	limit   int64 // the offset at which the value being read is too large
	failure error // of the input itself
}

func (s *source) Read(p []byte) (int, error) {
	if s.failure != nil {
		return 0, s.failure
	}
	if s.taken.offset > s.limit {
		return 0, errTooLarge
	}
	// Counting lines costs as much as is unread, so that is kept small.
	p = p[:min(len(p), readSize)]
	n, err := s.input.Read(p)
	s.taken = s.taken.after(p[:n])
	if err != nil && err != io.EOF {
		s.failure = err
	}
	return n, err
}

// scanner walks JSON of any length under the document profile of §4.
type scanner struct {
	*jsontext.Decoder
	source *source
}

func newScanner(input io.Reader) *scanner {
	s := &source{input: input, limit: MaxReceiptSize + readSize}
	return &scanner{jsontext.NewDecoder(s), s}
}

// advance allows the next value its full size.
func (s *scanner) advance() { s.source.limit = s.InputOffset() + MaxReceiptSize + readSize }

// here is the place just after the last token.
func (s *scanner) here() place {
	unread := place{}.after(s.UnreadBuffer())
	return place{s.InputOffset(), s.source.taken.lines - unread.lines, s.StackDepth()}
}

// refuseNext blames the next token.
func (s *scanner) refuseNext(rule error) error {
	unread := s.UnreadBuffer()
	return s.here().after(unread[:len(unread)-len(bytes.TrimLeft(unread, " \t\r\n:,"))]).refuse(rule)
}

// explain gives an error of the decoder its position and rule.
func (s *scanner) explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		unread := s.UnreadBuffer()
		ahead := max(0, min(syntax.ByteOffset-s.InputOffset(), int64(len(unread))))
		return s.here().after(unread[:ahead]).refuse(syntaxRule(syntax))
	}
	if s.source.failure != nil {
		return s.source.failure
	}
	if errors.Is(err, errTooLarge) && s.source.taken.offset > s.source.limit {
		return s.refuseNext(errTooLarge)
	}
	return err
}

// atEnd reports whether only white space is left.
func (s *scanner) atEnd() bool {
	if s.PeekKind() != 0 || len(bytes.TrimLeft(s.UnreadBuffer(), " \t\r\n")) > 0 {
		return false
	}
	_, err := s.ReadToken()
	return err == io.EOF //nolint:errorlint // a wrapped EOF is a failure
}

func (s *scanner) token() (jsontext.Token, error) {
	token, err := s.ReadToken()
	if err != nil {
		return token, err
	}
	s.advance()
	if s.StackDepth() > MaxDepth {
		return token, s.here().refuse(errTooDeep)
	}
	if token.Kind() == '0' {
		if err := checkFinite(token.String()); err != nil {
			return token, s.here().refuse(err)
		}
	}
	return token, nil
}

// skip checks the next value, and keeps none of it.
func (s *scanner) skip() error {
	for depth := s.StackDepth(); ; {
		if _, err := s.token(); err != nil || s.StackDepth() <= depth {
			return err
		}
	}
}

// elements reads an array, calling each to read an element.
func (s *scanner) elements(each func() error) error { return s.container(']', each) }

// members reads an object, calling each to read a member's value.
func (s *scanner) members(each func(name string) error) error {
	return s.container('}', func() error {
		name, err := s.token()
		if err != nil {
			return err
		}
		return each(name.String())
	})
}

func (s *scanner) container(closing jsontext.Kind, each func() error) error {
	_, err := s.token()
	for err == nil && s.PeekKind() != closing {
		err = each()
	}
	if err == nil {
		_, err = s.token()
	}
	return err
}

// entries reads an object of any number of small values, or skips what is no object.
func (s *scanner) entries(each func(name string, v *value)) (isObject bool, err error) {
	if s.PeekKind() != '{' {
		return false, s.skip()
	}
	return true, s.members(func(name string) error {
		v, _, err := s.value()
		each(name, &v)
		return err
	})
}

// raw returns the next value, valid until the next call. Its depth and its
// numbers are left for parse to check.
func (s *scanner) raw() (jsontext.Value, place, error) {
	raw, err := s.ReadValue()
	if err != nil {
		return nil, place{}, err
	}
	s.advance()
	at, span := s.here(), place{}.after(raw)
	at.offset -= span.offset
	at.lines -= span.lines
	return raw, at, nil
}

// value parses the next value, and returns a copy of its text too.
func (s *scanner) value() (value, []byte, error) {
	raw, at, err := s.raw()
	if err != nil {
		return value{}, nil, err
	}
	data := raw.Clone()
	v, err := parse(data, at, true)
	return v, data, err
}
