package oer

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha512"
	"encoding/hex"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"filippo.io/edwards25519"
)

func TestABusyKeyAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	scalar := func() *edwards25519.Scalar {
		var wide [64]byte
		_, _ = random.Read(wide[:])
		s, _ := edwards25519.NewScalar().SetUniformBytes(wide[:])
		return s
	}
	encoded, _ := hex.DecodeString("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05")
	orderEight, _ := new(edwards25519.Point).SetBytes(encoded)
	order, _ := new(big.Int).SetString("7237005577332262213973186563042994240857116359379907606001950938285454250989", 10)

	// Under a key of mixed order, only about one honest signature in eight holds.
	for _, torsion := range []*edwards25519.Point{edwards25519.NewIdentityPoint(), orderEight} {
		secret := scalar()
		point := new(edwards25519.Point).ScalarBaseMult(secret)
		key, err := NewPublicKey(point.Add(point, torsion).Bytes())
		if err != nil {
			t.Fatal(err)
		}
		accepted := 0
		for i := range 2 * busyAfter {
			message, nonce := scalar().Bytes(), scalar()
			r := new(edwards25519.Point).ScalarBaseMult(nonce).Bytes()
			digest := sha512.Sum512(slices.Concat(r, key.Bytes(), message))
			challenge, _ := edwards25519.NewScalar().SetUniformBytes(digest[:])
			s := challenge.MultiplyAdd(challenge, secret, nonce).Bytes()

			honest := slices.Concat(r, s)
			flipped := bytes.Clone(honest)
			flipped[i/4%64] ^= 1 << (i%4 + i/256*4)
			slices.Reverse(s)
			new(big.Int).Add(new(big.Int).SetBytes(s), order).FillBytes(s)
			slices.Reverse(s)
			for _, signature := range [][]byte{honest, flipped, slices.Concat(r, s)} {
				want := ed25519.Verify(key.Bytes(), message, signature)
				if key.Verify(string(message), hex.EncodeToString(signature)) != want {
					t.Fatalf("key %v, message %x, signature %x: want %v", key, message, signature, want)
				}
				if want {
					accepted++
				}
			}
		}
		if accepted < busyAfter/8 || recentKeys[key.bytes[0]>>4].Load().negated.Load() == nil {
			t.Errorf("the table was not tested: %d signatures held", accepted)
		}
	}
}
