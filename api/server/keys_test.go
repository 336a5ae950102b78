package server_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/api/server"
	"github.com/cairn/cairn/api/server/servertest"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/keys"
)

func newKeyFile(t *testing.T) []byte {
	t.Helper()
	file, err := keys.Marshal(keys.Generate())
	check(t, err)
	return file
}

func expectVerified(t *testing.T, c *client.Client, chain string) {
	t.Helper()
	report, err := c.VerifyChain(t.Context(), chain, api.ChainCheck{})
	if err != nil || !report.OK {
		t.Fatalf("%q does not verify: %+v, %v", chain, report, err)
	}
}

func TestRotationToAKeyFromSSHKeygen(t *testing.T) {
	if _, err := exec.LookPath("ssh-keygen"); err != nil {
		t.Skip("ssh-keygen is not installed")
	}
	path := filepath.Join(t.TempDir(), "id")
	check(t, exec.CommandContext(t.Context(), "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path).Run())
	file, err := os.ReadFile(path)
	check(t, err)

	d := start(t)
	issue(t, d.Client, "jobs", "1")
	key, err := losingFirstReply(t, d).SetSigner(t.Context(), "lab/one", file)
	check(t, err)
	_, err = d.Client.SetSigner(t.Context(), "lab/one", newKeyFile(t))
	refusal(t, err, fault.Conflict, api.ReasonSignerBound)
	check(t, d.Stop())

	c := servertest.Start(t, server.Config{Dir: d.Dir}).Client
	if issued := issue(t, c, "jobs", "1"); !bytes.Contains(issued.Receipt, []byte(`"signer":"lab/one"`)) {
		t.Errorf("after the rotation: %s", issued.Receipt)
	}
	if listed := collect(t, c.Keys(t.Context())); len(listed) != 2 || listed[0].Current || listed[1] != key || !key.Current {
		t.Errorf("listed %+v", listed)
	}
	expectVerified(t, c, "jobs")
}

func TestALostKeyStopsOnlySigning(t *testing.T) {
	for name, damage := range map[string]func(key string) error{
		"missing":      os.Remove,
		"cut":          func(key string) error { return os.Truncate(key, 100) },
		"no directory": func(key string) error { return os.RemoveAll(filepath.Dir(key)) },
	} {
		d := start(t)
		request := api.IssueRequest{IdempotencyKey: "first", Body: taskBody("1", name)}
		_, err := d.Client.Issue(t.Context(), "jobs", request)
		check(t, err)
		paths, _ := filepath.Glob(filepath.Join(d.Dir, "keys", "*.key"))
		check(t, damage(paths[0]))
		for range 2 { // while it runs, and after a restart
			_, err = d.Client.Issue(t.Context(), "jobs", api.IssueRequest{Body: request.Body})
			refusal(t, err, fault.Corrupt, "")
			_, err = d.Client.CloseLedger(t.Context(), "jobs", api.CloseRequest{MeterJoules: "1"})
			refusal(t, err, fault.Corrupt, "")
			if issued, err := d.Client.Issue(t.Context(), "jobs", request); err != nil || !issued.Replayed {
				t.Errorf("%s: a retry gave %+v, %v", name, issued, err)
			}
			check(t, d.Stop())
			d = servertest.Start(t, server.Config{Dir: d.Dir})
		}
		_, err = d.Client.SetSigner(t.Context(), "", newKeyFile(t))
		check(t, err)
		issue(t, d.Client, "jobs", "1")
		expectVerified(t, d.Client, "jobs")
	}
}

func TestPrivateKeysStayInTheirDirectory(t *testing.T) {
	var said bytes.Buffer
	d := servertest.Start(t, server.Config{Logger: slog.New(slog.NewTextHandler(&said, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	file := newKeyFile(t)
	private, err := keys.Parse(file)
	check(t, err)
	answers := ask(t, d, "PUT /v1/signer", fmt.Appendf(nil, `{"private_key":%q}`, file)).is(t, http.StatusOK).body
	for _, mistake := range []struct{ line, body string }{
		{"PUT /v1/signer", string(file)},
		{"PUT /v1/signer", fmt.Sprintf(`{%q:""}`, file)},
		{"PUT /v1/signer", fmt.Sprintf(`{"private_key":%q}`, file[:len(file)-20])},
		{"PUT /v1/signer", fmt.Sprintf(`{"signer":%q,"private_key":%[1]q}`, file)},
		{"PUT /v1/keys/me", fmt.Sprintf(`{"public_key":%q}`, file)},
		{"PUT /v1/keys/me", fmt.Sprintf(`{"public_key":"%x"}`, private)},
	} {
		answers = append(answers, ask(t, d, mistake.line, []byte(mistake.body)).is(t, http.StatusBadRequest).body...)
	}
	issue(t, d.Client, "jobs", "1")
	document, _ := io.ReadAll(exported(t, d.Client, "jobs"))
	answers = append(append(answers, document...), ask(t, d, "GET /v1/keys", nil).body...)
	check(t, d.Stop())

	places := map[string][]byte{"the answers": answers, "the log": said.Bytes()}
	check(t, filepath.WalkDir(d.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && filepath.Base(filepath.Dir(path)) != "keys" {
			places[path], err = os.ReadFile(path)
		}
		return err
	}))
	seed := private.Seed()
	secrets := []string{string(seed), hex.EncodeToString(seed), base64.RawStdEncoding.EncodeToString(seed[:30])}
	secrets = append(secrets, strings.Split(string(file), "\n")[1:5]...)
	for place, content := range places {
		for _, secret := range secrets {
			if bytes.Contains(content, []byte(secret)) {
				t.Errorf("part of the private key is in %s", place)
			}
		}
	}
}
