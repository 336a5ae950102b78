package codec

import (
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cairn/cairn/codec/fault"
)

// endOfInput stands in for a byte when there are no more.
const endOfInput = -1

// lexer reads JSON through a buffer of fixed size. The JSON libraries hold each
// token whole, and one string of a sound view can be 384 MiB of escapes.
type lexer struct {
	source    io.Reader
	sourceErr error
	buf       []byte
	pos       int

	offset    int64 // of buf in the stream
	line      int64
	lineStart int64
	escape    [utf8.UTFMax]byte
}

// position is a place in the input, counted from 1. Columns count bytes.
type position struct{ line, column int64 }

func (l *lexer) position() position {
	return position{l.line + 1, l.offset + int64(l.pos) - l.lineStart + 1}
}

func (p position) wrap(err error) error {
	return fmt.Errorf("line %d, column %d: %w", p.line, p.column, err)
}

func (p position) invalid(format string, args ...any) error {
	return p.wrap(fault.Errorf(fault.Invalid, format, args...))
}

// peek returns the next byte, or endOfInput.
func (l *lexer) peek() int {
	if l.pos < len(l.buf) {
		return int(l.buf[l.pos])
	}
	return l.refill()
}

func (l *lexer) refill() int {
	l.offset += int64(len(l.buf))
	l.buf, l.pos = l.buf[:0], 0
	for l.sourceErr == nil {
		var n int
		if n, l.sourceErr = l.source.Read(l.buf[:cap(l.buf)]); n > 0 {
			l.buf = l.buf[:n]
			return int(l.buf[0])
		}
	}
	return endOfInput
}

// token skips white space and peeks. Endless white space ends the input.
func (l *lexer) token() int {
	for skipped := 0; skipped <= MaxSize; skipped++ {
		switch next := l.peek(); next {
		case '\n':
			l.line++
			l.lineStart = l.offset + int64(l.pos) + 1
		case ' ', '\t', '\r':
		default:
			return next
		}
		l.pos++
	}
	l.buf, l.sourceErr = l.buf[:l.pos], fault.Errorf(fault.ErrTooLarge, "more than 64 MiB of white space in a row")
	return endOfInput
}

// accept reads the punctuation mark, if it comes next.
func (l *lexer) accept(mark byte) bool {
	found := l.token() == int(mark)
	if found {
		l.pos++
	}
	return found
}

// atCleanEnd reports whether the input is over, and not by a failure.
func (l *lexer) atCleanEnd() bool {
	return l.peek() == endOfInput && l.sourceErr == io.EOF //nolint:errorlint // only io.EOF itself is a clean end
}

// unexpected is the error for the next byte, or for the lack of one.
func (l *lexer) unexpected(want string) error {
	switch next := l.peek(); {
	case l.atCleanEnd():
		return l.position().invalid("want %s, found the end of the input", want)
	case next == endOfInput:
		return fmt.Errorf("read objects: %w", l.sourceErr)
	case next == 0:
		return l.position().invalid("want %s, found a NUL byte: if this is UTF-16, save it as UTF-8", want)
	case next >= utf8.RuneSelf:
		return l.position().invalid("want %s, found the byte %#x", want, next)
	default:
		return l.position().invalid("want %s, found %q", want, rune(next))
	}
}

func (l *lexer) literal(word string) error {
	for _, letter := range word {
		if l.peek() != int(letter) {
			return l.unexpected(word)
		}
		l.pos++
	}
	return nil
}

const numberRule = "a number must be an integer from 0 to 18446744073709551615, with no sign, fraction or exponent; write any other as text"

func (l *lexer) number() (uint64, error) {
	start := l.position()
	var value uint64
	for digits := 0; ; digits++ {
		switch next := l.peek(); {
		case next >= '0' && next <= '9':
			digit := uint64(next - '0')
			if digits > 0 && value == 0 {
				return 0, start.invalid("a number must not have a leading zero")
			}
			if value > (math.MaxUint64-digit)/10 {
				return 0, start.invalid(numberRule)
			}
			value = value*10 + digit
			l.pos++
		case next == '-' || next == '.' || next == 'e' || next == 'E':
			return 0, start.invalid(numberRule)
		default:
			return value, nil
		}
	}
}

// stringPiece returns the next piece of a string whose opening quote has been
// read. A piece is valid until the next call, and may end within a character.
func (l *lexer) stringPiece() (piece []byte, last bool, err error) {
	switch next := l.peek(); {
	case next == '\\':
		r, err := l.escapedRune()
		return utf8.AppendRune(l.escape[:0], r), false, err
	case next == endOfInput:
		return nil, false, l.unexpected(`a closing '"'`)
	case next < ' ':
		return nil, false, l.position().invalid("the control character %q must be escaped in a string", rune(next))
	}
	piece = l.buf[l.pos:]
	for i, b := range piece {
		if endsPiece[b] {
			piece, last = piece[:i], b == '"'
			break
		}
	}
	if l.pos += len(piece); last {
		l.pos++
	}
	return piece, last, nil
}

var endsPiece = func() (ends [256]bool) {
	for b := range ends {
		ends[b] = b < ' ' || b == '"' || b == '\\'
	}
	return ends
}()

func (l *lexer) escapedRune() (rune, error) {
	start := l.position()
	r, err := l.escapedUnit()
	if err != nil || !utf16.IsSurrogate(r) {
		return r, err
	}
	var low rune
	switch l.peek() {
	case '\\':
		low, err = l.escapedUnit()
	case endOfInput:
		err = l.unexpected("the rest of a surrogate pair")
	}
	if r = utf16.DecodeRune(r, low); err == nil && r == utf8.RuneError {
		err = start.invalid("half of a surrogate pair is not a character")
	}
	return r, err
}

// escapedUnit reads a backslash and what follows, as one UTF-16 code unit.
func (l *lexer) escapedUnit() (rune, error) {
	l.pos++
	next := l.peek()
	if i := strings.IndexByte(`"\/bfnrt`, byte(next)); i >= 0 {
		l.pos++
		return rune("\"\\/\b\f\n\r\t"[i]), nil
	}
	if next != 'u' {
		return 0, l.unexpected(`one of " \ / b f n r t u after a backslash`)
	}
	l.pos++
	var unit rune
	for range 4 {
		digit := byte(l.peek())
		if digit >= 'A' && digit <= 'F' {
			digit += 'a' - 'A'
		}
		if hexValues[digit] >= 16 {
			return 0, l.unexpected("a hex digit")
		}
		unit = unit<<4 | rune(hexValues[digit])
		l.pos++
	}
	return unit, nil
}
