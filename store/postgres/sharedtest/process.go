package sharedtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const startTime = 2 * time.Minute

// process is a running server.
type process struct {
	*os.Process
	ended chan struct{}
}

// start returns once ready has succeeded. The server's output goes to a file in dir.
func start(command *exec.Cmd, dir string, ready func() error) (*process, error) {
	path := filepath.Join(dir, "server.log")
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644) // a base backup reads it
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	endWithParent(command.SysProcAttr)
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &process{command.Process, make(chan struct{})}
	go func() {
		_ = command.Wait() // it ends by a signal
		close(p.ended)
	}()
	for giveUp := time.After(startTime); ; {
		if err = ready(); err == nil {
			return p, nil
		}
		select {
		case <-time.After(25 * time.Millisecond):
			continue
		case <-p.ended:
		case <-giveUp:
		}
		p.stop(syscall.SIGKILL)
		output, _ := os.ReadFile(path)
		return nil, fmt.Errorf("%s did not start: %w\n%s", command.Path, err, output[max(0, len(output)-2000):])
	}
}

func (p *process) stop(signal syscall.Signal) {
	if p != nil {
		_ = p.Signal(signal) // it may have ended already
		<-p.ended
	}
}
