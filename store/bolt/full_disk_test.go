package bolt

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/journal"
	"github.com/cairn/cairn/store/journal/journaltest"
	"github.com/cairn/cairn/store/storetest"
)

// A checkpoint or another program can fill the disk between two looks at it.
func TestUnpinningWorksWhenTheDiskFillsAtTheEndOfASegment(t *testing.T) {
	const segmentSize = 1000
	disk, dir := journaltest.NewDisk(1), t.TempDir()
	must(t, journal.Create(disk, [16]byte{1}))
	options := Options{fs: disk, segmentSize: segmentSize, noUpkeep: true}
	r := open(t, dir, options)
	object := storetest.Artifact(t, strings.Repeat("x", segmentSize*7/10))
	storetest.Put(t, r, true, object)
	storetest.Update(t, r, func(tx store.Tx) error { return tx.SetRecord("past the end", make([]byte, segmentSize*2/10)) })
	r.checkDisk()

	disk.LeaveRoom(0)
	storetest.Update(t, r, func(tx store.Tx) error { return tx.SetPinned(object.ID, false) })
	wantError(t, r.Update(t.Context(), func(tx store.Tx) error { return tx.SetRecord("more", nil) }), fault.NoSpace)

	kill(r)
	if info := storetest.Stat(t, open(t, dir, options), object.ID); !info.Stored || info.Pinned {
		t.Errorf("after a restart the object is %+v", info)
	}
}
