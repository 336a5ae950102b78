package main

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/repo"
)

func (u *user) locked() bool {
	u.Helper()
	locked, err := repo.Locked(u.repo)
	u.check(err)
	return locked
}

// crash kills a daemon and waits until it is gone.
func (u *user) crash(pid int) {
	u.Helper()
	u.check(syscall.Kill(pid, syscall.SIGKILL))
	u.eventually("the lock is free", func() bool { return !u.locked() })
}

func TestTwentyClientsStartOneDaemon(t *testing.T) {
	u := newUser(t)
	outcomes := make([]outcome, 20)
	var clients sync.WaitGroup
	for i := range outcomes {
		clients.Go(func() { outcomes[i] = u.run([]byte(strconv.Itoa(i)), "add", "-") })
	}
	clients.Wait()
	for _, got := range outcomes {
		u.expect(got, 0)
	}
	log, err := os.ReadFile(filepath.Join(u.repo, "daemon.log"))
	u.check(err)
	if daemons, objects := strings.Count(string(log), "msg=serving"), u.status().Objects; daemons != 1 || objects != 20 {
		t.Errorf("%d daemons stored %d objects", daemons, objects)
	}
}

func TestStartedDaemonIsDetached(t *testing.T) {
	u := newUser(t)
	reader, writer, err := os.Pipe()
	u.check(err)
	defer reader.Close()
	client := u.command("list", "--repo", "repo")
	client.Stdout, client.Stderr, client.ExtraFiles = writer, writer, []*os.File{writer, writer, writer}
	u.check(client.Run())
	u.check(writer.Close())
	// This would never end if the daemon had kept any copy of the pipe.
	_, err = io.ReadAll(reader)
	u.check(err)

	pid := u.status().PID
	if session, err := unix.Getsid(pid); session != pid {
		t.Errorf("daemon %d is in session %d (%v)", pid, session, err)
	}
	if dir, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid)); runtime.GOOS == "linux" && dir != "/" {
		t.Errorf("the daemon works in %q (%v)", dir, err)
	}
}

func TestStaleSocket(t *testing.T) {
	u := newUser(t)
	before := u.status()
	u.crash(before.PID)
	_, err := os.Lstat(before.Socket)
	u.check(err)
	u.contains(u.ok("stop"), "no daemon")
	if after := u.status(); after.PID == before.PID || after.Socket != before.Socket {
		t.Errorf("before: %+v\nafter: %+v", before, after)
	}
}

func TestLongRepositoryPath(t *testing.T) {
	u := newUser(t)
	u = u.withRepo(filepath.Join(u.home, strings.Repeat("long name ", 20), "repo"))
	id := u.ok("add", u.write("file", []byte("text")))
	if got := u.ok("cat", id, "--socket", u.status().Socket); got != "text" {
		t.Errorf("cat printed %q", got)
	}
	u.expect(u.run(nil, "status", "--socket", filepath.Join(u.repo, "cairn.sock")), 2, "longer than")
}

func TestServeOnAnotherSocket(t *testing.T) {
	u := newUser(t)
	u.check(os.RemoveAll(u.repo)) // serve creates it
	daemon := u.serve("--socket", "other.sock")
	if status := u.status(); status.PID != daemon.Process.Pid || filepath.Base(status.Socket) != "other.sock" {
		t.Fatalf("--repo found %+v", status)
	}

	u.check(os.Symlink(u.repo, filepath.Join(u.home, "alias")))
	u.expect(u.run(nil, "add", "--socket", "other.sock", "alias"), 2, "repository")

	u.ok("stop", "--socket", "other.sock")
	if u.locked() {
		t.Error("stop returned before the repository was released")
	}
	u.expect(daemon.end(), 0)
}

func TestIdleExit(t *testing.T) {
	u := newUser(t)
	u.expect(u.serve("--idle-exit", "100ms").end(), 0, "idle")
}

func TestSIGTERMFinishesARequestInFlight(t *testing.T) {
	u := newUser(t)
	daemon := u.serve()
	object := u.artifact(noise(1, 1000))
	conn, err := net.Dial("unix", u.status().Socket)
	u.check(err)
	defer conn.Close()
	answers := bufio.NewReader(conn)
	answer := func(want int) {
		response, err := http.ReadResponse(answers, nil)
		u.check(err)
		defer response.Body.Close()
		if response.StatusCode != want {
			t.Fatalf("the daemon answered %s, want %d", response.Status, want)
		}
	}
	fmt.Fprintf(conn, "PUT /v1/objects/%s HTTP/1.1\r\nHost: cairn\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", object.ID, len(object.Bytes))
	answer(http.StatusContinue)

	u.check(daemon.Process.Signal(syscall.SIGTERM))
	u.await(daemon.stderr, "stopping")
	u.eventually("the daemon stops listening", func() bool { return u.run(nil, "status", "--socket", "repo/cairn.sock").status != 0 })
	// A client that comes now waits for this daemon to end, and starts the next.
	late := u.start("get", object.ID.String())
	u.await(late.stderr, "waiting for the daemon")

	_, err = conn.Write(object.Bytes)
	u.check(err)
	answer(http.StatusCreated)
	u.expect(daemon.end(), 0)
	if got := u.expect(late.end(), 0); got.stdout != string(object.Bytes) {
		t.Errorf("the next daemon returned %q", got.stdout)
	}
}

func TestClientAndStopWaitForTheLock(t *testing.T) {
	u := newUser(t)
	// To others, this looks like a daemon in a long rebuild.
	held, err := repo.Open(u.repo, slog.New(slog.DiscardHandler))
	u.check(err)
	client, stop := u.start("status"), u.start("stop")
	u.await(client.stderr, "waiting for the daemon to start")
	u.await(stop.stderr, "waiting for the daemon to stop")
	u.check(held.Close())
	u.expect(client.end(), 0)
	u.expect(stop.end(), 0)
}

func TestClientsOutlastStops(t *testing.T) {
	u := newUser(t)
	var clients sync.WaitGroup
	for _, command := range []string{"stop", "stop", "list", "status", "list"} {
		clients.Go(func() {
			for range 15 {
				if got := u.run(nil, command); got.status != 0 {
					t.Errorf("%s: %+v", command, got)
				}
			}
		})
	}
	clients.Wait()
}

func TestKillLosesNothingAcknowledged(t *testing.T) {
	u := newUser(t)
	const rounds, writers, acknowledgedEach = 3, 6, 40
	var acknowledged []codec.Object
	for round := range rounds {
		daemon := u.serve()
		var mu sync.Mutex
		var underWay, ended sync.WaitGroup
		var puts []*process
		underWay.Add(writers)
		for writer := range writers {
			// With --socket no other daemon starts, so an ID printed came from this one.
			put := u.start("put", "--socket", "repo/cairn.sock", "-")
			puts = append(puts, put)
			ended.Go(func() {
				enough := sync.OnceFunc(underWay.Done)
				defer enough()
				for n := 0; ; n++ {
					object, _ := codec.NewArtifact(fmt.Appendf(noise(byte(n), 100*(n%50)), "%d %d %d", round, writer, n))
					_, _ = put.stdin.Write(object.Bytes)
					if line, _ := put.stdout.ReadString('\n'); line != object.ID.String()+"\n" {
						return
					}
					mu.Lock()
					acknowledged = append(acknowledged, object)
					mu.Unlock()
					if n == acknowledgedEach {
						enough()
					}
				}
			})
		}
		underWay.Wait()
		u.crash(daemon.Process.Pid)
		for _, put := range puts {
			u.check(put.Process.Kill())
		}
		ended.Wait()
	}
	if len(acknowledged) < rounds*writers*acknowledgedEach {
		t.Fatalf("only %d puts were acknowledged", len(acknowledged))
	}
	envelopes, ids := sequence(acknowledged)
	if got := u.expect(u.run([]byte(ids), "get", "-"), 0); got.stdout != string(envelopes) {
		t.Error("other bytes came back")
	}
}
