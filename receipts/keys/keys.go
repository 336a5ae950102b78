// Package keys reads and writes Ed25519 signing keys in OpenSSH format, and
// keeps a repository's private keys in a directory.
//
// No error of this package quotes any part of a private key.
package keys

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/hex"
	"encoding/pem"
	"errors"

	"golang.org/x/crypto/ssh"

	"github.com/cairn/cairn/codec/fault"
)

// MaxFileSize is far more than any Ed25519 key file holds.
const MaxFileSize = 16 << 10

// Generate draws a new private key.
func Generate() ed25519.PrivateKey {
	seed := make([]byte, ed25519.SeedSize)
	_, _ = rand.Read(seed) // never fails
	return ed25519.NewKeyFromSeed(seed)
}

// Public returns the public half of a key.
func Public(private ed25519.PrivateKey) ed25519.PublicKey {
	return private.Public().(ed25519.PublicKey)
}

// DefaultSigner names a key after itself, so that no two repositories choose
// one name for different keys.
func DefaultSigner(public ed25519.PublicKey) string {
	return "cairn-" + hex.EncodeToString(public[:8])
}

// Marshal writes a key as ssh-keygen does, with no passphrase.
func Marshal(private ed25519.PrivateKey) ([]byte, error) {
	block, err := ssh.MarshalPrivateKey(private, "cairn")
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(block), nil
}

// Parse reads a private key file in OpenSSH or PKCS #8 format.
func Parse(file []byte) (ed25519.PrivateKey, error) {
	parsed, err := ssh.ParseRawPrivateKey(file)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return nil, fault.Errorf(fault.Invalid, "the private key has a passphrase, which a daemon cannot ask for: remove it from a copy with `ssh-keygen -p -N '' -f COPY`")
	}
	if err != nil { // its text may quote the file
		return nil, fault.Errorf(fault.Invalid, "not a private key in OpenSSH format")
	}
	var private ed25519.PrivateKey
	switch key := parsed.(type) {
	case *ed25519.PrivateKey:
		private = *key
	case ed25519.PrivateKey:
		private = key
	default:
		return nil, errOtherAlgorithm
	}
	// The format has no checksum, and a key whose halves disagree makes
	// signatures that nobody can verify.
	if !private.Equal(ed25519.NewKeyFromSeed(private.Seed())) {
		return nil, fault.Errorf(fault.Invalid, "the private key does not match the public key stored with it")
	}
	return private, nil
}

// IsPrivate reports whether a file claims to hold a private key of any kind.
func IsPrivate(file []byte) bool { return bytes.Contains(file, []byte("PRIVATE KEY-----")) }

// ParsePublic reads the .pub file that ssh-keygen writes.
func ParsePublic(file []byte) (ed25519.PublicKey, error) {
	parsed, _, _, _, err := ssh.ParseAuthorizedKey(file)
	if err != nil {
		return nil, fault.Errorf(fault.Invalid, "not a public key in OpenSSH format")
	}
	if parsed.Type() != ssh.KeyAlgoED25519 {
		return nil, errOtherAlgorithm
	}
	return parsed.(ssh.CryptoPublicKey).CryptoPublicKey().(ed25519.PublicKey), nil
}

var errOtherAlgorithm = fault.Errorf(fault.Invalid, "not an Ed25519 key: make one with `ssh-keygen -t ed25519`")
