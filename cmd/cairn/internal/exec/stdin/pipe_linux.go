package stdin

import "golang.org/x/sys/unix"

// countUnread is the request for how many bytes a pipe holds.
const countUnread = unix.TIOCINQ

func lookInPipe(buffer []byte) (int, error) {
	var scratch [2]int
	if err := unix.Pipe2(scratch[:], unix.O_CLOEXEC); err != nil {
		return 0, err
	}
	defer func() { _, _ = unix.Close(scratch[0]), unix.Close(scratch[1]) }()
	n, err := unix.Tee(unix.Stdin, scratch[1], len(buffer), unix.SPLICE_F_NONBLOCK)
	if err != nil || n == 0 {
		return 0, err
	}
	return unix.Read(scratch[0], buffer[:n])
}
