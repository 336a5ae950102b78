package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"syscall"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/repo"
)

// socketFile is a listener that removes its file, and no other, when closed.
type socketFile struct {
	net.Listener
	close func() error
}

func (s *socketFile) Close() error { return s.close() }

func listenPrivately(ctx context.Context, path string) (net.Listener, error) {
	if len(path) > repo.MaxSocketPath {
		return nil, fault.Errorf(fault.Invalid, "the socket path %q has %d bytes and the system allows %d: choose a shorter one", path, len(path), repo.MaxSocketPath)
	}
	if err := removeStale(ctx, path); err != nil {
		return nil, err
	}
	listener, err := bindThenListen(path)
	if err != nil {
		return nil, fmt.Errorf("listen on %q: %w", path, err)
	}
	ours, err := os.Lstat(path)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return &socketFile{Listener: listener, close: sync.OnceValue(func() error {
		if now, err := os.Lstat(path); err == nil && os.SameFile(ours, now) {
			_ = os.Remove(path) // a stale socket harms nothing
		}
		return listener.Close()
	})}, nil
}

// bindThenListen sets the socket's mode between the two calls that net.Listen
// makes as one. Until the second, nobody can connect.
func bindThenListen(path string) (net.Listener, error) {
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), path)
	defer func() { _ = file.Close() }() // the listener has its own copy
	if err := syscall.Bind(fd, &syscall.SockaddrUnix{Name: path}); err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, err
	}
	if err := syscall.Listen(fd, syscall.SOMAXCONN); err != nil {
		return nil, err
	}
	return net.FileListener(file)
}

// removeStale removes a socket on which nothing listens. Daemons of different
// repositories, given one path at the same instant, can still race.
func removeStale(ctx context.Context, path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if info.Mode().Type() != os.ModeSocket {
		return fault.Errorf(fault.Invalid, "%q exists and is not a socket: move it, or choose another path", path)
	}
	live, err := new(net.Dialer).DialContext(context.WithoutCancel(ctx), "unix", path)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return os.Remove(path)
	}
	if err != nil {
		return fmt.Errorf("cannot tell whether the socket is in use: %w", err)
	}
	return errors.Join(fault.Errorf(fault.Conflict, "another program listens on %q: stop it, or choose another path", path), live.Close())
}
