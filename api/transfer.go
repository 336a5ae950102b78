package api

// Limits on the bodies of a transfer.
const (
	MaxArchiveSize   = 1 << 40 // bytes in an archive that is imported
	MaxInventorySize = 4 << 30 // bytes in an inventory: about 60 million objects, runs and receipts
)

// Transferred counts what an import, a sync or a backup added to a repository.
type Transferred struct {
	Objects      uint64 `json:"objects"`
	ObjectBytes  uint64 `json:"object_bytes"`
	Runs         uint64 `json:"runs"`
	RunsAdvanced uint64 `json:"runs_advanced"` // which were stored as running
	Receipts     uint64 `json:"receipts"`
	Closes       uint64 `json:"closes"`
	// These three were in the archive, and already stored.
	KnownObjects  uint64 `json:"known_objects"`
	KnownRuns     uint64 `json:"known_runs"`
	KnownReceipts uint64 `json:"known_receipts"`
	Pinned        uint64 `json:"pinned"`
	// Unresolved counts the absent objects that other producers' objects link to.
	Unresolved uint64 `json:"unresolved"`
	// These three are 0 unless it was a backup.
	Unpinned   uint64 `json:"unpinned"`
	RefChanges uint64 `json:"ref_changes"`
	Keys       uint64 `json:"keys"`
}
