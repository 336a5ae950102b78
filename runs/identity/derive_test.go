package identity_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/codec/codectest"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/identity"
)

// request has a member on each line, so that a test can replace or drop one.
const request = `{
"schema_version": "1.0",
"versions": ["1.0"],
"required_capabilities": [],
"optional_capabilities": ["a"],
"run_key": "nightly",
"timeout_ms": 60000,
"allow_paid_execution": false,
"selection": {
"shard": "s1",
"task": "t1",
"trial": 2,
"attempt": 3
},
"input": {
"eval": "name: e",
"task": "id: 7",
"shard": "s1"
}}`

func edited(t *testing.T, old, replacement string) []byte {
	t.Helper()
	if !strings.Contains(request, old) {
		t.Fatalf("the request has no %q", old)
	}
	return []byte(strings.ReplaceAll(request, old, replacement))
}

func derive(t *testing.T, text []byte) identity.Identity {
	t.Helper()
	id, err := identity.Derive(text)
	if err := errors.Join(err, id.Check()); err != nil {
		t.Fatal(err)
	}
	return id
}

func TestPreimages(t *testing.T) {
	sum := func(text string) string {
		return fmt.Sprintf("%x", sha256.Sum256([]byte("sha256-waza-c14n-v1\x00"+text)))
	}
	run := sum("run\x00a4:s3:1.0s7:nightlys5:60000s14:m1:s4:names1:e")
	shard := sum("shard\x00a2:s64:" + run + "s2:s1")
	task := sum("task\x00a3:s64:" + shard + "s2:t1s12:m1:s2:idi1:7")
	trial := sum("trial\x00a2:s64:" + task + "s1:2")
	attempt := sum("attempt\x00a2:s64:" + trial + "s1:3")
	want := identity.Identity{
		Version: "sha256-waza-c14n-v1", Run: "run-" + run, Shard: "shard-" + shard, Task: "task-" + task, Trial: "trial-" + trial, Attempt: "attempt-" + attempt,
		CanonicalDigest: sum("input\x00a5:s64:" + strings.Join([]string{run, shard, task, trial, attempt}, "s64:")),
	}
	if got := derive(t, []byte(request)); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAChangeRenamesItsLevelAndThoseBelow(t *testing.T) {
	before := derive(t, []byte(request)).Members()[2:]
	for _, change := range []struct{ old, replacement, level string }{
		{"nightly", strings.Repeat("k", 128), "run"}, {"60000", "86400000", "run"}, {"name: e", "name: 1.5", "run"},
		{`"s1"`, `"s2"`, "shard"}, {`"t1"`, `"9._-"`, "task"}, {"id: 7", "id: '7'", "task"},
		{`"trial": 2`, `"trial": 2147483647`, "trial"}, {`"attempt": 3`, `"attempt": 1`, "attempt"},
		{"60000", "6e4", ""}, {"60000", "600000.0E-1", ""}, {`"trial": 2`, `"trial": 2.0`, ""}, {"false", "true", ""},
		{`["1.0"]`, `["7.25", "0.1"]`, ""}, {"[]", `["a"]`, ""}, {"name: e", `\ufeff{name: \"e\"}`, ""},
		{`"run_key"`, `"budgets": {"any": [null, 1e999]}, "run_\u006bey"`, ""},
	} {
		renamed := false
		for i, member := range derive(t, edited(t, change.old, change.replacement)).Members()[2:] {
			renamed = renamed || member.Name == change.level
			if (member != before[i]) != renamed {
				t.Errorf("%s to %s: %s should change: %v", change.old, change.replacement, member.Name, renamed)
			}
		}
	}
}

func TestEveryMemberIsRequired(t *testing.T) {
	for _, path := range strings.Fields(`schema_version versions required_capabilities optional_capabilities run_key timeout_ms
		allow_paid_execution selection input selection.shard selection.task selection.trial selection.attempt input.eval input.task input.shard`) {
		for fate, change := range map[string]func(map[string]any, string){
			"left out":    func(m map[string]any, name string) { delete(m, name) },
			"null":        func(m map[string]any, name string) { m[name] = nil },
			"wrong case":  func(m map[string]any, name string) { m[strings.ToUpper(name)] = m[name]; delete(m, name) },
			"wrong type":  func(m map[string]any, name string) { m[name] = []int{1} },
			"has unknown": func(m map[string]any, name string) { m[name+"2"] = 1 },
		} {
			var top map[string]any
			if err := json.Unmarshal([]byte(request), &top); err != nil {
				t.Fatal(err)
			}
			if outer, inner, nested := strings.Cut(path, "."); nested {
				change(top[outer].(map[string]any), inner)
			} else {
				change(top, path)
			}
			text, _ := json.Marshal(top)
			if _, err := identity.Derive(text); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), path) {
				t.Errorf("%s %s: got %v", path, fate, err)
			}
		}
	}
}

func TestRefusedRequests(t *testing.T) {
	for _, c := range []struct {
		words, old   string
		replacements []string
	}{
		{"schema_version", `n": "1.0"`, []string{`n": "1.1"`, `n": 1.0`}},
		{"run_key", "nightly", []string{"", "-a", "a b", `a\n`, "é", strings.Repeat("k", 129)}},
		{"timeout_ms", "60000", []string{"0", "-1", "86400001", "1.5", `"60000"`, "1e99999999999999999999", "60000.0000000000000001", "18446744073709551617"}},
		{"selection.trial", `l": 2`, []string{`l": 0`, `l": 2147483648`}},
		{"selection.attempt", `t": 3`, []string{`t": 0`, `t": 2147483648`}},
		{"selection.shard", `"s1",`, []string{`"s2",`}},
		{"selection.task", "t1", []string{"t/1"}},
		{"versions", `["1.0"]`, []string{`[]`, `["1"]`, `["1.0","1.0"]`, `["1.0.0"]`, `[null]`}},
		{"optional_capabilities", `["a"]`, []string{`["a","b","a"]`, `[""]`, `[null]`}},
		{"budgets", `"run_key"`, []string{`"budgets": null, "run_key"`, `"budgets": [], "run_key"`}},
		{"input.eval", "name: e", []string{"", "a: &x 1"}},
		{"input.task", "id: 7", []string{"", "[]"}},
		{"JSON", `"run_key"`, []string{`"run_\u006bey": "a", "run_key"`, `"budgets": {"a": 1, "a": 1}, "run_key"`, `"budgets": {"a": "\udc00"}, "run_key"`}},
		{"JSON", "name: e", []string{`name: \ud800`, "name: \xff"}},
		{"JSON", request, []string{request + "{}", "\uFEFF" + request, "", "[]", request[:40]}},
	} {
		for _, replacement := range c.replacements {
			if _, err := identity.Derive(edited(t, c.old, replacement)); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), c.words) {
				t.Errorf("%.40q: got %v, want an error about %s", replacement, err, c.words)
			}
		}
	}
}

func TestSizeLimitCountsTheOriginalBytes(t *testing.T) {
	padding := strings.Repeat("<", identity.MaxSize-len(request))
	derive(t, edited(t, "name: e", "name: e"+padding))
	if _, err := identity.Derive(edited(t, "name: e", "name: e<"+padding)); !errors.Is(err, fault.ErrTooLarge) {
		t.Errorf("one byte over the limit: got %v", err)
	}
}

func TestCheckRefusesEachBadMember(t *testing.T) {
	good := derive(t, []byte(request))
	text, _ := json.Marshal(good)
	for _, member := range good.Members() {
		for _, value := range []string{"", member.Value + "0", member.Value[1:], strings.ToUpper(member.Value)} {
			var bad identity.Identity
			if err := json.Unmarshal([]byte(strings.Replace(string(text), member.Value, value, 1)), &bad); err != nil {
				t.Fatal(err)
			}
			if err := bad.Check(); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "identity."+member.Name) {
				t.Errorf("%s as %q: got %v", member.Name, value, err)
			}
		}
	}
}

func TestUpstreamVectors(t *testing.T) {
	for file, count := range map[string]int{"vectors.json": 29, "identities.json": 11} {
		t.Run(file, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(codectest.ModuleRoot(t), "..", "shared", "vectors", "identity", file))
			if errors.Is(err, fs.ErrNotExist) {
				t.Skipf("%s of microsoft/waza is not beside the module; see testdata/README.md", file)
			}
			var vectors []struct {
				Name     string
				Request  json.RawMessage
				Eval     string `json:"canonical_eval"`
				Task     string `json:"canonical_task"`
				Identity identity.Identity
			}
			if err := errors.Join(err, json.Unmarshal(text, &vectors)); err != nil || len(vectors) != count {
				t.Fatalf("read %d vectors, want %d: %v", len(vectors), count, err)
			}
			for _, v := range vectors {
				var sources struct{ Input struct{ Eval, Task string } }
				if err := json.Unmarshal(v.Request, &sources); err != nil {
					t.Fatal(err)
				}
				wantCanonical(t, sources.Input.Eval, v.Eval)
				wantCanonical(t, sources.Input.Task, v.Task)
				if got := derive(t, v.Request); got != v.Identity {
					t.Errorf("%s: got %+v, want %+v", v.Name, got, v.Identity)
				}
			}
		})
	}
}
