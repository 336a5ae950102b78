package process

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Signals holds the signals that would otherwise end or stop this process.
type Signals struct {
	interrupts, others, brokenPipes chan os.Signal
}

// CatchSignals leaves alone any that our parent told us to ignore, as nohup does.
func CatchSignals() *Signals {
	return &Signals{
		interrupts: catch(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT),
		others:     catch(syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH, syscall.SIGTSTP, syscall.SIGCONT),
		// Never read: catching it makes a write to a closed stdout a mere error.
		brokenPipes: catch(syscall.SIGPIPE),
	}
}

func catch(wanted ...os.Signal) chan os.Signal {
	caught := make(chan os.Signal, 2*len(wanted))
	for _, next := range wanted {
		if !signal.Ignored(next) {
			signal.Notify(caught, next)
		}
	}
	return caught
}

// Release lets signals end this process again. It may be repeated.
func (s *Signals) Release() {
	signal.Stop(s.interrupts)
	signal.Stop(s.others)
	signal.Stop(s.brokenPipes)
}

func (s *Signals) pendingInterrupt() syscall.Signal {
	select {
	case received := <-s.interrupts:
		return received.(syscall.Signal)
	default:
		return 0
	}
}

// Context returns a context that ends when a signal asks for an end. stop must
// be called once, and returns that signal or 0.
func (s *Signals) Context(parent context.Context) (ctx context.Context, stop func() syscall.Signal) {
	ctx, cancel := context.WithCancel(parent)
	first := make(chan syscall.Signal, 1)
	go func() {
		defer cancel()
		select {
		case received := <-s.interrupts:
			first <- received.(syscall.Signal)
		case <-ctx.Done():
			first <- 0
		}
	}()
	return ctx, func() syscall.Signal {
		cancel()
		return <-first
	}
}

// RepeatCtrlC ends this process by SIGINT if the command died of one, because a
// shell leaves a script or loop only then. Signals must have been released.
func (e Ending) RepeatCtrlC() {
	if e.Status == nil || e.Status.Signal() != syscall.SIGINT || signal.Ignored(syscall.SIGINT) {
		return
	}
	switch {
	case e.Interrupt == syscall.SIGINT:
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
	case e.HeldTerminal:
		_ = syscall.Kill(0, syscall.SIGINT) // our whole group missed the key
	default:
		return
	}
	time.Sleep(time.Second) // another thread takes the signal
}
