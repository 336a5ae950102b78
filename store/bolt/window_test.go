package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store/journal"
	"github.com/cairn/cairn/store/storetest"
)

type readCounter struct {
	journal.FS
	reads *int
}

func (c readCounter) Open(name string, mode journal.Mode) (journal.File, error) {
	file, err := c.FS.Open(name, mode)
	if err != nil {
		return nil, err
	}
	return countedFile{file, c.reads}, nil
}

type countedFile struct {
	journal.File
	reads *int
}

func (f countedFile) ReadAt(p []byte, offset int64) (int, error) {
	*f.reads++
	return f.File.ReadAt(p, offset)
}

func TestNeighboursAreReadTogetherInAnyOrder(t *testing.T) {
	dir, reads := create(t), new(int)
	segments, err := journal.OpenDir(filepath.Join(dir, JournalName))
	must(t, err)
	t.Cleanup(func() { must(t, segments.Close()) })
	r := open(t, dir, Options{fs: readCounter{segments, reads}, segmentSize: windowSize / 4, noUpkeep: true})

	random, stored := rand.NewChaCha8([32]byte{1}), map[codec.ID][]byte{}
	var ids []codec.ID
	for batch := range 6 {
		var objects []codec.Object
		for i := range 200 {
			content := make([]byte, 500)
			if i == 100 {
				content = make([]byte, 2*maxWindowed)
			}
			_, _ = random.Read(content) // never fails
			object := storetest.Artifact(t, string(content))
			objects, ids, stored[object.ID] = append(objects, object), append(ids, object.ID), object.Bytes
		}
		storetest.Put(t, r, true, objects...)
		ids = append(ids, objects[7].ID, codec.Sum(fmt.Append(nil, "absent", batch)))
	}
	// The last goes through several windows.
	for _, repeats := range []int{1, 5} {
		var wanted []codec.ID
		for range repeats {
			wanted = append(wanted, ids...)
		}
		rand.New(random).Shuffle(len(wanted), func(i, j int) { wanted[i], wanted[j] = wanted[j], wanted[i] })
		*reads = 0
		must(t, r.GetObjects(t.Context(), wanted, func(i int, envelope []byte, err error) error {
			if want := stored[wanted[i]]; !bytes.Equal(envelope, want) || (want == nil) != errors.Is(err, fault.NotFound) {
				return fmt.Errorf("object %d came as %d bytes and %w", i, len(envelope), err)
			}
			return nil
		}))
		if *reads == 0 || *reads > len(wanted)/10 {
			t.Errorf("%d reads for %d objects", *reads, len(wanted))
		}
	}
}
