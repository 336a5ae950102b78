package receipts

import (
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/cairn/cairn/codec/fault"
)

// The tables of records and the logs. docs/format.md gives their keys and
// values, which are read for ever. All start with "c".
const (
	headTable     = "ch"
	startTable    = "cf"
	hashTable     = "cx"
	idTable       = "ci"
	requestTable  = "cq"
	recordTable   = "cr"
	lastCiteTable = "cl"
	citationTable = "cn"
	signerTable   = "cs"
	trustTable    = "ck"

	receiptLog = "cR"
	closeLog   = "cC"
)

const numberSize = 8

// prefixed lets more follow a name in a key, whatever bytes the name holds.
func prefixed(name string) string {
	return string(binary.BigEndian.AppendUint16(nil, uint16(len(name)))) + name
}

// cutPrefixed undoes prefixed.
func cutPrefixed(text string) (name, rest string, err error) {
	if len(text) >= 2 {
		if end := 2 + int(binary.BigEndian.Uint16([]byte(text[:2]))); end <= len(text) {
			return text[2:end], text[end:], nil
		}
	}
	return "", "", errBadRecord
}

// ordinal writes a number so that keys sort by it.
func ordinal(number uint64) string { return string(binary.BigEndian.AppendUint64(nil, number)) }

// cutOrdinal undoes ordinal.
func cutOrdinal(text string) (number uint64, rest string, err error) {
	if len(text) < numberSize {
		return 0, "", errBadRecord
	}
	return binary.BigEndian.Uint64([]byte(text[:numberSize])), text[numberSize:], nil
}

var errBadRecord = fault.Errorf(fault.Corrupt, "a stored record of a chain is cut short")

// within is the start of a chain's keys in a table.
func within(table string, chain Name) string { return table + prefixed(string(chain)) }

// digestOf returns the 32 bytes that a hash spells, with or without its algorithm.
func digestOf(hash string) (string, bool) {
	digest, err := hex.DecodeString(hash[strings.IndexByte(hash, ':')+1:])
	return string(digest), err == nil && len(digest) == 32
}
