package repo

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/cairn/cairn/codec/fault"
)

// MaxSocketPath is the most bytes in a socket's path: 107 on Linux and 103 on
// macOS.
const MaxSocketPath = len(syscall.RawSockaddrUnix{}.Path) - 1

// SocketOf returns where the repository's daemon listens or, if none does,
// where one would by default. A daemon whose repository has been moved does not
// count: it is about to stop, and its old socket path may be another's by now.
func SocketOf(dir string) (string, error) {
	holder, err := findHolder(dir)
	if err != nil {
		return "", err
	}
	if paths := strings.Split(holder.note, "\x00"); len(paths) > 2 && sameFile(paths[1], dir) {
		return paths[0], nil
	}
	return DefaultSocket(dir)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Announce records the absolute path of the daemon's socket for SocketOf.
func (r *Repository) Announce(socket string) error {
	_, err := r.lock.WriteAt([]byte(socket+"\x00"+r.dir+"\x00"), 0)
	return err
}

// DefaultSocket returns the absolute path of cairn.sock in dir. If that is too
// long for a socket, it returns a path in a directory private to the user.
func DefaultSocket(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if socket := filepath.Join(dir, "cairn.sock"); len(socket) <= MaxSocketPath {
		return socket, nil
	}
	// Not TMPDIR, which may itself be too long.
	private := fmt.Sprintf("/tmp/cairn-%d", os.Geteuid())
	if err := ensurePrivateDir(private); err != nil {
		return "", err
	}
	digest := sha256.Sum256([]byte(dir))
	return fmt.Sprintf("%s/%x.sock", private, digest[:16]), nil
}

func ensurePrivateDir(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || int(stat.Uid) != os.Geteuid() || !info.IsDir() || info.Mode().Perm() != 0o700 {
		return fault.Errorf(fault.Denied, "%q is not a directory of yours with mode 0700: remove it, or name a socket with `cairn serve --socket`", dir)
	}
	return nil
}
