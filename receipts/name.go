package receipts

import (
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/codec/fault"
)

// MaxNameLength is the most characters in the name of a chain, less its
// suffix, or of a signer, and in an idempotency key.
const MaxNameLength = 256

const suffixDigits = 12

// Name is a chain's full name: NAME@REPO, where REPO is the start of the ID of
// the repository that began it.
type Name string

// Resolve gives this repository's suffix to a name that has none.
func (k *Keeper) Resolve(name string) (Name, error) {
	short, suffix := name, k.suffix
	if at := len(name) - suffixDigits - 1; at >= 0 && name[at] == '@' && strings.Trim(name[at+1:], "0123456789abcdef") == "" {
		short, suffix = name[:at], name[at:]
	}
	if err := checkName("a chain's name", short); err != nil {
		return "", err
	}
	return Name(short + suffix), nil
}

// Local names a chain of this repository, even if name looks like a full name.
func (k *Keeper) Local(name string) (Name, error) { return k.Resolve(name + k.suffix) }

func (k *Keeper) isLocal(chain Name) bool { return strings.HasSuffix(string(chain), k.suffix) }

func checkName(what, name string) error {
	switch length := utf8.RuneCountInString(name); {
	case !utf8.ValidString(name):
		return fault.Errorf(fault.Invalid, "%s must be UTF-8, and %.80q is not", what, name)
	case strings.TrimSpace(name) == "":
		return fault.Errorf(fault.Invalid, "%s cannot be blank", what)
	case length > MaxNameLength:
		return fault.Errorf(fault.Invalid, "%s may have at most %d characters; this one has %d", what, MaxNameLength, length)
	}
	return nil
}
