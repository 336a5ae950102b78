package process

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// lastWords is how long a process may outlive the command unasked, so that a
// filter on the command's output can finish.
const lastWords = 500 * time.Millisecond

// group is the process group that the command leads.
type group struct {
	id        int
	killAfter time.Duration
	terminal  *os.File // while the group is in its foreground
}

// signal ignores a group that is already gone.
func (g *group) signal(signal syscall.Signal) { _ = syscall.Kill(-g.id, signal) }

// askToEnd also wakes the group, since a stopped process acts on no signal.
func (g *group) askToEnd(signal syscall.Signal) {
	g.signal(signal)
	g.signal(syscall.SIGCONT)
}

type change struct {
	status syscall.WaitStatus
	err    error
}

// watchLeader reports each stop of the command, and last its end.
func (g *group) watchLeader(changes chan<- change) {
	for {
		var next change
		if _, next.err = syscall.Wait4(g.id, &next.status, syscall.WUNTRACED, nil); errors.Is(next.err, syscall.EINTR) {
			continue
		}
		if changes <- next; next.err != nil || next.status.Exited() || next.status.Signaled() {
			return
		}
	}
}

// supervise relays signals until the command itself has ended.
func (g *group) supervise(timeout time.Duration, signals *Signals, ending *Ending) {
	changes := make(chan change)
	go g.watchLeader(changes)
	var expired, overdue <-chan time.Time
	if timeout > 0 {
		expired = time.After(timeout)
	}
	end := func(signal syscall.Signal) {
		if g.askToEnd(signal); overdue == nil {
			expired, overdue = nil, time.After(g.killAfter)
		}
	}
	for {
		select {
		case <-expired:
			ending.TimedOut = true
			end(syscall.SIGTERM)
		case <-overdue:
			g.signal(syscall.SIGKILL)
		case received := <-signals.interrupts:
			if ending.Interrupt == 0 {
				ending.Interrupt = received.(syscall.Signal)
			}
			end(received.(syscall.Signal))
		case received := <-signals.others:
			g.relay(received.(syscall.Signal))
		case next := <-changes:
			switch {
			case next.err != nil:
				ending.Err = next.err
				return
			case next.status.Exited() || next.status.Signaled():
				ending.Status = &next.status
				return
			}
			g.stopped(next.status.StopSignal())
		}
	}
}

// endStragglers ends what is left of the group, and reports whether any was.
func (g *group) endStragglers() bool {
	if g.emptiesWithin(lastWords) {
		return false
	}
	if g.askToEnd(syscall.SIGTERM); !g.emptiesWithin(g.killAfter) {
		g.signal(syscall.SIGKILL)
		g.emptiesWithin(lastWords)
	}
	return true
}

func (g *group) emptiesWithin(limit time.Duration) bool {
	for deadline := time.Now().Add(limit); ; time.Sleep(2 * time.Millisecond) {
		// An orphan counts as a member until it has been waited for.
		for reaped := 1; reaped > 0; {
			reaped, _ = syscall.Wait4(-g.id, nil, syscall.WNOHANG, nil)
		}
		if gone := syscall.Kill(-g.id, 0) != nil; gone || time.Now().After(deadline) {
			return gone
		}
	}
}
