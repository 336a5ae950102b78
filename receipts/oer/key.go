package oer

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"unicode/utf8"

	"filippo.io/edwards25519"

	"github.com/cairn/cairn/codec/fault"
)

// PublicKey is an Ed25519 key that passed the strict decoding of §5. Keys can
// be compared with ==. The zero value stands for one that failed: it verifies nothing.
type PublicKey struct {
	bytes [ed25519.PublicKeySize]byte
	sound bool
}

// Keys maps signers to their keys.
type Keys map[string]PublicKey

// ParsePublicKey reads 64 lowercase hexadecimal digits.
func ParsePublicKey(s string) (PublicKey, error) {
	var raw [ed25519.PublicKeySize]byte
	if !decodeLowerHex(raw[:], s) {
		return PublicKey{}, fault.Errorf(fault.Invalid, "a public key is 64 lowercase hexadecimal digits")
	}
	return NewPublicKey(raw[:])
}

// NewPublicKey refuses the keys that crypto/ed25519 accepts and §5 does not.
func NewPublicKey(raw ed25519.PublicKey) (PublicKey, error) {
	point, err := new(edwards25519.Point).SetBytes(raw)
	if err != nil || !bytes.Equal(point.Bytes(), raw) {
		return PublicKey{}, fault.Errorf(fault.Invalid, "the public key is not the canonical encoding of an Ed25519 point")
	}
	if point.MultByCofactor(point).Equal(edwards25519.NewIdentityPoint()) == 1 {
		return PublicKey{}, fault.Errorf(fault.Invalid, "the public key is of small order, so anyone could sign under it")
	}
	return PublicKey{bytes: [ed25519.PublicKeySize]byte(raw), sound: true}, nil
}

// Sound reports whether k is a key, not the zero value.
func (k PublicKey) Sound() bool { return k.sound }

func (k PublicKey) Bytes() ed25519.PublicKey { return k.bytes[:] }

func (k PublicKey) String() string { return hex.EncodeToString(k.bytes[:]) }

// Verify checks a signature written as 128 lowercase hexadecimal digits.
func (k PublicKey) Verify(message, signature string) bool {
	var raw [ed25519.SignatureSize]byte
	return k.sound && decodeLowerHex(raw[:], signature) && k.verify([]byte(message), &raw)
}

// Signer is a private key and the name it signs under.
type Signer struct {
	name   string
	public PublicKey
	sign   func(message []byte) []byte // a closure, so that no format verb prints the key
}

func NewSigner(name string, key ed25519.PrivateKey) (*Signer, error) {
	if name == "" || !utf8.ValidString(name) {
		return nil, fault.Errorf(fault.Invalid, "a signer's name is UTF-8 text, and not empty")
	}
	if len(key) != ed25519.PrivateKeySize {
		return nil, fault.Errorf(fault.Invalid, "not an Ed25519 private key")
	}
	own := ed25519.NewKeyFromSeed(key.Seed())
	if !own.Equal(key) {
		return nil, fault.Errorf(fault.Invalid, "the private key is damaged: its two halves do not match")
	}
	public, err := NewPublicKey(own.Public().(ed25519.PublicKey))
	if err != nil {
		return nil, err
	}
	return &Signer{name, public, func(message []byte) []byte { return ed25519.Sign(own, message) }}, nil
}

func (s *Signer) Name() string { return s.name }

func (s *Signer) PublicKey() PublicKey { return s.public }

// Sign returns a signature in hexadecimal. A message that is not a receipt's
// hash must start with a domain of its own.
func (s *Signer) Sign(message string) string { return hex.EncodeToString(s.sign([]byte(message))) }
