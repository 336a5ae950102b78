package server

import (
	"syscall"
	"time"
)

// timerSlack is how late the kernel may end a sleep. The runtime's monitor naps for
// 20 µs at a time while requests come in, and each of its wake-ups takes a core from them.
const timerSlack = 250 * time.Microsecond

// relaxTimers does nothing in a program that links C. Only speed depends on it.
func relaxTimers() {
	_, _, _ = syscall.AllThreadsSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, uintptr(timerSlack), 0)
}
