package bolt

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/storetest"
)

const frozenDir = "../../testdata/format1"

var freezeInto = flag.String("freeze", "", "write a sample repository of the present format into this new directory")

// The frozen repository has every kind of frame and change. It is never made
// again: whatever opens it today must open it for ever.
func TestFrozenFormat1(t *testing.T) {
	if *freezeInto != "" {
		freeze(t)
	}
	want := string(readFile(t, frozenDir, "contents.txt"))
	for _, rebuild := range []bool{false, true} {
		dir := copyOf(t, filepath.Join(frozenDir, "repository"))
		if rebuild {
			must(t, os.Remove(filepath.Join(dir, catalogueName)))
		}
		r := open(t, dir, Options{})
		if got := contents(t, r); got != want {
			t.Errorf("rebuild=%v: the repository holds\n%s\nwant\n%s", rebuild, got, want)
		}
		storetest.Put(t, r, true, storetest.Artifact(t, "a later write"))
	}
}

func freeze(t *testing.T) {
	dir := filepath.Join(*freezeInto, "repository")
	must(t, os.Mkdir(*freezeInto, 0o755))
	must(t, os.Mkdir(dir, 0o755))
	must(t, Create(dir))
	now := time.Date(2027, 1, 2, 3, 4, 5, 6, time.UTC)
	r := open(t, dir, Options{segmentSize: 600, Now: func() time.Time { now = now.Add(time.Second); return now }})
	plain, compressed := storetest.Artifact(t, "hello\n"), storetest.Artifact(t, strings.Repeat("cairn ", 400_000))
	directory, err := codec.State{Entries: []codec.Entry{
		{Name: "hello.txt", Kind: codec.KindFile, ID: plain.ID}, {Name: "large.txt", Kind: codec.KindFile, ID: compressed.ID},
	}}.Encode()
	must(t, err)
	deleted, foreign := storetest.Linker(t, plain.ID), storetest.Linker(t, directory.ID, codec.ID{1})
	storetest.Put(t, r, false, plain, compressed, directory, deleted)
	storetest.Put(t, r, true, foreign, directory)
	for _, value := range []string{"first", "second"} {
		storetest.Update(t, r, func(tx store.Tx) error {
			_, err := tx.Append("sample", []byte(value))
			return errors.Join(err, tx.SetRecord("sample/kept", []byte(value)), tx.SetRecord("sample/dropped", nil))
		})
		r.seal()
	}
	storetest.Update(t, r, func(tx store.Tx) error {
		return errors.Join(tx.DeleteObject(deleted.ID), tx.DeleteRecord("sample/dropped"), tx.SetPinned(foreign.ID, false))
	})
	writeFile(t, []byte(contents(t, r)), *freezeInto, "contents.txt")
	must(t, r.Close())
}

func contents(t *testing.T, r *Repository) string {
	var text strings.Builder
	stats, err := r.Stats(t.Context())
	must(t, err)
	fmt.Fprintf(&text, "repository %s: %d objects, %d bytes\n", r.ID(), stats.Objects, stats.ObjectBytes)
	must(t, r.View(t.Context(), func(s store.Snapshot) error {
		for info, err := range s.Objects(store.Query{}) {
			must(t, err)
			_, err = s.Get(info.ID)
			must(t, err)
			fmt.Fprintf(&text, "object %s %s %d size=%d links=%d pinned=%v put=%s referrers=%v\n", info.ID, info.Type, info.Version,
				info.Size, info.Links, info.Pinned, info.PutAt.Format(time.RFC3339Nano), storetest.Referrers(t, r, info.ID))
		}
		for record, err := range s.Records("", "") {
			must(t, err)
			fmt.Fprintf(&text, "record %q %q\n", record.Key, record.Value)
		}
		for entry, err := range s.Entries("sample", 0) {
			must(t, err)
			fmt.Fprintf(&text, "entry %d %q\n", entry.Number, entry.Value)
		}
		return nil
	}))
	return text.String()
}
