package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/cairn/cairn/codec/fault"
)

const runCount = 300

func runKey(i int) string { return fmt.Sprintf("%srun/%04d", recordTable, i) }

// catalogueOfRuns has free pages that hold intact older values.
func catalogueOfRuns(t *testing.T) (path string, content []byte) {
	path = filepath.Join(create(t), catalogueName)
	c, err := openCatalogue(path)
	must(t, err)
	for _, value := range []string{"running", "ended"} {
		var items []item
		for i := range runCount {
			items = append(items, newItem(runKey(i), []byte(value)))
		}
		must(t, c.write(items))
	}
	must(t, c.db.Close())
	return path, readFile(t, path)
}

// readRuns returns the damage that it met, and fails on a wrong answer.
func readRuns(t *testing.T, c *catalogue, what string) (damage error) {
	view, err := c.view()
	must(t, err)
	defer view.close()
	for i := range runCount {
		if value, _, err := view.get(runKey(i)); errors.Is(err, fault.Corrupt) {
			damage = err
		} else if value != "ended" {
			t.Fatalf("%s: %s reads as %q, %v", what, runKey(i), value, err)
		}
	}
	scan, err := view.scan(runKey(0))
	for i := 0; i < runCount && err == nil; i++ {
		if scan.key != runKey(i) || scan.value != "ended" {
			t.Fatalf("%s: a scan has %q=%q for %s", what, scan.key, scan.value, runKey(i))
		}
		err = scan.next()
	}
	return errors.Join(damage, err)
}

// Every bit is flipped in the start of each page, which holds its count and
// its first page numbers, and some in the rest. The two meta pages have
// bbolt's own checksum.
func TestFlippedBitNeverGivesAWrongAnswer(t *testing.T) {
	path, clean := catalogueOfRuns(t)
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	must(t, err)
	defer file.Close()
	pageSize, inUse, detected := os.Getpagesize(), len(bytes.TrimRight(clean, "\x00")), 0
	for bit := 2 * pageSize * 8; bit < inUse*8; bit++ {
		at := bit / 8
		if inPage := at % pageSize; (inPage < 8 || inPage >= 48) && bit%401 != 0 {
			continue
		}
		_, err := file.WriteAt([]byte{clean[at] ^ 1<<(bit%8)}, int64(at))
		must(t, err)
		c, err := openCatalogue(path)
		if err == nil {
			if err = c.checkPages(); err == nil {
				err = readRuns(t, c, fmt.Sprint("bit ", bit))
			}
			must(t, c.db.Close())
		}
		if err != nil {
			wantError(t, err, fault.Corrupt)
			detected++
		}
		_, err = file.WriteAt(clean[at:at+1], int64(at))
		must(t, err)
	}
	if detected < 500 {
		t.Errorf("only %d flips were noticed", detected)
	}
}

func TestWriteBesideDamageDoesNotHideIt(t *testing.T) {
	path, clean := catalogueOfRuns(t)
	writeFile(t, bytes.ReplaceAll(clean, []byte(runKey(100)), []byte(recordTable+"run/0300")), path)
	c, err := openCatalogue(path)
	must(t, err)
	defer c.db.Close()
	wantError(t, c.write([]item{newItem(runKey(100)+"x", nil)}), fault.Corrupt)
	wantError(t, readRuns(t, c, "after the write"), fault.Corrupt)
}
