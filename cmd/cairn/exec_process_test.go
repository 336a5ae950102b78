package main

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/cairn/cairn/runs/run"
)

// awaitEndOf waits until the process whose ID a command printed has ended.
func (u *user) awaitEndOf(line string) {
	u.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(line, "pid")))
	u.check(err)
	u.eventually("the process has ended", func() bool {
		state, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return syscall.Kill(pid, 0) != nil || strings.Contains(string(state), ") Z ")
	})
}

// Each of these sleeps outlasts the test's patience.
const withChild = "sleep 300 & echo pid $!; wait"

func TestExecTimesOut(t *testing.T) {
	u := newUser(t)
	for name, script := range map[string]string{"polite": "sleep 300", "deaf": "trap '' TERM; sleep 300", "stopped": "kill -STOP $$"} {
		u.expect(u.exec("--timeout 200ms --kill-after 100ms --run "+name, script), 124, "timed out after 200ms")
		if evidence := u.execCause(name, run.Failed, "timed out"); !evidence.TimedOut || evidence.TimeoutMS != 200 || evidence.ExitCode != nil {
			t.Errorf("recorded %+v", evidence)
		}
	}
}

func TestExecForwardsSignalsToTheGroup(t *testing.T) {
	u := newUser(t)
	p := u.start(execArgs("--run term", withChild)...)
	child := u.await(p.stdout, "pid")
	u.check(p.Process.Signal(syscall.SIGTERM))
	u.expect(p.end(), 143, "CANCELLED")
	u.awaitEndOf(child)
	u.execCause("term", run.Cancelled, "SIGTERM")

	p = u.start(execArgs("--run trapped", `trap 'echo got-usr1' USR1; trap 'exit 0' TERM; echo started; while :; do sleep 0.05; done`)...)
	u.await(p.stdout, "started")
	u.check(p.Process.Signal(syscall.SIGUSR1))
	u.await(p.stdout, "got-usr1")
	u.check(p.Process.Signal(syscall.SIGTERM))
	u.expect(p.end(), 143)
	u.execCause("trapped", run.Cancelled, "SIGTERM")
}

func TestExecKilledLeavesTheRunRunning(t *testing.T) {
	u := newUser(t)
	args := execArgs("--run job", "test -e tried && exit; touch tried; echo pid $$; "+withChild)
	p := u.start(args...)
	command, child := u.await(p.stdout, "pid"), u.await(p.stdout, "pid")
	u.check(p.Process.Kill())
	p.end()
	if runtime.GOOS != "linux" {
		group, _ := strconv.Atoi(strings.Fields(command)[1])
		u.check(syscall.Kill(-group, syscall.SIGKILL))
	}
	u.awaitEndOf(command)
	u.awaitEndOf(child)
	u.execRecord("job", run.Running)
	u.expect(u.run(nil, args...), 0, "still RUNNING")
	u.execRecord("job", run.Completed)
}

func TestExecEndsWhatTheCommandLeftRunning(t *testing.T) {
	u := newUser(t)
	got := u.expect(u.exec("--run job --kill-after 100ms", "trap '' TERM; sleep 300 & echo pid $!"), 0, "left running")
	u.awaitEndOf(got.stdout)
	_, evidence := u.execRecord("job", run.Completed)
	u.printed(u.run(nil, "cat", evidence.Stdout.String()), got.stdout)
}

func TestExecPassesOnAClosedPipe(t *testing.T) {
	u := newUser(t)
	p := u.start(execArgs("--run job", "exec yes")...)
	u.await(p.stdout, "y")
	u.check(p.closeStdout())
	u.expect(p.end(), 141, "SIGPIPE")
	u.execCause("job", run.Failed, "SIGPIPE")
}

func TestExecPassesOnDescriptorsWhenItStartsTheDaemon(t *testing.T) {
	u := newUser(t)
	u.ok("stop")
	extra, err := os.Open(u.home + "/" + u.write("extra", []byte("on three")))
	u.check(err)
	defer extra.Close()
	command := u.command(execArgs("", "cat <&3")...)
	command.ExtraFiles = []*os.File{extra}
	if stdout, err := command.Output(); err != nil || string(stdout) != "on three" {
		t.Errorf("printed %q: %v", stdout, err)
	}
}

func TestExecSharesTheTerminal(t *testing.T) {
	u := newUser(t)
	shell := u.command()
	shell.Path, shell.Args = "/bin/sh", []string{"sh", "-i"}
	shell.Env = append(shell.Env, "C="+binary, "PS1=ready\n")
	keys, err := pty.Start(shell)
	u.check(err)
	t.Cleanup(func() { _, _, _ = keys.Close(), shell.Process.Kill(), shell.Wait() })
	defer time.AfterFunc(time.Minute, func() { _ = shell.Process.Kill() }).Stop() // fail rather than hang
	screen := bufio.NewReader(keys)
	press := func(text, answer string) {
		t.Helper()
		_, err := keys.WriteString(text)
		u.check(err)
		u.await(screen, answer)
	}
	u.await(screen, "ready")
	u.write("ask", []byte(`echo asking; while read word; do echo "got $word"; done`))

	// A script gets the terminal back.
	u.write("script", []byte(`$C exec --run read -- /bin/sh ask; echo back; read word; echo "script has $word"`))
	press("sh script\n", "asking")
	press("one\n", "got one")
	press("\x1a", "ready")
	press("fg\n", "sh script")
	press("two\n", "got two")
	press("\x04", "back")
	press("three\n", "script has three")
	u.await(screen, "ready")
	u.execRecord("read", run.Completed)

	// Ctrl-C ends a script, whoever has the terminal.
	u.write("script", []byte(`$C exec --run $1 -- /bin/sh -c "$2"; touch went-on`))
	press("sh script reading '. ./ask'\n", "asking")
	press("four\n", "got four")
	press("\x03", "ready")
	press("sh script sleeping 'echo $0 sleeps; exec sleep 300'\n", "/bin/sh sleeps")
	press("\x03", "CANCELLED")
	u.execCause("reading", run.Cancelled, "SIGINT")
	u.execCause("sleeping", run.Cancelled, "SIGINT")
	if _, err := os.Stat(u.home + "/went-on"); err == nil {
		t.Error("a script went on after Ctrl-C")
	}
}
