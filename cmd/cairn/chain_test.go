package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
)

// links are the members of a receipt that tell it from others.
type links struct {
	Intent string `json:"intent"`
	Chain  struct {
		PrevHash    string `json:"prev_hash"`
		ReceiptHash string `json:"receipt_hash"`
	} `json:"chain"`
}

// exported returns a chain's receipts, once they have verified offline.
func (u *user) exported(chain string) (receipts []links) {
	u.Helper()
	document := []byte(u.ok("chain", "export", chain))
	key := u.write("signer.key", []byte(u.ok("key", "show")))
	u.expect(u.run(document, "receipt", "verify", "--trust", key, "-"), 0)
	var parsed struct {
		Vectors []struct {
			Receipts []links `json:"receipts"`
		} `json:"vectors"`
	}
	u.check(json.Unmarshal(document, &parsed))
	for _, vector := range parsed.Vectors {
		receipts = append(receipts, vector.Receipts...)
	}
	return receipts
}

func unmeteredIssue(name string) api.IssueRequest {
	return api.IssueRequest{IdempotencyKey: name, Body: fmt.Appendf(nil, `{"kind":"task","capability":"test.append","intent":%q,
		"energy":{"joules_total":null,"boundary":"node","breakdown":{}},"provenance":{"how":"projected"}}`, name)}
}

func TestThirtyTwoClientsAppendThroughKills(t *testing.T) {
	u := newUser(t)
	const clients, kills, betweenKills = 32, 3, 300
	daemon := u.serve()
	socket := u.status().Socket

	var mu sync.Mutex
	acknowledged := map[string]api.Issued{}
	var issued, retries atomic.Int64
	var finish atomic.Bool
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	for c := range clients {
		running.Go(func() {
			// The first try is never repeated unseen, so that the retries can be counted.
			hasty, patient := client.New(socket, client.WithRetryTime(0)), client.New(socket, client.WithRetryTime(patience))
			defer hasty.Close()
			defer patient.Close()
			for n := 0; !finish.Load(); n++ {
				name := fmt.Sprintf("client %d, receipt %d", c, n)
				answer, err := hasty.Issue(ctx, "work", unmeteredIssue(name))
				if errors.Is(err, client.ErrUnreachable) {
					retries.Add(1)
					answer, err = patient.Issue(ctx, "work", unmeteredIssue(name))
				}
				if err != nil {
					t.Errorf("%s: %v", name, err)
					return
				}
				mu.Lock()
				acknowledged[name] = answer
				mu.Unlock()
				issued.Add(1)
			}
		})
	}
	awaitMore := func() {
		goal := issued.Load() + betweenKills
		u.eventually("more receipts are acknowledged", func() bool { return issued.Load() >= goal || t.Failed() })
	}
	for range kills {
		awaitMore()
		u.crash(daemon.Process.Pid)
		daemon = u.serve()
	}
	awaitMore()
	finish.Store(true)
	running.Wait()
	if retries.Load() < kills {
		t.Fatalf("%d kills interrupted only %d requests", kills, retries.Load())
	}

	u.ok("chain", "verify", "work")
	stored := u.exported("work")
	if len(stored) != len(acknowledged) || stored[0].Chain.PrevHash != "" {
		t.Fatalf("%d receipts were acknowledged, and %d are stored after %q", len(acknowledged), len(stored), stored[0].Chain.PrevHash)
	}
	for name, answer := range acknowledged {
		var given links
		u.check(json.Unmarshal(answer.Receipt, &given))
		if kept := stored[answer.Number-1]; kept != given || kept.Intent != name {
			t.Fatalf("%s was acknowledged as number %d, %+v, but that is %+v", name, answer.Number, given, kept)
		}
	}
}

func TestCommandsIssuingAtOnceUnderOneKeyMakeOneReceipt(t *testing.T) {
	u := newUser(t)
	outcomes := make([]outcome, 12)
	var commands sync.WaitGroup
	for i := range outcomes {
		commands.Go(func() {
			outcomes[i] = u.run(nil, "receipt", "issue", "work", "--capability", "test.step", "--boundary", "node", "--idempotency-key", fmt.Sprint(i%2))
		})
	}
	commands.Wait()
	for i, got := range outcomes {
		if u.expect(got, 0); got.stdout != outcomes[i%2].stdout {
			t.Errorf("one key gave %q and %q", got.stdout, outcomes[i%2].stdout)
		}
	}
	if stored := u.exported("work"); len(stored) != 2 {
		t.Errorf("two keys made %d receipts", len(stored))
	}
}

func TestDamagedKeyStopsSigningAndIsKept(t *testing.T) {
	u := newUser(t)
	issue := []string{"receipt", "issue", "work", "--capability", "test.step", "--boundary", "node"}
	u.ok(issue...)
	u.ok("stop")
	var private string
	files, err := filepath.Glob(filepath.Join(u.repo, "keys", "*"))
	u.check(err)
	for _, file := range files {
		if content, _ := os.ReadFile(file); strings.Contains(string(content), "OPENSSH PRIVATE KEY") {
			private = file
		}
	}
	info, err := os.Stat(private)
	u.check(err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the private key has mode %v", info.Mode())
	}
	u.check(os.WriteFile(private, []byte("damaged"), 0o600))

	refused := u.run(nil, issue...)
	if u.contains(refused.stderr, "key generate"); refused.status == 0 {
		t.Fatal("a damaged key signed")
	}
	u.ok("chain", "verify", "work")
	u.ok("key", "generate")
	u.ok(issue...)
	u.contains(u.ok("chain", "verify", "work"), "2 receipts")
	if content, err := os.ReadFile(private); string(content) != "damaged" {
		t.Errorf("the damaged key was replaced (%v)", err)
	}
}
