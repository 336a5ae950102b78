package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestRacingOperationsLoseNoWinner(t *testing.T) {
	u := newUser(t)
	u.ok("init")
	dir := filepath.Dir(u.write("work/a", []byte("a")))
	racers := make([]*exec.Cmd, 8)
	for i := range racers {
		racers[i] = u.command("operation", "--ref", "main", "--goal", fmt.Sprint("racer-", i), dir)
		u.check(racers[i].Start())
	}
	for _, racer := range racers {
		_ = racer.Wait() // its status is checked below
	}
	log := u.ok("log", "--oneline", "main")
	for i, racer := range racers {
		status, logged := racer.ProcessState.ExitCode(), strings.Contains(log, fmt.Sprint("racer-", i))
		if logged && status != 0 || !logged && status != 4 {
			t.Errorf("racer %d exited %d, and the log is:\n%s", i, status, log)
		}
	}
}

func TestLogKeepsTextOnItsLine(t *testing.T) {
	u := newUser(t)
	u.ok("init")
	const text = "a\nb\x1b[2J"
	dir := filepath.Dir(u.write("work/"+text, nil))
	u.ok("operation", "--ref", "main", "--goal", text, "--author", text, dir)
	u.ok("evidence", "--result", "fail", "--claim", text, "--reporter", text, "main")
	if log := u.ok("log", "main"); strings.Count(log, `"a\nb\x1b[2J"`) != 5 {
		t.Errorf("got:\n%s", log)
	}
	u.contains(u.ok("log", "--oneline", "main"), `"a\nb\x1b[2J"`)
}
