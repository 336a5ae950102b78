package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

// patience is how long a server may take to start or to stop.
const patience = time.Minute

// A command is a program with its arguments and surroundings.
type command struct {
	path  string
	args  []string
	env   []string
	stdin string              // a file, if any
	user  *syscall.Credential // nil: ours
}

func (c command) with(args ...string) command {
	c.args = append(c.args[:len(c.args):len(c.args)], args...)
	return c
}

func (c command) reading(file string) command {
	c.stdin = file
	return c
}

func (c command) failed(err error, stderr []byte) error {
	const tail = 2000
	stderr = bytes.TrimSpace(stderr[max(0, len(stderr)-tail):])
	return fmt.Errorf("%s %s: %w: %s", filepath.Base(c.path), strings.Join(c.args, " "), err, stderr)
}

// build inherits no environment but PATH, so that the user's settings cannot
// tune a side or point it at a real repository.
func (c command) build(ctx context.Context, s *scope) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.path, c.args...)
	cmd.Dir = s.scratch.dir
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.scratch.dir, "LC_ALL=C"}, c.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.user}
	cmd.WaitDelay = patience
	return cmd
}

// timed runs the command, and returns its output and the seconds it took. The
// output goes through a file, so that reading it takes no processor meanwhile.
func (c command) timed(s *scope) ([]byte, float64, error) { return c.runBy(s, (*exec.Cmd).Run) }

// runBy is timed, with run to start the process and wait for it.
func (c command) runBy(s *scope, run func(*exec.Cmd) error) ([]byte, float64, error) {
	stdout, err := os.Create(s.newPath())
	if err != nil {
		return nil, 0, err
	}
	defer stdout.Close()
	var stderr bytes.Buffer
	cmd := c.build(s.ctx, s)
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	if c.stdin != "" {
		stdin, err := os.Open(c.stdin)
		if err != nil {
			return nil, 0, err
		}
		defer stdin.Close()
		cmd.Stdin = stdin
	}
	start := time.Now()
	err = run(cmd)
	elapsed := time.Since(start).Seconds()
	if err != nil {
		return nil, 0, c.failed(err, stderr.Bytes())
	}
	output, err := os.ReadFile(stdout.Name())
	return output, elapsed, err
}

func (c command) run(s *scope) error {
	_, _, err := c.timed(s)
	return err
}

// printing times the command, which must print exactly want.
func (c command) printing(s *scope, want []byte) (float64, error) {
	got, elapsed, err := c.timed(s)
	if err == nil && !bytes.Equal(got, want) {
		err = c.failed(fmt.Errorf("printed %d bytes that are not the %d expected", len(got), len(want)), nil)
	}
	return elapsed, err
}

// A server is a running process. Its scope stops it.
type server struct {
	cmd  *exec.Cmd
	stop func() error // waits for a clean exit; may be repeated
}

// serve starts the command as a server, and waits until ready succeeds.
func (c command) serve(s *scope, stopSignal syscall.Signal, ready func() error) (*server, error) {
	// An interrupted run stops its servers in order, as its scopes close.
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.ctx))
	var log bytes.Buffer
	cmd := c.build(ctx, s)
	cmd.Stdout, cmd.Stderr = &log, &log
	cmd.Cancel = func() error { return cmd.Process.Signal(stopSignal) }
	if err := cmd.Start(); err != nil {
		cancel()
		return nil, c.failed(err, nil)
	}
	exited := make(chan struct{})
	var exitErr error
	go func() {
		exitErr = cmd.Wait()
		close(exited)
	}()
	stop := sync.OnceValue(func() error {
		cancel()
		<-exited
		if !cmd.ProcessState.Success() {
			return c.failed(exitErr, log.Bytes())
		}
		return nil
	})
	s.onClose(stop)

	deadline := time.After(patience)
	for {
		err := ready()
		if err == nil {
			return &server{cmd, stop}, nil
		}
		select {
		case <-time.After(5 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		case <-s.ctx.Done():
		}
		return nil, fmt.Errorf("%s did not start: %w", filepath.Base(c.path), err)
	}
}
