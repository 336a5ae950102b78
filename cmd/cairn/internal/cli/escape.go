package cli

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// quote makes a user's name fit in one field of one line. It leaves ordinary
// names alone, and writes the others in double quotes with escapes.
func quote(name string) string {
	if strings.HasPrefix(name, `"`) || !utf8.ValidString(name) || strings.ContainsFunc(name, isControl) {
		return strconv.Quote(name)
	}
	return name
}

// isControl reports whether a terminal would obey r instead of showing it.
func isControl(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// escaper spells out control characters, but for tabs and line ends, and bytes
// that are not UTF-8. Its escapes are JSON's, so JSON keeps its meaning.
type escaper struct{ transform.NopResetter }

func (escaper) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		rest := src[read:]
		if !atEOF && (!utf8.FullRune(rest) || string(rest) == "\r") {
			return written, read, transform.ErrShortSrc
		}
		r, size := utf8.DecodeRune(rest)
		shown := rest[:size]
		switch {
		case r == '\n', r == '\t', r == '\r' && len(rest) > 1 && rest[1] == '\n':
		case r == utf8.RuneError && size == 1:
			shown = fmt.Appendf(nil, `\x%02x`, rest[0])
		case isControl(r):
			shown = fmt.Appendf(nil, `\u%04x`, r)
		}
		if len(shown) > len(dst)-written {
			return written, read, transform.ErrShortDst
		}
		written += copy(dst[written:], shown)
		read += size
	}
	return written, read, nil
}
