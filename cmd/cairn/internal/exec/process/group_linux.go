package process

import (
	"syscall"

	"golang.org/x/sys/unix"
)

func prepareGroup() *syscall.SysProcAttr {
	// Orphans come to this process, since in a container nobody else may wait for them.
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// endWithThisProcess has the kernel kill the group if this process dies before
// release is called. Pdeathsig reaches only the command itself. So both ends
// of a pipe ask for SIGKILL to the group as their I/O signal: whichever our
// death closes first sets off the other.
func (g *group) endWithThisProcess() (release func()) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return func() {}
	}
	set := func(command, value int) {
		for _, end := range ends {
			_, _ = unix.FcntlInt(uintptr(end), command, value)
		}
	}
	set(unix.F_SETOWN, -g.id)
	set(unix.F_SETSIG, int(unix.SIGKILL))
	set(unix.F_SETFL, unix.O_ASYNC)
	return func() {
		set(unix.F_SETFL, 0)
		_, _ = unix.Close(ends[0]), unix.Close(ends[1])
	}
}
