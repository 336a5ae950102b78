package oer

import (
	"crypto/sha256"
	"encoding/hex"
	"io"

	"lukechampine.com/blake3"

	"github.com/cairn/cairn/codec/fault"
)

// HashAlg is a value of hash_alg.
type HashAlg string

const (
	SHA256 HashAlg = "sha-256"
	BLAKE3 HashAlg = "blake3"
)

func (a HashAlg) known() bool { return a == SHA256 || a == BLAKE3 }

// Sum is H of §5. Any algorithm but BLAKE3 is taken for SHA-256.
func (a HashAlg) Sum(data []byte) string {
	written := make([]byte, 0, 80)
	if a == BLAKE3 {
		digest := blake3.Sum256(data)
		return string(hex.AppendEncode(append(written, "blake3:"...), digest[:]))
	}
	digest := sha256.Sum256(data)
	return string(hex.AppendEncode(append(written, "sha256:"...), digest[:]))
}

// decodeLowerHex fills dst, and reports whether s is its one lowercase spelling.
func decodeLowerHex(dst []byte, s string) bool {
	if len(s) != hex.EncodedLen(len(dst)) {
		return false
	}
	var spelling [128]byte
	_, err := hex.Decode(dst, append(spelling[:0], s...))
	return err == nil && string(hex.AppendEncode(spelling[:0], dst)) == s
}

// ContentHash names one object that a job delivered.
type ContentHash [32]byte

const objectDomain = "moq-jwp:object"

func HashContent(object []byte) ContentHash { return domainHash(objectDomain, object) }

// HashContentFrom is HashContent of a stream.
func HashContentFrom(object io.Reader) (sum ContentHash, err error) {
	hasher := domainHasher(objectDomain)
	if _, err := io.Copy(hasher, object); err != nil {
		return sum, err
	}
	hasher.Sum(sum[:0])
	return sum, nil
}

func domainHasher(domain string) *blake3.Hasher {
	hasher := blake3.New(len(ContentHash{}), nil)
	_, _ = hasher.Write(append([]byte(domain), 1)) // a hash never fails
	return hasher
}

func domainHash(domain string, parts ...[]byte) (sum ContentHash) {
	hasher := domainHasher(domain)
	for _, part := range parts {
		_, _ = hasher.Write(part) // a hash never fails
	}
	hasher.Sum(sum[:0])
	return sum
}

// OutputCommitment is the subject.output of a job that delivered these distinct
// objects in this order: the hash of one, or the Merkle root of several (§3).
func OutputCommitment(objects ...ContentHash) (string, error) {
	switch len(objects) {
	case 0:
		return "", fault.Errorf(fault.Invalid, "an output commitment needs at least one object")
	case 1:
		return hex.EncodeToString(objects[0][:]), nil
	}
	seen := make(map[ContentHash]bool, len(objects))
	level := make([]ContentHash, len(objects))
	for i, object := range objects {
		if seen[object] {
			return "", fault.Errorf(fault.Invalid, "output %d repeats an earlier one; a job's outputs must be distinct", i+1)
		}
		seen[object] = true
		level[i] = domainHash("moq-jwp:merkle-leaf", object[:])
	}
	for len(level) > 1 {
		if len(level)%2 == 1 {
			level = append(level, level[len(level)-1])
		}
		for i := range len(level) / 2 {
			level[i] = domainHash("moq-jwp:merkle-node", level[2*i][:], level[2*i+1][:])
		}
		level = level[:len(level)/2]
	}
	return hex.EncodeToString(level[0][:]), nil
}
