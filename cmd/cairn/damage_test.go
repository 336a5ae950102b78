package main

import (
	"bytes"
	endian "encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (u *user) segments() []string {
	u.Helper()
	segments, err := filepath.Glob(filepath.Join(u.repo, "journal", "*.seg"))
	u.check(err)
	return segments
}

// flipBit stops the daemon and damages the newest copy of content in the journal.
func (u *user) flipBit(content []byte) {
	u.Helper()
	u.ok("stop")
	segment := u.segments()[0]
	journal, err := os.ReadFile(segment)
	u.check(err)
	at := bytes.LastIndex(journal, content)
	if at < 0 {
		u.Fatal("the content is not in the journal")
	}
	journal[at+len(content)/2] ^= 1
	u.check(os.WriteFile(segment, journal, 0o600))
}

func TestFlippedBit(t *testing.T) {
	for _, heal := range [][]string{{"put", "good.cbor"}, {"add", "tree"}, {"add", "--resend", "tree"}} {
		t.Run(strings.Join(heal, " "), func(t *testing.T) {
			u := newUser(t)
			content := noise(1, 20_000)
			object := u.artifact(content)
			u.write("good.cbor", object.Bytes)
			u.write("tree/sub/data.bin", content)
			u.write("tree/other.txt", []byte("unharmed"))
			tree, id := u.ok("add", "tree"), object.ID.String()
			u.flipBit(content)

			for _, read := range [][]string{{"get", id}, {"get", "--json", id}, {"cat", tree + ":sub/data.bin"}} {
				if got := u.expect(u.run(nil, read...), 1, id, "heal"); got.stdout != "" {
					t.Fatalf("%s served %d bytes", read, len(got.stdout))
				}
			}
			u.contains(u.ok("cat", tree+":other.txt"), "unharmed")
			report := u.expect(u.run(nil, "verify", tree), 1, "add --resend")
			u.contains(report.stdout, "corrupt "+id, "at "+tree[:12]+":sub/data.bin\n", "failed: 1 finding")

			if heal[1] != "tree" {
				u.ok("stop") // these need no daemon that has seen the damage
			}
			u.ok(heal...)
			u.ok("stop")
			u.ok("verify", tree)
			if got := u.run(nil, "cat", id); got.stdout != string(content) {
				t.Errorf("not healed: %s", got.stderr)
			}
		})
	}
}

func TestLostCatalogueIsRebuilt(t *testing.T) {
	u := newUser(t)
	u.write("tree/sub/file", []byte("text"))
	tree := u.ok("add", "tree")
	u.ok("unpin", u.ok("add", u.write("loose", []byte("unpinned"))))
	before := u.ok("list", "--json")
	for name, lose := range map[string]func(string) error{
		"removed": os.Remove,
		"emptied": func(path string) error { return os.Truncate(path, 0) },
	} {
		u.ok("stop")
		u.check(lose(filepath.Join(u.repo, "cairn.db")))
		if after := u.ok("list", "--json"); after != before {
			t.Errorf("%s: listed\n%s\nwant\n%s", name, after, before)
		}
		u.ok("verify", tree)
	}
}

func TestDamagedJournalIsReportedAtOnce(t *testing.T) {
	u := newUser(t)
	u.ok("add", u.write("file", []byte("text")))
	u.ok("stop")
	u.check(os.Remove(u.segments()[0]))
	u.expect(u.run(nil, "list"), 1, "the daemon cannot start", "segment")
	u.expect(u.run(nil, "serve"), 1, "segment")
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	u := newUser(t)
	segment := u.segments()[0]
	journal, err := os.ReadFile(segment)
	u.check(err)
	// A segment starts with eight bytes of magic, the format, and their checksum.
	endian.LittleEndian.PutUint32(journal[8:], 99)
	endian.LittleEndian.PutUint32(journal[12:], crc32.Checksum(journal[:12], crc32.MakeTable(crc32.Castagnoli)))
	u.check(os.WriteFile(segment, journal, 0o600))

	u.expect(u.run(nil, "list"), 6, "format 99", "upgrade")
	after, err := os.ReadFile(segment)
	u.check(err)
	if _, err := os.Stat(filepath.Join(u.repo, "daemon.log")); err == nil || !bytes.Equal(after, journal) {
		t.Error("the repository was written to")
	}
}
