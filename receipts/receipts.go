// Package receipts keeps chains of OER receipts in a repository, with the
// records they cite, their ledger closes and the signers that are trusted.
//
// Whatever is stored has been checked, so a stored chain verifies, but for a
// ledger mismatch that someone chose to record. Nothing is ever changed or
// removed, which is why a long read may take many short snapshots.
package receipts

import (
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/receipts/keys"
	"github.com/cairn/cairn/store"
)

// Keeper applies the rules of chains to one repository. It is safe for
// concurrent use.
type Keeper struct {
	repo   store.Repository
	ring   *keys.Ring
	suffix string // of the chains that begin here

	rotation sync.Mutex             // keeps the ring in step with the trusted signers
	signer   atomic.Pointer[Signer] // the last that was found to be trusted
}

// NewKeeper touches neither the repository nor the ring.
func NewKeeper(repo store.Repository, ring *keys.Ring) *Keeper {
	return &Keeper{repo: repo, ring: ring, suffix: "@" + repo.ID().String()[:suffixDigits]}
}
