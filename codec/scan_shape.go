package codec

import (
	"bytes"
	"slices"
	"strings"
)

// shaped reads a value of the given shape, and returns the text by which it is
// ordered in an array, if it has one. No schema comes near MaxDepth.
func (s *scanner) shaped(want *shape) (order []byte, f *flaw) {
	start := s.pos
	if want.nullable && s.skipByte(encodedNull) {
		return nil, nil
	}
	switch want.form {
	case formUint:
		_, f = s.expect(majorUint)
	case formBool:
		if !s.skipByte(encodedFalse) && !s.skipByte(encodedTrue) {
			f = invalidAt(start, "want true or false")
		}
	case formBytes:
		var n uint64
		if n, f = s.expect(majorBytes); f == nil {
			s.pos += int(n)
		}
	case formText:
		if order, f = s.text(); f == nil && want.accepts != nil && !want.accepts(order) {
			f = invalidAt(start, "%s is not %s", quote(order), want.meaning)
		}
	case formLink:
		if s.link(want.target) {
			return s.buf[s.pos-IDLength : s.pos], nil
		}
		if order, f = s.text(); f == nil {
			f = invalidAt(start, "%s is not an ID: want 64 lowercase hex digits", quote(order))
		}
	case formKind:
		f = s.entryKind()
	case formPartSize:
		f = s.partSize()
	case formArray:
		f = s.shapedArray(want)
	case formRecord:
		return s.record(want)
	}
	return order, f
}

func (s *scanner) skipByte(b byte) bool {
	found := s.pos < len(s.buf) && s.buf[s.pos] == b
	if found {
		s.pos++
	}
	return found
}

func (s *scanner) entryKind() *flaw {
	start := s.pos
	kind, f := s.text()
	if f != nil {
		return f
	}
	target := Kind(kind).target()
	if target == 0 {
		return invalidAt(start, "%s is not one of %s, %s, %s, %s", quote(kind), KindFile, KindExec, KindSymlink, KindDir)
	}
	if s.keepLinks {
		s.links[len(s.links)-1].Want = target
	}
	return nil
}

func (s *scanner) partSize() *flaw {
	start := s.pos
	size, f := s.expect(majorUint)
	if f != nil {
		return f
	}
	if size == 0 || size > MaxContentSize {
		return invalidAt(start, "a part holds 1 to %d bytes, not %d", MaxContentSize, size)
	}
	if s.keepLinks {
		s.links[len(s.links)-1].Size = uint32(size)
	}
	return nil
}

func (s *scanner) shapedArray(want *shape) *flaw {
	start := s.pos
	count, f := s.expect(majorArray)
	if f != nil {
		return f
	}
	if int(count) < want.atLeast {
		return invalidAt(start, "want %d or more elements, found %d", want.atLeast, count)
	}
	var previous []byte
	for i := range int(count) {
		start := s.pos
		current, f := s.shaped(want.element)
		if f == nil && want.ascending && i > 0 {
			if order := bytes.Compare(previous, current); order == 0 {
				f = invalidAt(start, "%s is repeated", quote(current))
			} else if order > 0 {
				f = invalidAt(start, "%s must come before %s: the array ascends by bytes", quote(current), quote(previous))
			}
		}
		if f != nil {
			return f.underIndex(i)
		}
		previous = current
	}
	return nil
}

func (s *scanner) record(want *shape) (order []byte, f *flaw) {
	start := s.pos
	if !s.skipByte(byte(majorMap) | byte(len(want.fields))) {
		return nil, s.wrongFields(start, want.fields)
	}
	var previous []byte
	for i := range want.fields {
		field := &want.fields[i]
		if !s.skipKey(field.name) {
			return nil, s.wrongFields(start, want.fields)
		}
		valueAt := s.pos
		text, f := s.shaped(field.shape)
		if f == nil && field.differs && bytes.Equal(previous, s.buf[valueAt:s.pos]) {
			f = invalidAt(valueAt, "must differ from %s", want.fields[i-1].name)
		}
		if f != nil {
			return nil, f.underKey([]byte(field.name))
		}
		if field.orders {
			order = text
		}
		previous = s.buf[valueAt:s.pos]
	}
	return order, nil
}

// skipKey reads the name of a field, if it comes next. Names are shorter than
// inlineLimit.
func (s *scanner) skipKey(name string) bool {
	end := s.pos + 1 + len(name)
	found := end <= len(s.buf) && s.buf[s.pos] == byte(majorText)|byte(len(name)) && string(s.buf[s.pos+1:end]) == name
	if found {
		s.pos = end
	}
	return found
}

// wrongFields says how the value at start fails to be a map of these fields.
func (s *scanner) wrongFields(start int, fields []field) *flaw {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.name
	}
	again := scanner{buf: s.buf, pos: start}
	count, f := again.expect(majorMap)
	if f != nil {
		return f
	}
	missing := slices.Clone(names)
	for range count {
		keyAt := again.pos
		key, f := again.text()
		if f != nil {
			return f
		}
		if !slices.Contains(names, string(key)) {
			return invalidAt(keyAt, "unknown field %s: the fields are %s", quote(key), strings.Join(names, ", "))
		}
		missing = slices.DeleteFunc(missing, func(name string) bool { return name == string(key) })
		if f := again.value(1, false); f != nil {
			return f.underKey(key)
		}
	}
	if len(missing) > 0 {
		return invalidAt(start, "the field %s is missing", missing[0])
	}
	return invalidAt(start, "the fields must come once each, in the order %s", strings.Join(names, ", "))
}
