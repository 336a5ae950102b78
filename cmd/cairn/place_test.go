package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRepositoryMovedUnderItsDaemon(t *testing.T) {
	for name, dir := range map[string]string{"socket inside": "short", "socket outside": strings.Repeat("long", 30)} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u = u.withRepo(filepath.Join(u.home, dir))
			daemon := u.serve()
			id := u.ok("add", u.write("file", []byte("text")))
			u.check(os.Symlink(u.repo, filepath.Join(u.home, "alias")))
			u.ok("stat", id, "--repo", "alias") // another name is no move

			u.check(os.Rename(u.repo, u.repo+"-moved"))
			moved := u.withRepo(u.repo + "-moved")
			u.ok("init")
			other := u.ok("add", u.write("other", []byte("other")))
			moved.ok("verify", id)
			u.expect(moved.run(nil, "stat", other), 3)
			u.expect(u.run(nil, "stat", id), 3)
			u.expect(daemon.end(), 6, "moved or deleted")
		})
	}
}

func TestRepositoryDeletedUnderARequest(t *testing.T) {
	u := newUser(t)
	daemon := u.serve("--socket", "outside.sock")
	conn, err := net.Dial("unix", u.status().Socket)
	u.check(err)
	defer conn.Close()
	fmt.Fprint(conn, "POST /v1/artifacts HTTP/1.1\r\nHost: cairn\r\nExpect: 100-continue\r\nContent-Length: 4\r\n\r\n")
	answers := bufio.NewReader(conn)
	u.await(answers, "100 Continue")

	u.check(os.RemoveAll(u.repo))
	u.expect(daemon.end(), 6, "moved or deleted", "cutting off")
	if rest, _ := io.ReadAll(answers); strings.Contains(string(rest), "HTTP") {
		t.Errorf("the request was answered: %s", rest)
	}
	if _, err := os.Lstat(u.repo); err == nil {
		t.Error("the daemon made its directory again")
	}
	u.ok("init")
}

func TestDeletedSocketIsReplaced(t *testing.T) {
	u := newUser(t)
	before := u.status()
	u.check(os.Remove(before.Socket))
	if after := u.status(); after.PID != before.PID {
		t.Errorf("daemon %d gave way to %d", before.PID, after.PID)
	}
	u.check(os.Remove(before.Socket))
	u.contains(u.ok("stop"), fmt.Sprint(before.PID))
	if _, err := os.Lstat(before.Socket); err == nil {
		t.Error("the new socket was left behind")
	}
}

func TestDaemonThatCannotListenAgainExits(t *testing.T) {
	u := newUser(t)
	run := filepath.Join(u.home, "run")
	u.check(os.Mkdir(run, 0o700))
	daemon := u.serve("--socket", "run/cairn.sock")
	u.check(os.RemoveAll(run))
	u.ok("status")
	u.expect(daemon.end(), 6, "the socket is gone")
}
