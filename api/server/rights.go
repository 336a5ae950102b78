package server

import (
	"net"
	"os"
)

// right is what a route demands and a caller has. Each includes those before.
type right int

const (
	rightNone right = iota
	rightRead
	rightWrite
	rightOwner
)

// rightOfPeer asks the kernel who is calling. One it cannot name has no right.
func rightOfPeer(socket *net.UnixConn) right {
	granted := rightNone
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if uid, err := peerUID(int(fd)); err == nil {
				granted = rightOf(uid, os.Geteuid())
			}
		})
	}
	return granted
}

func rightOf(uid, owner int) right {
	if uid == owner || uid == 0 {
		return rightOwner
	}
	return rightNone
}
