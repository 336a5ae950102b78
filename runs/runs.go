// Package runs keeps runs in a repository: their headers and invocations, the
// terminal write with its outcome, receipt and event, and the indexes that list
// them. The rules themselves are in package run.
package runs

import (
	"time"

	"github.com/cairn/cairn/receipts"
	"github.com/cairn/cairn/store"
)

// Keeper applies the rules of runs to one repository. It is safe for
// concurrent use.
type Keeper struct {
	repo     store.Repository
	receipts *receipts.Keeper
	now      func() time.Time
	recent   recent
}

// NewKeeper does not touch the repository. chains must keep the same one.
func NewKeeper(repo store.Repository, chains *receipts.Keeper) *Keeper {
	return &Keeper{repo: repo, receipts: chains, now: time.Now}
}
