package store

import (
	"encoding/binary"

	"github.com/cairn/cairn/codec/fault"
)

const numberSize = 8

// Prefixed lets more follow a name in a key, whatever bytes the name holds.
func Prefixed(name string) string {
	return string(binary.BigEndian.AppendUint16(nil, uint16(len(name)))) + name
}

// CutPrefixed undoes Prefixed.
func CutPrefixed[T string | []byte](text T) (name, rest T, err error) {
	if len(text) >= 2 {
		if end := 2 + int(binary.BigEndian.Uint16([]byte(text[:2]))); end <= len(text) {
			return text[2:end], text[end:], nil
		}
	}
	return name, rest, errCutShort
}

// Ordinal writes a number so that keys sort by it.
func Ordinal(number uint64) string { return string(binary.BigEndian.AppendUint64(nil, number)) }

// CutOrdinal undoes Ordinal.
func CutOrdinal[T string | []byte](text T) (number uint64, rest T, err error) {
	if len(text) < numberSize {
		return 0, rest, errCutShort
	}
	return binary.BigEndian.Uint64([]byte(text[:numberSize])), text[numberSize:], nil
}

var errCutShort = fault.Errorf(fault.Corrupt, "a stored record is cut short")
