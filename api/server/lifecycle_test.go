package server_test

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/api/server"
	"github.com/cairn/cairn/api/server/servertest"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/repo"
)

func TestStopFinishesWhatIsInFlight(t *testing.T) {
	d, object := start(t), artifact(t, noise(1, 100<<10))
	inFlight := admitted(t, d, object.ID, len(object.Bytes))
	check(t, d.Client.Stop(t.Context()))
	for err := error(nil); err == nil; time.Sleep(time.Millisecond) {
		_, err = os.Lstat(d.Socket)
	}
	inFlight.send(object.Bytes).answer().is(t, 201)
	check(t, d.Wait())
	expectCount(t, servertest.Start(t, server.Config{Dir: d.Dir}), 1)
}

func TestIdleExit(t *testing.T) {
	d := servertest.Start(t, server.Config{IdleExit: 50 * time.Millisecond})
	check(t, d.Wait())
	if locked, err := repo.Locked(d.Dir); locked || err != nil {
		t.Fatalf("locked %t, %v", locked, err)
	}
}

func TestOneDaemonToARepository(t *testing.T) {
	d := start(t)
	if err := server.Run(t.Context(), server.Config{Dir: d.Dir, SharedProcess: true}); !errors.Is(err, repo.ErrLocked) {
		t.Fatalf("a second daemon: %v", err)
	}
	expectCount(t, d, 0)
}

func TestOnlyAStaleSocketIsReplaced(t *testing.T) {
	scratch := servertest.ShortTempDir(t)
	dir, socket, file := filepath.Join(scratch, "repo"), filepath.Join(scratch, "socket"), filepath.Join(scratch, "file")
	_, err := repo.Create(dir)
	check(t, err)
	check(t, os.WriteFile(file, []byte("mine"), 0o600))
	other, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	check(t, err)
	for path, want := range map[string]fault.Code{socket: fault.Conflict, file: fault.Invalid} {
		err := server.Run(t.Context(), server.Config{Dir: dir, Socket: path, SharedProcess: true})
		if _, gone := os.Lstat(path); !errors.Is(err, want) || gone != nil {
			t.Errorf("%s: got %v, want %s; then %v", path, err, want, gone)
		}
	}
	if err := server.Run(t.Context(), server.Config{Dir: dir, Socket: socket + strings.Repeat("x", 100), SharedProcess: true}); !errors.Is(err, fault.Invalid) {
		t.Errorf("a long socket path: %v", err)
	}

	other.SetUnlinkOnClose(false)
	check(t, other.Close())
	expectCount(t, servertest.Start(t, server.Config{Dir: dir, Socket: socket}), 0)
	info, err := os.Lstat(socket)
	check(t, err)
	if found, err := repo.SocketOf(dir); found != socket || info.Mode().Perm() != 0o600 {
		t.Errorf("found at %s (%v), with mode %v", found, err, info.Mode())
	}
}

func TestRepositoryUnderALongPath(t *testing.T) {
	d := servertest.Start(t, server.Config{Dir: filepath.Join(t.TempDir(), strings.Repeat("d", 200))})
	status, err := d.Client.Status(t.Context())
	check(t, err)
	found, err := repo.SocketOf(d.Dir)
	if err != nil || found != status.Socket || status.PID != os.Getpid() || status.Dir != d.Dir || status.HeapBytes == 0 {
		t.Fatalf("found at %s (%v); status %+v", found, err, status)
	}
}
