package codec

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// encodedIDSize is the size of an ID as CBOR text.
const encodedIDSize = 2 + IDLength

// scanner checks an envelope in one pass, without building a tree. This file
// holds the rules of the encoding; scan_shape.go adds those of a schema.
type scanner struct {
	buf []byte
	pos int

	keepLinks bool
	links     []Link

	// AIP's order rules hold only for some types, and the type comes after the
	// data. So a breach is noted, and is a flaw only under enforceOrder.
	enforceOrder bool
	outOfOrder   bool
	lastIDAt     int    // where the last ID began
	lastPath     []byte // the text under "path" in the last map, or nil
}

// head reads the head of a value. A length it returns fits in what is left.
func (s *scanner) head() (major, uint64, *flaw) {
	kind, arg, end, problem := readHead(s.buf, s.pos)
	if problem != headOK {
		return 0, 0, invalidAt(s.pos, "%s", problem)
	}
	if left := len(s.buf) - end; arg > uint64(left) && kind != majorUint && kind != majorSimple {
		return 0, 0, invalidAt(s.pos, "%s: %s of length %d, with %d bytes left", headCutShort, describe(byte(kind)), arg, left)
	}
	s.pos = end
	return kind, arg, nil
}

// expect reads a head of the given type.
func (s *scanner) expect(want major) (uint64, *flaw) {
	start := s.pos
	kind, arg, f := s.head()
	if f == nil && kind != want {
		f = invalidAt(start, "want %s, found %s", describe(byte(want)), describe(s.buf[start]))
	}
	return arg, f
}

// textBody reads the n bytes that follow the head of a text.
func (s *scanner) textBody(n uint64) ([]byte, *flaw) {
	text := s.buf[s.pos : s.pos+int(n)]
	if !utf8.Valid(text) {
		return nil, invalidAt(s.pos, "the text %s is not UTF-8", quote(text))
	}
	s.pos += len(text)
	return text, nil
}

func (s *scanner) text() ([]byte, *flaw) {
	n, f := s.expect(majorText)
	if f != nil {
		return nil, f
	}
	return s.textBody(n)
}

// link reads an ID, if one comes next.
func (s *scanner) link(want Want) bool {
	rest := s.buf[s.pos:]
	if len(rest) < encodedIDSize || rest[0] != byte(majorText)|24 || rest[1] != IDLength {
		return false
	}
	link := Link{Want: want}
	if !decodeID(&link.ID, rest[2:encodedIDSize]) {
		return false
	}
	if s.keepLinks {
		if len(s.links) == cap(s.links) {
			// Few steps, and never more room than the rest could fill.
			s.links = slices.Grow(s.links, min(16+7*len(s.links), len(rest)/encodedIDSize))
		}
		s.links = append(s.links, link)
	}
	s.lastIDAt = s.pos
	s.pos += encodedIDSize
	return true
}

// value reads any value. isEffects says that its key is "effects".
func (s *scanner) value(depth int, isEffects bool) *flaw {
	start := s.pos
	if start < len(s.buf) && s.buf[start] == byte(majorText)|24 && s.link(0) {
		return nil
	}
	kind, arg, f := s.head()
	if f != nil {
		return f
	}
	switch kind {
	case majorBytes:
		s.pos += int(arg)
	case majorText:
		_, f = s.textBody(arg)
	case majorArray, majorMap:
		switch {
		case arg > 0 && depth == MaxDepth:
			f = &flaw{cause: errTooDeep, offset: start}
		case kind == majorArray:
			f = s.elements(int(arg), depth+1, isEffects)
		default:
			f = s.members(int(arg), depth+1)
		}
	}
	return f
}

func (s *scanner) elements(count, depth int, isEffects bool) *flaw {
	ids, effects := ascent{applies: true}, ascent{applies: isEffects}
	for i := 0; i < count; i++ {
		start := s.pos
		if start < len(s.buf) && s.buf[start] < inlineLimit {
			run := smallIntegers(s.buf[start:], count-i)
			s.pos += run
			i += run - 1
			ids.applies = false
			continue
		}
		if f := s.value(depth, false); f != nil {
			return f.underIndex(i)
		}
		if ids.applies = ids.applies && s.lastIDAt == start; ids.applies {
			ids.add(s.buf[start:s.pos], i, start, false)
		}
		if effects.applies && major(s.buf[start]&majorMask) == majorMap {
			effects.applies = s.lastPath != nil
			effects.add(s.lastPath, i, start, true)
		}
	}
	switch {
	case ids.broken():
		return s.breach(&ids, "an array of IDs must be sorted and without repeats")
	case effects.broken():
		return s.breach(&effects, "effects must ascend by the bytes of their path")
	}
	return nil
}

func (s *scanner) members(count, depth int) *flaw {
	var previous, path []byte
	for i := range count {
		start := s.pos
		kind, n, f := s.head()
		if f != nil {
			return f
		}
		if kind != majorText {
			return invalidAt(start, "a map key must be text, found %s", describe(s.buf[start]))
		}
		key, f := s.textBody(n)
		if f != nil {
			return f
		}
		if i > 0 {
			if order := compareKeys(previous, key); order == 0 {
				return invalidAt(start, "the key %s is repeated", quote(key))
			} else if order > 0 {
				return invalidAt(start, "the key %s must come before %s: keys are sorted by length, then by bytes", quote(key), quote(previous))
			}
		}
		previous, start = key, s.pos
		if f := s.value(depth, string(key) == "effects"); f != nil {
			return f.underKey(key)
		}
		if string(key) == "path" && major(s.buf[start]&majorMask) == majorText {
			path = (&cursor{s.buf, start}).text()
		}
	}
	s.lastPath = path
	return nil
}

// compareKeys orders map keys as their encodings are ordered.
func compareKeys(a, b []byte) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return bytes.Compare(a, b)
}

// ascent follows one of AIP's order rules along an array. Only at the end of
// the array is it known whether the rule applies.
type ascent struct {
	applies       bool
	previous      []byte
	index, offset int // of the first element out of order; index 0 if none is
}

func (a *ascent) add(key []byte, index, offset int, mayRepeat bool) {
	if a.index == 0 && a.previous != nil {
		if order := bytes.Compare(a.previous, key); order > 0 || order == 0 && !mayRepeat {
			a.index, a.offset = index, offset
		}
	}
	a.previous = key
}

func (a *ascent) broken() bool { return a.applies && a.index > 0 }

func (s *scanner) breach(a *ascent, rule string) *flaw {
	s.outOfOrder = true
	if !s.enforceOrder {
		return nil
	}
	return invalidAt(a.offset, "%s", rule).underIndex(a.index)
}
