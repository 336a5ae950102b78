package repo

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store/bolt"
)

var quiet = slog.New(slog.DiscardHandler)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRepository(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	_, err := Create(dir)
	check(t, err)
	return dir
}

func TestTwentyCreatesMakeOnePrivateRepository(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "repo")
	var creators atomic.Int32
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			if created, err := Create(dir); err != nil {
				t.Error(err)
			} else if created {
				creators.Add(1)
			}
		})
	}
	group.Wait()
	info, err := os.Stat(dir)
	check(t, err)
	if creators.Load() != 1 || !Exists(dir) || info.Mode().Perm() != 0o700 {
		t.Fatalf("%d creators, exists %t, mode %v", creators.Load(), Exists(dir), info.Mode())
	}
}

func TestCreateMakesAKeyAndOpenNeverDoes(t *testing.T) {
	dir := newRepository(t)
	paths, _ := filepath.Glob(filepath.Join(dir, "keys", "*.key"))
	if len(paths) != 1 {
		t.Fatalf("the keys are %v", paths)
	}
	for _, lost := range []bool{false, true} {
		opened, err := Open(dir, quiet)
		check(t, err)
		var trusted int
		for _, err := range opened.Receipts.Keys(t.Context(), "") {
			check(t, err)
			trusted++
		}
		if _, err = opened.Receipts.Signer(t.Context()); trusted != 1 || errors.Is(err, fault.Corrupt) != lost {
			t.Errorf("lost %t: %d keys are trusted, and signing gives %v", lost, trusted, err)
		}
		check(t, errors.Join(opened.Close(), os.RemoveAll(paths[0])))
		_, err = Create(dir)
		check(t, err)
	}
}

func TestACreateThatWasCutShortIsFinished(t *testing.T) {
	// Each step of filling a directory is the last before a crash.
	steps := map[string]func(dir string) error{
		"the key":   func(string) error { return nil },
		"the store": bolt.Create,
		"the journal": func(dir string) error {
			return errors.Join(bolt.Create(dir), os.Remove(filepath.Join(dir, "cairn.db")))
		},
	}
	for last, fill := range steps {
		for _, createAgain := range []bool{true, false} {
			dir, crash := t.TempDir(), errors.New("crash")
			if _, err := createSigning(dir, func() error { return errors.Join(fill(dir), crash) }); !errors.Is(err, crash) {
				t.Fatal(err)
			}
			if createAgain || !Exists(dir) {
				_, err := Create(dir)
				check(t, err)
			}
			opened, err := Open(dir, quiet)
			check(t, err)
			_, err = opened.Receipts.Signer(t.Context())
			check(t, opened.Close())
			if paths, _ := filepath.Glob(filepath.Join(dir, "keys*", "*.key")); err != nil || len(paths) != 1 {
				t.Errorf("after %s: signing gives %v, and the keys are %v", last, err, paths)
			}
		}
	}
}

func TestRemovedKeysStayRemoved(t *testing.T) {
	dir := newRepository(t)
	check(t, os.RemoveAll(filepath.Join(dir, keysName)))
	_, err := Create(dir)
	check(t, err)
	opened, err := Open(dir, quiet)
	check(t, err)
	check(t, opened.Close())
	if paths, _ := filepath.Glob(filepath.Join(dir, "keys*")); paths != nil {
		t.Errorf("made %v", paths)
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	for _, name := range []string{"notes", "lock", "journal", "journal/monday.txt", "keys/mine.key"} {
		dir := t.TempDir()
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte("mine"), 0o600))
		if _, err := Create(dir); !errors.Is(err, fault.Invalid) {
			t.Errorf("%s: Create gave %v, want invalid", name, err)
		}
		if _, err := Open(dir, quiet); !errors.Is(err, ErrNoRepository) {
			t.Errorf("%s: Open gave %v, want ErrNoRepository", name, err)
		}
		entries, _ := os.ReadDir(dir)
		if content, _ := os.ReadFile(path); len(entries) != 1 || string(content) != "mine" {
			t.Errorf("%s now holds %q, in %v", name, content, entries)
		}
	}
}

func TestEitherHalfIsStillARepository(t *testing.T) {
	for _, name := range []string{"cairn.db", "journal"} {
		dir := newRepository(t)
		check(t, os.Rename(filepath.Join(dir, name), filepath.Join(dir, "aside")))
		if !Exists(dir) {
			t.Errorf("no repository without %s", name)
		}
	}
}

func TestDeletedLockOrJournalIsNoticed(t *testing.T) {
	for _, name := range []string{lockName, "journal"} {
		dir := newRepository(t)
		// The first opening writes, which would leave Close a journal to seal.
		opened, err := Open(dir, quiet)
		check(t, err)
		check(t, opened.Close())
		opened, err = Open(dir, quiet)
		check(t, err)
		check(t, os.RemoveAll(filepath.Join(dir, name)))
		if err := opened.CheckPlace(); !errors.Is(err, ErrDisplaced) {
			t.Errorf("without %s: got %v, want ErrDisplaced", name, err)
		}
		check(t, opened.Close())
	}
}

func TestMistypedPathCreatesNothing(t *testing.T) {
	parent := t.TempDir()
	for _, dir := range []string{parent, filepath.Join(parent, "typo")} {
		if _, err := Open(dir, quiet); !errors.Is(err, ErrNoRepository) {
			t.Errorf("Open(%s): %v", dir, err)
		}
		if locked, err := Locked(dir); locked || err != nil {
			t.Errorf("Locked(%s): %t, %v", dir, locked, err)
		}
	}
	if entries, _ := os.ReadDir(parent); len(entries) != 0 {
		t.Fatalf("created %v", entries)
	}
}

func TestLockHolderAnnouncesItsSocket(t *testing.T) {
	dir := newRepository(t)
	usual, err := DefaultSocket(dir)
	check(t, err)
	expect := func(wantLocked bool, wantSocket string) {
		t.Helper()
		locked, err := Locked(dir)
		check(t, err)
		socket, err := SocketOf(dir)
		check(t, err)
		if locked != wantLocked || socket != wantSocket {
			t.Fatalf("locked %t at %s, want %t at %s", locked, socket, wantLocked, wantSocket)
		}
	}
	for range 2 { // the second holder must not inherit the first one's socket
		opened, err := Open(dir, quiet)
		check(t, err)
		expect(true, usual)
		check(t, opened.Announce("/elsewhere.sock"))
		if _, err := Open(dir, quiet); !errors.Is(err, ErrLocked) {
			t.Fatalf("a second Open: %v", err)
		}
		expect(true, "/elsewhere.sock")
		check(t, opened.Close())
		expect(false, usual)
	}
}

func TestMovedRepositoryDisownsItsDaemon(t *testing.T) {
	dir, moved := newRepository(t), filepath.Join(t.TempDir(), "moved")
	opened, err := Open(dir, quiet)
	check(t, err)
	defer func() { check(t, opened.Close()) }()
	check(t, opened.Announce(filepath.Join(dir, "cairn.sock")))
	check(t, opened.CheckPlace())

	check(t, os.Rename(dir, moved))
	usual, err := DefaultSocket(moved)
	check(t, err)
	for _, oldPath := range []string{"absent", "another repository"} {
		if err := opened.CheckPlace(); !errors.Is(err, ErrDisplaced) {
			t.Errorf("%s: got %v, want ErrDisplaced", oldPath, err)
		}
		if socket, err := SocketOf(moved); socket != usual {
			t.Errorf("%s: got %s (%v), want %s", oldPath, socket, err, usual)
		}
		_, err := Create(dir)
		check(t, err)
	}
}

func TestProbingNeverTurnsADaemonAway(t *testing.T) {
	dir := newRepository(t)
	var done atomic.Bool
	var group sync.WaitGroup
	defer group.Wait()
	defer done.Store(true)
	group.Go(func() {
		for !done.Load() {
			if _, err := Locked(dir); err != nil {
				t.Error(err)
			}
		}
	})
	for range 20 {
		opened, err := Open(dir, quiet)
		check(t, err)
		check(t, opened.Close())
	}
}

func TestDefaultSocketAtTheLengthLimit(t *testing.T) {
	fits := "/" + strings.Repeat("d", MaxSocketPath-len("//cairn.sock"))
	if socket, err := DefaultSocket(fits); err != nil || socket != fits+"/cairn.sock" {
		t.Fatalf("got %s, %v", socket, err)
	}
	first, err := DefaultSocket(fits + "1")
	check(t, err)
	second, err := DefaultSocket(fits + "2")
	check(t, err)
	if first == second || len(first) > MaxSocketPath {
		t.Fatalf("got %s and %s", first, second)
	}
}

func TestPrivateDirMustBePrivate(t *testing.T) {
	parent := t.TempDir()
	private, open, link := filepath.Join(parent, "private"), filepath.Join(parent, "open"), filepath.Join(parent, "link")
	check(t, ensurePrivateDir(private))
	check(t, ensurePrivateDir(open))
	check(t, os.Chmod(open, 0o755))
	check(t, os.Symlink(private, link))
	refused := []string{open, link}
	if os.Geteuid() == 0 {
		foreign := filepath.Join(parent, "foreign")
		check(t, ensurePrivateDir(foreign))
		check(t, os.Chown(foreign, 65534, -1))
		refused = append(refused, foreign)
	}
	for _, dir := range refused {
		if err := ensurePrivateDir(dir); !errors.Is(err, fault.Denied) {
			t.Errorf("%s: got %v, want denied", dir, err)
		}
	}
}
