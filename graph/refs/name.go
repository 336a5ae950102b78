package refs

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/codec/fault"
)

// MaxNameLength is the most characters in a ref's name.
const MaxNameLength = 256

// None is the word for no value, where an ID is expected. No ref has it as its name.
const None = "none"

// LooksLikeID reports whether a name would be read as an ID or the start of one.
func LooksLikeID(name string) bool {
	return name != "" && strings.Trim(name, "0123456789abcdefABCDEF") == ""
}

// CheckName refuses a name that could be read as something else where a ref may stand.
func CheckName(name string) error {
	var flaw string
	switch length := utf8.RuneCountInString(name); {
	case length > MaxNameLength:
		return fault.Errorf(fault.Invalid, "a ref's name may have at most %d characters; this one has %d", MaxNameLength, length)
	case strings.TrimSpace(name) == "":
		return fault.Errorf(fault.Invalid, "a ref's name cannot be blank")
	case !utf8.ValidString(name):
		flaw = "it is not UTF-8"
	case strings.ContainsFunc(name, unicode.IsControl):
		flaw = "it holds a control character"
	case strings.TrimSpace(name) != name:
		flaw = "it starts or ends with a space"
	case LooksLikeID(name):
		flaw = "it is all hex digits, so it could be read as an ID"
	case name == None:
		flaw = "that word stands for no ref"
	case strings.HasPrefix(name, "-"):
		flaw = `it starts with "-", so it could be read as a flag or as stdin`
	case strings.Contains(name, ":"):
		flaw = `it holds ":", which starts the path in ID:PATH`
	default:
		return nil
	}
	return fault.Errorf(fault.Invalid, "%.80q cannot name a ref: %s", name, flaw)
}
