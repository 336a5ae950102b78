package codec

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/cairn/cairn/codec/fault"
)

// ErrNotEnvelope is the fault.Invalid of input that is no envelope at all, as
// opposed to an envelope with something wrong inside.
var ErrNotEnvelope = fault.Errorf(fault.Invalid, "not an envelope")

var (
	errTooLarge = fault.Errorf(fault.ErrTooLarge, "the object is larger than the limit of %d bytes (64 MiB)", MaxSize)
	errTooDeep  = fault.Errorf(fault.ResourceLimit, "the object is nested deeper than the limit of %d levels", MaxDepth)
)

// flaw is what is wrong with an envelope, and where. The path is put together
// on the way out of the scanner, so a sound object never pays for it.
type flaw struct {
	cause  error
	offset int
	path   string
}

func invalidAt(offset int, format string, args ...any) *flaw {
	return &flaw{cause: fault.Errorf(fault.Invalid, format, args...), offset: offset}
}

func (f *flaw) Error() string {
	if f.path == "" {
		return fmt.Sprintf("byte %d: %v", f.offset, f.cause)
	}
	return fmt.Sprintf("%s (byte %d): %v", strings.TrimPrefix(f.path, "."), f.offset, f.cause)
}

func (f *flaw) Unwrap() error { return f.cause }

func (f *flaw) underIndex(index int) *flaw {
	f.path = fmt.Sprintf("[%d]%s", index, f.path)
	return f
}

func (f *flaw) underKey(key []byte) *flaw {
	odd := func(r rune) bool { return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if len(key) == 0 || len(key) > quoteLimit || strings.ContainsFunc(string(key), odd) {
		f.path = "[" + quote(key) + "]" + f.path
	} else {
		f.path = "." + string(key) + f.path
	}
	return f
}

const quoteLimit = 80

// quote makes a user's text short and safe to print.
func quote(text []byte) string {
	if len(text) > quoteLimit {
		return fmt.Sprintf("%q...", text[:quoteLimit])
	}
	return fmt.Sprintf("%q", text)
}

// describe names the value that starts with the byte first.
func describe(first byte) string {
	switch kind := major(first & majorMask); {
	case kind == majorUint:
		return "an unsigned integer"
	case kind == majorBytes:
		return "bytes"
	case kind == majorText:
		return "text"
	case kind == majorArray:
		return "an array"
	case kind == majorMap:
		return "a map"
	case first == encodedNull:
		return "null"
	}
	return "a boolean"
}
