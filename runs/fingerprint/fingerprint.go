// Package fingerprint computes the digest by which two terminal writes of a
// run are compared: the SHA-256 of the status and the finish time, as in
//
//	xrun-terminal:v2|2|10:finishedAt20:1788171347.0000000006:status9:COMPLETED
//
// Digests are stored for ever, so these bytes never change.
package fingerprint

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"
)

// Version is the tag that starts every preimage.
const Version = "xrun-terminal:v2"

// Of returns the digest, in lowercase hex, of ending a run with a terminal
// status at an instant. The time's zone does not count.
func Of(status string, finishedAt time.Time) string {
	var preimage [128]byte
	var digits [2 * sha256.Size]byte
	sum := sha256.Sum256(AppendPreimage(preimage[:0], status, finishedAt))
	hex.Encode(digits[:], sum[:])
	return string(digits[:])
}

// Matches reports whether a stored digest is that of this write. The version
// is hashed too, so a digest of any other version matches nothing.
func Matches(stored, status string, finishedAt time.Time) bool {
	return stored == Of(status, finishedAt)
}

// AppendPreimage appends the text that Of hashes.
func AppendPreimage(dst []byte, status string, finishedAt time.Time) []byte {
	var buffer [32]byte
	instant := strconv.AppendInt(buffer[:0], finishedAt.Unix(), 10)
	point := len(instant)
	// Adding 1e9 pads to nine digits, and its leading 1 makes room for the point.
	instant = strconv.AppendInt(instant, 1e9+int64(finishedAt.Nanosecond()), 10)
	instant[point] = '.'

	dst = append(dst, Version+"|2|"...)
	dst = appendToken(appendToken(dst, "finishedAt"), instant)
	return appendToken(appendToken(dst, "status"), status)
}

func appendToken[T string | []byte](dst []byte, text T) []byte {
	return append(append(strconv.AppendInt(dst, int64(len(text)), 10), ':'), text...)
}
