package check

import (
	"crypto/sha256"

	"github.com/cairn/cairn/receipts/oer"
)

// Facts is what a receipt says of its work. Its texts keep the whole receipt in memory.
type Facts struct {
	Digest     Digest
	Capability string
	Output     string
	Wasted     bool
	Grade      oer.Grade
	Joules     oer.Decimal
	HasJoules  bool
}

// Digest is the SHA-256 of a receipt's canonical JSON, signature included.
type Digest [sha256.Size]byte

func factsOf(r *oer.Receipt, verdict *oer.Verdict) Facts {
	return Facts{
		Digest: sha256.Sum256(r.JSON()), Capability: r.Capability(), Output: r.Output(), Wasted: r.Wasted(),
		Grade: r.Grade(), Joules: verdict.Joules, HasJoules: verdict.HasJoules,
	}
}

// Matches reports whether text is that receipt, however it is spelled.
func (d Digest) Matches(text []byte) bool {
	if sha256.Sum256(text) == d {
		return true
	}
	receipt, err := oer.Parse(text)
	if err != nil {
		return false
	}
	_, err = receipt.Canonical() // refuses the members that JSON leaves out
	return err == nil && sha256.Sum256(receipt.JSON()) == d
}
