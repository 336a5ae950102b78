package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// onTerminal starts a command with its stderr, and its stdout unless that is
// set, on a new terminal, and returns what the terminal shows.
func (u *user) onTerminal(command *exec.Cmd) *bufio.Reader {
	u.Helper()
	screen, terminal, err := pty.Open()
	u.check(err)
	u.Cleanup(func() { _ = screen.Close() })
	defer terminal.Close()
	u.check(pty.Setsize(screen, &pty.Winsize{Rows: 24, Cols: 100}))
	if command.Stderr = terminal; command.Stdout == nil {
		command.Stdout = terminal
	}
	u.check(command.Start())
	return bufio.NewReader(screen)
}

func (u *user) rest(command *exec.Cmd, screen io.Reader) string {
	u.Helper()
	shown, _ := io.ReadAll(screen) // Linux ends it with EIO
	u.check(command.Wait())
	return string(shown)
}

func TestProgressOnATerminal(t *testing.T) {
	u := newUser(t)
	object := u.artifact([]byte("hello\n"))
	for _, c := range []struct {
		command  string
		input    []byte
		progress string
	}{
		{"add", []byte("hello\n"), "adding 0 files, 6 B"},
		{"put", object.Bytes, "storing 1 object, 51 B"},
	} {
		var stdout strings.Builder
		stdin, input, err := os.Pipe()
		u.check(err)
		command := u.command(c.command, "-")
		command.Stdin, command.Stdout = stdin, &stdout
		screen := u.onTerminal(command)
		u.check(stdin.Close())
		_, err = input.Write(c.input)
		u.check(err)
		u.await(screen, c.progress)
		u.check(input.Close())
		u.rest(command, screen)
		if stdout.String() != object.ID.String()+"\n" {
			t.Errorf("%s printed %q", c.command, stdout.String())
		}
	}
}

func TestTerminalShowsText(t *testing.T) {
	u := newUser(t)
	show := func(args ...string) string {
		command := u.command(args...)
		return u.rest(command, u.onTerminal(command))
	}
	u.write("tree/a\x1b[2J\nb", []byte("one\x1b]0;title\a\xff\n"))
	tree := u.ok("add", "tree")
	view := u.write("note.json", []byte(`{"type":"note","version":1,"data":{"text":"\u009b2J"}}`))
	u.contains(show("put", view), u.ok("hash", view)+"\r\n")
	u.contains(show("put", "--json", view), u.ok("hash", "--json", view)+"\r\n")

	u.contains(show("get", u.ok("hash", view)), `{"data":{"text":"\u009b2J"},"type":"note","version":1}`)
	u.contains(show("ls", tree), `"a\x1b[2J\nb"`)
	u.contains(show("cat", tree+":a\x1b[2J\nb"), `one\u001b]0;title\u0007\xff`)
}
