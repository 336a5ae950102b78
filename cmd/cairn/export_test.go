package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestExportStopsAtDamageAndLeavesNoFile(t *testing.T) {
	u := newUser(t)
	// The damage is met in mid-stream if its object comes last, and else at once.
	for _, last := range []bool{true, false} {
		u = u.withRepo(filepath.Join(t.TempDir(), "repo"))
		contents := [][]byte{noise(1, 2<<20), noise(2, 2<<20)}
		if (u.artifact(contents[0]).ID.Compare(u.artifact(contents[1]).ID) > 0) == last {
			slices.Reverse(contents)
		}
		bad := u.artifact(contents[1])
		u.put(u.artifact(contents[0]), bad)
		u.ok("stop")
		u.flipBit(contents[1][:64])
		dir := t.TempDir()
		u.expect(u.run(nil, "export", "-o", filepath.Join(dir, "a.tar")), 1, bad.ID.String())
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("the export left %v", left)
		}
	}
}

func TestExportOnATerminal(t *testing.T) {
	u := newUser(t)
	u.put(u.artifact([]byte("content")))
	refused := u.command("export")
	screen := u.onTerminal(refused)
	u.await(screen, "not for a terminal")
	if _ = refused.Wait(); refused.ProcessState.ExitCode() != 2 {
		t.Errorf("the status is %v", refused.ProcessState)
	}

	// Opening a pipe's other end lets the export begin, and not reading holds it.
	u.put(u.artifact(noise(1, 4<<20)))
	pipe := filepath.Join(u.home, "pipe")
	u.check(syscall.Mkfifo(pipe, 0o600))
	held := u.command("export", "-o", pipe)
	screen = u.onTerminal(held)
	archive, err := os.Open(pipe)
	u.check(err)
	defer archive.Close()
	u.await(screen, "exporting ")
	_, err = io.Copy(io.Discard, archive)
	u.check(err)
	u.contains(u.rest(held, screen), "exported 0 runs, 0 chains and 2 objects")
}

func TestTheRecipeChecksAnArchiveWithoutCairn(t *testing.T) {
	u := newUser(t)
	page, err := os.ReadFile("../../docs/archive.md")
	u.check(err)
	_, recipe, _ := strings.Cut(string(page), "```sh recipe\n")
	recipe, _, _ = strings.Cut(recipe, "```")
	u.put(u.artifact([]byte("some content")))
	u.ok("run", "start", "one")
	u.ok("run", "finish", "one", "--status", "completed")
	u.ok("export", "-o", filepath.Join(u.home, "good.tar"))
	good, err := os.ReadFile(filepath.Join(u.home, "good.tar"))
	u.check(err)
	object := bytes.Index(good, []byte("objects/"+u.artifact([]byte("some content")).ID.String()))
	for name, data := range map[string][]byte{
		"good":    good,
		"changed": bytes.Replace(good, []byte("some content"), []byte("same content"), 1),
		"dropped": slices.Concat(good[:object], good[object+1024:]),
	} {
		u.write(name+"/archive.tar", data)
		shell := exec.Command("sh", "-c", recipe)
		shell.Dir = filepath.Join(u.home, name)
		if output, err := shell.CombinedOutput(); (err == nil) != (name == "good") {
			t.Errorf("%s: %v\n%s", name, err, output)
		}
	}
	u.ok("receipt", "verify", filepath.Join(u.home, "good/unpacked/chains/000001.json"))
}
