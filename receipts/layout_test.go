package receipts

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cairn/cairn/store"
)

// What is stored is read for ever, so the golden file may gain lines but no
// line of it may change.
func TestStoredBytesArePinned(t *testing.T) {
	f := history(t)
	elsewhere := newFixture(t, 1)
	_, err := f.Import(t.Context(), "cut@0123456789ab", strings.NewReader(elsewhere.spend("1", "2")[1]))
	must(t, err)

	var got strings.Builder
	must(t, f.repo.View(t.Context(), func(snapshot store.Snapshot) error {
		for record, err := range snapshot.Records("", "") {
			must(t, err)
			fmt.Fprintf(&got, "%+q %+q\n", record.Key, record.Value)
		}
		for _, log := range []string{"cR" + string(f.chain), "cC" + string(f.chain), "cRcut@0123456789ab"} {
			for entry, err := range snapshot.Entries(log, 0) {
				must(t, err)
				fmt.Fprintf(&got, "%s %d %s\n", log, entry.Number, entry.Value)
			}
		}
		return nil
	}))
	want, err := os.ReadFile("testdata/stored.txt")
	must(t, err)
	if got.String() != string(want) {
		t.Errorf("the store holds:\n%s", got.String())
	}
}
