package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// sh runs a script in which `record RUN COMMAND...` is cairn exec. A nil stdin is the null device.
func (u *user) sh(stdin io.Reader, script string) outcome {
	u.Helper()
	var stdout, stderr strings.Builder
	command := u.command()
	command.Path = "/bin/sh"
	command.Args = []string{"sh", "-c", `record() { name=$1; shift; "$0" exec --run "$name" -- "$@"; }; ` + script, binary}
	command.Env = append(command.Env, "PATH="+os.Getenv("PATH"))
	command.Stdin, command.Stdout, command.Stderr = stdin, &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		u.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func (u *user) prints(got outcome, want string, phrases ...string) {
	u.Helper()
	if u.expect(got, 0, phrases...); got.stdout != want {
		u.Fatalf("printed %.200q, want %.200q\n%s", got.stdout, want, got.stderr)
	}
}

func (u *user) refusesStdin(got outcome) {
	u.Helper()
	if u.expect(got, 4, "standard input may differ"); got.stdout != "" {
		u.Fatalf("a refused replay printed %q", got.stdout)
	}
}

func TestExecReplaysOnlyTheSameStdin(t *testing.T) {
	u := newUser(t)
	u.write("hi", []byte("hi\n"))
	u.write("ho", []byte("ho\n"))
	u.prints(u.sh(nil, "echo hi | record r cat"), "hi\n")
	for _, same := range []string{"echo hi |", "(printf h; sleep 0.4; echo i) |", "<hi"} {
		u.prints(u.sh(nil, same+" record r cat"), "hi\n", "replaying")
	}
	for _, other := range []string{"(sleep 0.6; echo ho) |", "(echo hi; sleep 0.6; echo more) |", "printf h |", ": |", "<ho", "</dev/null"} {
		u.refusesStdin(u.sh(nil, other+" record r cat"))
	}
	for name, empty := range map[string]string{"null": "</dev/null", "pipe": ": |"} {
		u.prints(u.sh(nil, empty+" record "+name+" cat"), "")
		u.refusesStdin(u.sh(nil, "(sleep 0.6; echo late) | record "+name+" cat"))
		u.prints(u.sh(nil, "sleep 0.1 | record "+name+" cat"), "", "replaying")
	}
}

func TestExecComparesAllOfALongStdin(t *testing.T) {
	u := newUser(t)
	data := noise(1, 3<<20)
	u.prints(u.sh(bytes.NewReader(data), "record r cat"), string(data))
	u.prints(u.sh(bytes.NewReader(data), "record r cat"), string(data), "replaying")
	data[len(data)-1]++
	u.refusesStdin(u.sh(bytes.NewReader(data), "record r cat"))
	for _, note := range []string{"", "replaying"} {
		u.prints(u.sh(nil, "yes | record endless head -n 1"), "y\n", note)
	}
}

func TestExecUnderASilentStdin(t *testing.T) {
	u := newUser(t)
	pipe, pipePeer, err := os.Pipe()
	u.check(err)
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	u.check(err)
	socket, socketPeer := os.NewFile(uintptr(pair[0]), "socket"), os.NewFile(uintptr(pair[1]), "peer")
	for name, ends := range map[string][2]*os.File{"pipe": {pipe, pipePeer}, "socket": {socket, socketPeer}} {
		script := "record " + name + " echo done"
		u.prints(u.sh(ends[0], script), "done\n")
		u.prints(u.sh(ends[0], script), "done\n", "replaying")
		u.prints(u.sh(nil, script), "done\n", "replaying")

		// A command that had an end may have read it, and silence proves no end.
		u.prints(u.sh(nil, "record ended cat"), "")
		u.refusesStdin(u.sh(ends[0], `"$0" exec --run ended --timeout 50ms -- cat`))

		_, err := ends[1].WriteString("data\n")
		u.check(err)
		u.refusesStdin(u.sh(ends[0], script))
		u.check(ends[0].Close())
		u.check(ends[1].Close())
	}
}

func TestExecLeavesALoopItsLines(t *testing.T) {
	u := newUser(t)
	u.write("list", []byte("a\n1\nb\n2\n"))
	loops := map[string]string{"file": "LOOP <list", "pipe": "cat list | LOOP"}
	if runtime.GOOS == "darwin" {
		delete(loops, "pipe")
	}
	for name, loop := range loops {
		ignoring := strings.Replace(loop, "LOOP", `while read x; do record `+name+`$x echo $x; done`, 1)
		reading := strings.Replace(loop, "LOOP", `while read x; do record `+name+`-$x sh -c 'read y; echo $0$y' $x; done`, 1)
		for _, note := range []string{"", "replaying"} {
			u.prints(u.sh(nil, ignoring), "a\n1\nb\n2\n", note)
			u.prints(u.sh(nil, reading), "a1\nb2\n", note)
		}
	}
	// A device cannot be read without taking from it, as a pipe cannot on macOS.
	u.prints(u.sh(nil, "record device true </dev/zero"), "", "lost to the next reader")
}

func TestExecGivesAWholeFileAsItIs(t *testing.T) {
	u := newUser(t)
	u.write("data", []byte("one\ntwo\n"))
	const script = `{ record r sh -c 'test -f /dev/stdin && read x && echo "<$x>"'; status=$?; cat >rest; exit $status; } <data`
	for _, note := range []string{"", "replaying"} {
		u.prints(u.sh(nil, script), "<one>\n", note)
		u.fileHolds("rest", "two\n")
	}
	u.check(os.WriteFile(filepath.Join(u.home, "data"), []byte("one\nTWO\n"), 0o644))
	u.refusesStdin(u.sh(nil, script))
	u.fileHolds("rest", "one\nTWO\n")
}
