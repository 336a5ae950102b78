package process

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// The command gets the terminal only once it is stopped for using it. Until
// then the terminal stays with our own group, where a pager may be reading it
// and a script must hear Ctrl-C.

// stopped answers a stop of the command.
func (g *group) stopped(by syscall.Signal) {
	switch by {
	case syscall.SIGTTIN, syscall.SIGTTOU:
		g.lendTerminal()
	case syscall.SIGTSTP:
		if g.takeTerminalBack() {
			// Ctrl-Z was meant for the shell's whole job. One signal stops all
			// of it, or an `fg` could come before we have stopped ourselves.
			g.suspend(0)
		}
	}
}

// relay passes on a signal that does not ask for an end.
func (g *group) relay(received syscall.Signal) {
	if received != syscall.SIGTSTP {
		g.signal(received)
		return
	}
	g.signal(syscall.SIGTSTP)
	g.takeTerminalBack()
	g.suspend(os.Getpid())
}

// suspend stops this process or, given 0, its whole group.
func (g *group) suspend(target int) {
	if session, _ := unix.Getsid(0); session == syscall.Getpgrp() {
		// No shell is there to continue us, so the kernel would not stop us either.
		g.signal(syscall.SIGCONT)
		return
	}
	_ = syscall.Kill(target, syscall.SIGSTOP)
}

func (g *group) lendTerminal() {
	g.takeTerminalBack()
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return
	}
	if foreground(terminal) != syscall.Getpgrp() {
		_ = terminal.Close()
		// We are in the background too. After fg the command will ask again.
		_ = syscall.Kill(0, syscall.SIGTTIN)
		return
	}
	// We go on writing to the terminal, and will take it back, from the background.
	signal.Ignore(syscall.SIGTTOU)
	g.terminal = terminal
	setForeground(terminal, g.id)
	g.signal(syscall.SIGCONT)
}

// takeTerminalBack reports whether the group had the terminal.
func (g *group) takeTerminalBack() bool {
	terminal := g.terminal
	if terminal == nil {
		return false
	}
	defer terminal.Close()
	g.terminal = nil
	if foreground(terminal) != g.id {
		return false
	}
	setForeground(terminal, syscall.Getpgrp())
	return true
}

// foreground returns the terminal's process group, or 0 if it has hung up.
func foreground(terminal *os.File) int {
	id, _ := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return id
}

func setForeground(terminal *os.File, id int) {
	_ = unix.IoctlSetPointerInt(int(terminal.Fd()), unix.TIOCSPGRP, id)
}
