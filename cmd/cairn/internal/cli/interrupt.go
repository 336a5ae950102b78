package cli

import (
	"os"
	"os/signal"
	"slices"
	"syscall"
)

// stopSignals returns the signals that ask this process to end, less any that
// its parent told it to ignore, as nohup does.
func stopSignals() []os.Signal {
	return append(slices.DeleteFunc([]os.Signal{syscall.SIGINT, syscall.SIGHUP}, signal.Ignored), syscall.SIGTERM)
}

// onInterrupt runs cleanUp if a signal ends the process before release is called.
//
// Commands do not otherwise catch signals: every write is safe to repeat, and a
// shell stops a script or loop only if its child died of the Ctrl-C.
func onInterrupt(cleanUp func()) (release func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, stopSignals()...)
	released := make(chan struct{})
	go func() {
		if received, ok := <-signals; ok {
			cleanUp()
			signal.Reset(received)
			_ = syscall.Kill(os.Getpid(), received.(syscall.Signal))
			return
		}
		close(released)
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
		<-released
	}
}
