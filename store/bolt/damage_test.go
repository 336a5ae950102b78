package bolt

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/journal"
	"github.com/cairn/cairn/store/storetest"
)

const firstSegment = JournalName + "/00000001-0.seg"

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

// used returns a closed repository of several segments, and its model.
func used(t *testing.T) (string, *storetest.Workload, *storetest.Model) {
	dir, workload := create(t), storetest.NewWorkload(t, 7)
	model := workload.NewModel()
	r := open(t, dir, Options{segmentSize: 2000})
	work(t, r, workload, model, 20)
	must(t, r.Close())
	return dir, workload, model
}

func flipBodyBit(t *testing.T, r *Repository, id codec.ID) {
	places, _, err := r.locate([]codec.ID{id})
	must(t, err)
	at := places[0].location
	must(t, r.Close())
	segment := readFile(t, r.dir, firstSegment)
	segment[at.Offset+int64(at.Length)/2] ^= 4
	writeFile(t, segment, r.dir, firstSegment)
}

func TestDamagedBodyCostsOneObjectAndIsHealed(t *testing.T) {
	target := storetest.Artifact(t, "neighbour")
	for name, victim := range map[string]codec.Object{
		"plain":            storetest.Artifact(t, storetest.Noise(5000)),
		"compressed":       storetest.Artifact(t, fmt.Sprintf("%x", storetest.Noise(5000))),
		"large compressed": storetest.Artifact(t, fmt.Sprintf("%x", storetest.Noise(2<<20))),
		"linking":          storetest.Linker(t, target.ID),
	} {
		for _, story := range []string{"read first", "put blindly", "catalogue lost"} {
			t.Run(name+"/"+story, func(t *testing.T) {
				dir := create(t)
				r := open(t, dir, Options{})
				storetest.Put(t, r, true, victim, target)
				flipBodyBit(t, r, victim.ID)
				if story == "catalogue lost" {
					must(t, os.Remove(filepath.Join(dir, catalogueName)))
				}
				r = open(t, dir, Options{})
				if story != "put blindly" {
					_, err := storetest.Get(r, victim.ID)
					wantError(t, err, fault.Corrupt)
					if !storetest.Stat(t, r, victim.ID).Damaged {
						t.Error("the damage is not remembered")
					}
				}
				storetest.Put(t, r, false, victim)
				must(t, r.Close())

				r = open(t, dir, Options{})
				for _, object := range []codec.Object{victim, target} {
					_, err := storetest.Get(r, object.ID)
					must(t, err)
				}
				stats, err := r.Stats(t.Context())
				must(t, err)
				if !storetest.Stat(t, r, victim.ID).Pinned || stats.Objects != 2 || len(storetest.Referrers(t, r, target.ID)) != len(victim.Links) {
					t.Error("healing changed the pin, the count or the referrers")
				}
			})
		}
	}
}

func TestDeletingADamagedObjectDropsItsLinks(t *testing.T) {
	dir := create(t)
	r := open(t, dir, Options{})
	victim, other := storetest.Linker(t, codec.ID{1}, codec.ID{2}), storetest.Linker(t, codec.ID{1})
	storetest.Put(t, r, false, victim, other)
	flipBodyBit(t, r, victim.ID)
	r = open(t, dir, Options{})
	storetest.Update(t, r, func(tx store.Tx) error { return tx.DeleteObject(victim.ID) })
	got := slices.Concat(storetest.Referrers(t, r, codec.ID{1}), storetest.Referrers(t, r, codec.ID{2}))
	if !slices.Equal(got, []codec.ID{other.ID}) {
		t.Errorf("referrers left: %v", got)
	}
}

func TestUnfitCatalogueIsRebuilt(t *testing.T) {
	dir, workload, model := used(t)
	stale, fork := readFile(t, dir, catalogueName), copyOf(t, dir)
	for _, branch := range []string{dir, fork} {
		r := open(t, branch, Options{})
		tx := workload.Next()
		must(t, tx.Run(r, nil))
		if branch == dir {
			model.Apply(tx)
		}
		must(t, r.Close())
	}
	current := readFile(t, dir, catalogueName)
	for name, content := range map[string][]byte{
		"missing":         nil,
		"empty":           {},
		"stale":           stale,
		"foreign":         readFile(t, create(t), catalogueName),
		"of a copy":       readFile(t, fork, catalogueName),
		"not a database":  []byte(storetest.Noise(100_000)),
		"cut":             current[:2*os.Getpagesize()],
		"its data zeroed": slices.Concat(current[:2*os.Getpagesize()], make([]byte, len(current))),
	} {
		t.Run(name, func(t *testing.T) {
			dir := copyOf(t, dir)
			must(t, os.Remove(filepath.Join(dir, catalogueName)))
			if content != nil {
				writeFile(t, content, dir, catalogueName)
			}
			must(t, model.Compare(open(t, dir, Options{})))
		})
	}
}

func TestJournalDamageIsReportedAndKept(t *testing.T) {
	original, _, model := used(t)
	must(t, os.Remove(filepath.Join(original, catalogueName)))
	segments, err := filepath.Glob(filepath.Join(original, JournalName, "*.seg"))
	must(t, err)
	refused := 0
	for _, path := range []string{segments[0], segments[len(segments)-1]} {
		clean := readFile(t, path)
		for at := 0; at < len(clean); at += 23 {
			dir, damaged := copyOf(t, original), bytes.Clone(clean)
			damaged[at] ^= 1 << (at % 8)
			writeFile(t, damaged, dir, JournalName, filepath.Base(path))
			r, err := Open(dir, Options{})
			if err != nil {
				refused++
				wantError(t, err, fault.Corrupt)
				if !bytes.Equal(readFile(t, dir, JournalName, filepath.Base(path)), damaged) {
					t.Fatalf("byte %d: the damaged segment was changed", at)
				}
				continue
			}
			// The links of a damaged body cannot be derived, so only damage
			// that is reported may make the repository differ.
			if err := model.Compare(r); err != nil && !errors.Is(err, fault.Corrupt) {
				t.Fatalf("byte %d of %s: %v", at, path, err)
			}
			must(t, r.Close())
		}
	}
	if refused == 0 {
		t.Error("no flip was refused")
	}
}

func TestLostJournalIsReported(t *testing.T) {
	original, _, _ := used(t)
	segments, err := filepath.Glob(filepath.Join(original, JournalName, "*.seg"))
	must(t, err)
	last := filepath.Join(JournalName, filepath.Base(segments[len(segments)-1]))
	for name, harm := range map[string]func(dir string) error{
		"first segment":    func(dir string) error { return os.Remove(filepath.Join(dir, firstSegment)) },
		"last segment":     func(dir string) error { return os.Remove(filepath.Join(dir, last)) },
		"last segment cut": func(dir string) error { return os.Truncate(filepath.Join(dir, last), 60) },
		"whole directory":  func(dir string) error { return os.RemoveAll(filepath.Join(dir, JournalName)) },
		"last segment and the catalogue": func(dir string) error {
			return errors.Join(os.Remove(filepath.Join(dir, last)), os.Remove(filepath.Join(dir, catalogueName)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := copyOf(t, original)
			must(t, harm(dir))
			_, err := Open(dir, Options{})
			wantError(t, err, fault.Corrupt)
		})
	}
}

// A torn body that holds a copy of the journal has marks in it that would be
// good at their own offsets.
func TestTornGroupIsSetAsideWhateverItHolds(t *testing.T) {
	dir, workload := create(t), storetest.NewWorkload(t, 3)
	model := workload.NewModel()
	r := open(t, dir, Options{noUpkeep: true})
	work(t, r, workload, model, 3)
	frames := readFile(t, dir, firstSegment)[:400]
	storetest.Put(t, r, true, storetest.Artifact(t, string(frames)+"the end"))
	kill(r)
	torn, _, _ := bytes.Cut(readFile(t, dir, firstSegment), []byte("the end"))
	writeFile(t, torn, dir, firstSegment)

	must(t, model.Compare(open(t, dir, Options{})))
	aside, err := filepath.Glob(filepath.Join(dir, firstSegment+".torn-*"))
	if err != nil || len(aside) != 1 || !bytes.Contains(readFile(t, aside[0]), frames) {
		t.Errorf("the torn group was not kept: %v, %v", aside, err)
	}
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	dir := create(t)
	segment := readFile(t, dir, firstSegment)
	segment[8]++
	binary.LittleEndian.PutUint32(segment[12:], crc32.Checksum(segment[:12], castagnoli))
	writeFile(t, segment, dir, firstSegment)
	writeFile(t, []byte("of a later kind"), dir, catalogueName)

	_, err := Open(dir, Options{})
	wantError(t, err, journal.ErrNewerFormat)
	if !strings.Contains(err.Error(), "format 2") {
		t.Errorf("the error does not name the format: %v", err)
	}
	if !bytes.Equal(readFile(t, dir, firstSegment), segment) || string(readFile(t, dir, catalogueName)) != "of a later kind" {
		t.Error("the repository was changed")
	}
}
