package main

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/cairn/cairn/runs/identity"
	"github.com/cairn/cairn/runs/run"
)

func (u *user) shown(args ...string) (r run.Run) {
	u.Helper()
	u.check(json.Unmarshal([]byte(u.ok(append([]string{"run", "show", "--json"}, args...)...)), &r))
	return r
}

func TestOddRunNamesRoundTrip(t *testing.T) {
	u := newUser(t)
	for _, name := range []string{
		"a/b", "/", ".", "..", "../x", "a/terminal", "%", "%2F", "a b", " a ", "a+b?c=d&e#f", "é", "e\u0301", "😀", "-x", `"`, strings.Repeat("語", 256),
	} {
		// Each is its own context too, and so must be alone in it.
		on := func(command string, flags ...string) []string {
			return append(append([]string{"run", command, "--context=" + name}, flags...), "--", name)
		}
		u.ok(on("start")...)
		u.ok(append(on("invocation"), "0")...)
		u.contains(u.ok(on("finish", "--status=completed")...), "APPLIED")
		u.contains(u.ok(on("watch")...), "COMPLETED")
		var listed run.Run
		u.check(json.Unmarshal([]byte(u.ok("run", "list", "--json", "--context="+name, "--root="+name)), &listed))
		if listed.Key() != (run.Key{Context: name, Run: name}) || len(listed.Invocations) != 1 {
			t.Errorf("%q came back as %+v", name, listed)
		}
	}
	if others := u.ok("run", "list"); others != "" {
		t.Errorf("the default context has:\n%s", others)
	}
	for _, name := range []string{"", " ", "\xff", strings.Repeat("語", 257)} {
		u.expect(u.run(nil, "run", "start", name), 2, "run")
	}
}

func TestRunTextNeverReachesATerminalRaw(t *testing.T) {
	u := newUser(t)
	const text = "a\x1b[2J\u009b\u202e\a\r\nforged"
	for _, args := range [][]string{
		{"start", text},
		{"start", "--parent", text, "--supersedes", text, "--model", text, "--profile", text + "@1", "--source", text + "@1", "child"},
		{"invocation", "--model", text, text, "0"},
		{"show", "--invocations", text},
		{"finish", "--status=failed", text},
		{"finish", "--status=completed", text},
		{"finish", "--status=completed", "--output", text, "child"},
		{"show", text}, {"show", "--json", text}, {"show", text + "?"},
		{"list"}, {"ancestors", "child"}, {"watch", text}, {"contexts"},
	} {
		if args[0] != "contexts" {
			args = append(args, "--context", text)
		}
		command := u.command(append([]string{"run"}, args...)...)
		shown, _ := u.onTerminal(command).ReadString(0) // Linux ends it with EIO
		_ = command.Wait()                              // some are refusals
		if strings.ContainsAny(shown, "\x1b\u009b\u202e\a") || strings.Contains(shown, "\nforged") ||
			!strings.Contains(shown, "forged") && !strings.Contains(shown, "APPLIED") {
			t.Errorf("%q showed %q", args, shown)
		}
	}
}

func TestRunCarriesItsIdentity(t *testing.T) {
	u := newUser(t)
	digits := strings.Repeat("ab", 32)
	want := identity.Identity{
		Version: identity.Version, CanonicalDigest: digits,
		Run: "run-" + digits, Shard: "shard-" + digits, Task: "task-" + digits, Trial: "trial-" + digits, Attempt: "attempt-" + digits,
	}
	text, err := json.Marshal(want)
	u.check(err)
	u.contains(u.expect(u.run(text, "run", "start", "--identity", "-", "r"), 0).stdout, want.Attempt, identity.Version)
	u.ok("run", "update", "--count", "sources_read=1", "r")
	if got := u.shown("r").Identity; got == nil || *got != want {
		t.Errorf("the run has identity %+v", got)
	}
	u.expect(u.run(text, "run", "start", "--identity", "-", "--input", "-", "other"), 2, "only once")
	u.expect(u.run([]byte("{}"), "run", "start", "--identity", "-", "other"), 2, "identity.version")
}

func TestUpdatesAtOnceAllLand(t *testing.T) {
	u := newUser(t)
	u.ok("run", "start", "r")
	outcomes := make([]outcome, 16)
	var commands sync.WaitGroup
	for i := range outcomes {
		commands.Go(func() { outcomes[i] = u.run(nil, "run", "update", "--source", fmt.Sprint("s@", i), "r") })
	}
	commands.Wait()
	for _, got := range outcomes {
		u.expect(got, 0)
	}
	if r := u.shown("r"); len(r.SourceRevisions) != len(outcomes) || r.Version != int64(len(outcomes)) {
		t.Errorf("version %d has %v", r.Version, r.SourceRevisions)
	}
}

func TestWatchResumesThroughRestarts(t *testing.T) {
	u := newUser(t)
	all, one := u.start("run", "watch"), u.start("run", "watch", "last")
	u.await(one.stderr, "waiting for it")
	restart := func() {
		u.ok("stop")
		u.serve() // which fails if a watcher has started a daemon of its own
	}
	restarts := []func(){restart, func() { u.crash(u.status().PID) }, func() {}}
	for i, name := range []string{"first", "second", "last"} {
		u.ok("run", "start", name)
		u.ok("run", "finish", "--status=completed", name)
		line, err := all.stdout.ReadString('\n')
		if u.check(err); !strings.HasPrefix(line, fmt.Sprint(i+1, " ")) || !strings.Contains(line, name) {
			t.Fatalf("event %d is %q", i+1, line)
		}
		restarts[i]()
	}
	if got := u.expect(one.end(), 0); strings.Count(got.stdout, "\n") != 1 || !strings.Contains(got.stdout, "last") {
		t.Errorf("watching one run printed %q", got.stdout)
	}
}
