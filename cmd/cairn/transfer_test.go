package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/refs"
	"github.com/cairn/cairn/runs/run"
)

func (u *user) recordRun(name string) {
	u.Helper()
	u.ok("run", "start", name, "--input", u.write(name+".txt", []byte(name)))
	u.ok("run", "finish", name, "--status", "completed")
}

func (u *user) transferred(args ...string) (added api.Transferred) {
	u.Helper()
	u.check(json.Unmarshal([]byte(u.ok(append(args, "--json")...)), &added))
	return added
}

// followAdvice runs the `key add` that a refusal asks for.
func (u *user) followAdvice(refusal outcome) {
	u.Helper()
	_, advice, _ := strings.Cut(u.expect(refusal, 2, "cairn key add").stderr, "run: cairn ")
	u.ok(strings.Fields(advice)...)
}

// opening uses a repository that a backup makes.
func (u *user) opening(name string) *user {
	other := &user{T: u.T, home: u.home, repo: filepath.Join(u.home, name)}
	u.Cleanup(func() { other.run(nil, "stop") })
	return other
}

func TestImportFromAFileAndAPipe(t *testing.T) {
	a := newUser(t)
	b := a.withRepo(filepath.Join(a.home, "b"))
	a.recordRun("one")
	a.ok("export", "-o", "a.tar")
	archive, err := os.ReadFile(filepath.Join(a.home, "a.tar"))
	a.check(err)

	b.followAdvice(b.run(nil, "import", "a.tar"))
	b.expect(b.run(archive[:len(archive)/2], "import", "-"), 2, "standard input", "cut short")
	b.expect(b.run(nil, "import", "-"), 2)
	b.expect(b.run(nil, "import", "absent.tar"), 2, "cannot open")
	if status := b.status(); status.Objects+status.Events > 0 {
		t.Fatalf("refusals stored something: %+v", status)
	}
	b.contains(b.expect(b.run(archive, "import", "-"), 0).stdout, "imported 1 run, 1 receipt, 2 objects")
	b.contains(b.ok("import", "a.tar"), "already has")
	b.contains(b.ok("run", "show", "one", "--json"), a.ok("run", "show", "one", "--json"))
}

func TestSyncBothWays(t *testing.T) {
	a := newUser(t)
	b := a.withRepo(filepath.Join(a.home, "b"))
	a.recordRun("one")
	b.recordRun("two")
	a.expect(a.run(nil, "sync"), 2, "--to or --from")
	a.expect(a.run(nil, "sync", "--to", "typo"), 6, "no repository")

	b.followAdvice(a.run(nil, "sync", "--to", b.repo))
	a.followAdvice(a.run(nil, "sync", "--from", b.repo))
	a.contains(a.ok("sync", "--to", b.repo), "sent 1 run")
	a.contains(a.ok("sync", "--from", b.status().Socket), "received 1 run")
	for _, way := range []string{"--to", "--from"} {
		a.contains(a.ok("sync", way, b.repo), "up to date")
	}
	for _, u := range []*user{a, b} {
		u.contains(u.ok("audit"), "PASSED")
		u.contains(u.ok("chain", "list"), a.ok("chain", "list"))
	}

	a.recordRun("both")
	b.recordRun("both")
	a.expect(a.run(nil, "sync", "--to", b.repo), 4, `run "both"`)
}

func TestBackupAndRestore(t *testing.T) {
	u := newUser(t)
	u.recordRun("one")
	u.ok("ref", "set", "main", u.ok("add", "one.txt"))
	u.expect(u.run(nil, "backup", "copy"), 0, "private keys are not in the backup")
	u.recordRun("two")
	if added := u.transferred("backup", "copy"); added.Runs != 1 || added.Objects != 2 || added.KnownObjects+added.KnownRuns > 0 {
		t.Fatalf("the second backup sent %+v", added)
	}
	u.ok("backup", "spare")
	u.contains(u.opening("copy").ok("stop"), "no daemon is running")
	u.expect(u.run(nil, "backup", u.repo), 4, "it is the original")
	u.expect(u.run(nil, "backup", "."), 2, "holds other files")
	u.expect(u.run(nil, "backup", u.withRepo(filepath.Join(u.home, "other")).repo), 4, "no backup of")

	u.check(os.Rename(filepath.Join(u.home, "copy"), filepath.Join(u.home, "moved")))
	restored := u.opening("moved")
	for _, question := range [][]string{{"ref", "log", "main", "--json"}, {"run", "list", "--json"}, {"chain", "list", "--json"}} {
		if restored.ok(question...) != u.ok(question...) {
			t.Errorf("%v differs", question)
		}
	}
	if _, err := os.Stat(filepath.Join(restored.repo, "keys")); !os.IsNotExist(err) {
		t.Fatalf("the backup has keys: %v", err)
	}

	// Under a new key, and under the old one.
	restored.ok("run", "start", "three")
	restored.expect(restored.run(nil, "run", "finish", "three", "--status", "completed"), 1, "cairn key generate")
	restored.ok("key", "generate")
	restored.ok("run", "finish", "three", "--status", "completed")
	spare := u.opening("spare")
	u.check(os.CopyFS(filepath.Join(spare.repo, "keys"), os.DirFS(filepath.Join(u.repo, "keys"))))
	spare.recordRun("three")
	for _, r := range []*user{restored, spare} {
		r.contains(r.ok("audit"), "PASSED")
		r.contains(r.ok("chain", "list"), "3 receipts")
		u.expect(u.run(nil, "backup", r.repo), 4, "its own way")
	}
}

func TestBackupsUnderWritesAuditCleanly(t *testing.T) {
	u := newUser(t)
	daemon := client.New(u.status().Socket)
	defer daemon.Close()
	write := func(name string) error {
		ctx, key, input := t.Context(), run.Key{Context: "load", Run: name}, u.artifact([]byte(name))
		if _, err := daemon.Put(ctx, input.Bytes); err != nil {
			return err
		}
		_, startErr := daemon.StartRun(ctx, key, run.Header{Inputs: []codec.ID{input.ID}})
		_, refErr := daemon.SetRef(ctx, "latest", input.ID, refs.Any)
		_, err := daemon.FinishRun(ctx, key, api.TerminalRequest{Terminal: run.Terminal{Status: run.Completed}})
		return errors.Join(startErr, refErr, err)
	}
	u.check(write("first"))
	var done atomic.Bool
	var writers sync.WaitGroup
	finish := func() { done.Store(true); writers.Wait() }
	defer finish()
	for writer := range 2 {
		writers.Go(func() {
			for n := 0; n < 1500 && !done.Load(); n++ {
				if err := write(fmt.Sprint(writer, "-", n)); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	backup := u.opening("copy")
	for range 3 {
		u.ok("backup", backup.repo)
		backup.ok("audit")
		backup.ok("verify", "latest")
	}
	finish()
	u.ok("backup", backup.repo)
	if backup.ok("export") != u.ok("export") {
		t.Fatal("the last backup differs from its source")
	}
}
