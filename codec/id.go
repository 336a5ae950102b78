package codec

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"

	"github.com/cairn/cairn/codec/fault"
)

// IDLength is the length of an ID as text.
const IDLength = 2 * sha256.Size

// ID names an object: the SHA-256 of its envelope.
type ID [sha256.Size]byte

// Sum returns the ID of an envelope, without checking the envelope.
func Sum(envelope []byte) ID { return sha256.Sum256(envelope) }

// ParseID reads 64 lowercase hex digits.
func ParseID(text string) (ID, error) {
	var id ID
	err := id.UnmarshalText([]byte(text))
	return id, err
}

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// Compare orders IDs as their text is ordered.
func (id ID) Compare(other ID) int { return bytes.Compare(id[:], other[:]) }

// MarshalText writes 64 lowercase hex digits.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText reads 64 lowercase hex digits. On an error id is unchanged.
func (id *ID) UnmarshalText(text []byte) error {
	var parsed ID
	if len(text) == IDLength && !bytes.ContainsAny(text, "ABCDEF") {
		if _, err := hex.Decode(parsed[:], text); err == nil {
			*id = parsed
			return nil
		}
	}
	return fault.Errorf(fault.Invalid, "%.80q is not an ID: want 64 lowercase hex digits", text)
}
