package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestTutorial types the page's console blocks into one shell, and compares
// what each command prints with the page, where "..." stands for any text.
func TestTutorial(t *testing.T) {
	u := newUser(t)
	page, err := os.ReadFile("../../docs/tutorial.md")
	u.check(err)
	const separator = "\x1e"
	var commands, wanted []string
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		for line := range strings.Lines(block[1]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				commands, wanted = append(commands, command), append(wanted, "")
			} else {
				wanted[len(wanted)-1] += line
			}
		}
	}
	if len(commands) == 0 {
		t.Fatal("the tutorial has no commands")
	}

	shell := u.command()
	// A command may fail only where the page deals with its status.
	shell.Path, shell.Args = "/bin/sh", []string{"sh", "-ec", strings.Join(commands, "printf '"+separator+"'\n")}
	shell.Env = append(shell.Env, "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"))
	t.Cleanup(func() { u.run(nil, "stop", "--repo", filepath.Join(u.home, "tour", "repo")) })
	output, err := shell.CombinedOutput()
	for i, got := range strings.Split(string(output), separator) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(wanted[i]), `\.\.\.`, ".*")
		if !regexp.MustCompile("(?s)^" + pattern + "$").MatchString(got) {
			t.Errorf("$ %sprinted\n%s\nand the page says\n%s", commands[i], got, wanted[i])
		}
	}
	u.check(err)
}
