package server_test

import (
	"crypto/ed25519"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/server"
	"github.com/cairn/cairn/api/server/servertest"
	"github.com/cairn/cairn/codec"
)

// tour calls every route of one daemon.
type tour struct {
	*contract
	daemon       *servertest.Daemon
	file, absent codec.Object
}

func TestOpenAPIDescribesRealAnswers(t *testing.T) {
	r := tour{newContract(t), start(t), artifact(t, []byte("hello\n")), artifact(t, []byte("absent"))}
	r.objects()
	r.refs()
	r.runs()
	r.chains()
	r.copies()
	r.keys()
	r.checks()
	r.findings()
	for _, o := range r.operations {
		r.call(400, pathParameter.ReplaceAllString(o.name, "1")+"?unknown=1", "")
	}
	r.get("/v1/status", "/metrics")
	r.call(200, "POST /v1/stop", "")
	r.expectAllSeen()
}

func (r tour) call(status int, line, body string, headers ...string) answer {
	r.t.Helper()
	return r.ask(r.daemon, status, line, body, headers...)
}

func (r tour) get(paths ...string) {
	r.t.Helper()
	for _, path := range paths {
		r.call(200, "GET "+path, "")
	}
}

// fill puts the IDs of the stored file and of the absent one into a request.
func (r tour) fill(text string) string {
	return strings.NewReplacer("FILE", r.file.ID.String(), "ABSENT", r.absent.ID.String()).Replace(text)
}

func (r tour) objects() {
	const asJSON = "Content-Type: application/json"
	file := r.fill("/v1/objects/FILE")
	r.call(201, "PUT "+file, string(r.file.Bytes))
	r.call(200, "PUT "+file, string(r.file.Bytes))
	r.call(200, "GET "+file, "", "Accept: application/json")
	r.call(404, r.fill("GET /v1/objects/ABSENT"), "")
	r.call(200, "POST /v1/objects", r.fill(`{"type":"note","version":1,"data":{"about":"FILE"}}`), asJSON)
	r.call(422, "POST /v1/objects", r.fill(`{"type":"cairn.state","version":1,"data":{"entries":[{"name":"a","kind":"file","id":"ABSENT"}]}}`), asJSON)
	r.call(200, "POST /v1/artifacts?pin=false", "garbage")
	for _, action := range []string{"missing", "stat"} {
		r.call(200, "POST /v1/objects/"+action, r.fill(`{"ids":["FILE","ABSENT"]}`))
		r.call(200, "POST /v1/objects/"+action, `{"ids":[]}`)
	}
	for _, action := range []string{"fetch", "unpin", "pin"} {
		r.call(200, "POST /v1/objects/"+action, r.fill(`{"ids":["FILE"]}`))
		r.call(404, "POST /v1/objects/"+action, r.fill(`{"ids":["ABSENT"]}`))
	}
	intent := r.call(200, "POST /v1/objects", `{"type":"cairn.intent","version":1,
		"data":{"goal":"g","author":"a","created_at":"2027-01-02T03:04:05.000000000Z","parents":[]}}`, asJSON)
	r.get(fmt.Sprintf("/v1/objects/%s/history", decoded[api.IDs](r.t, intent).IDs[0]), file+"/history")
	r.get(file, file+"/referrers", "/v1/objects?limit=1", "/v1/objects?type=none", r.fill("/v1/artifacts/FILE"))
}

func (r tour) refs() {
	r.get("/v1/refs")
	for _, ref := range []string{"main", "old"} {
		r.call(200, "PUT /v1/refs/"+ref, r.fill(`{"id":"FILE","expect":"none"}`))
	}
	r.get("/v1/refs?limit=1", "/v1/refs/main")
	r.call(409, "DELETE /v1/refs/old?expect=none", "")
	r.call(200, "DELETE /v1/refs/old", "")
	r.call(404, "GET /v1/refs/old", "")
	r.get("/v1/refs/old/log")
}

func (r tour) runs() {
	const runs = "/v1/contexts/lab/runs"
	r.get("/v1/contexts", runs)
	r.call(200, "PUT "+runs+"/first", r.fill(`{"inputs":["FILE"],"command":{"argv":["true"]},"profile":{"name":"p","version":"1"},
		"source_revisions":[{"source_key":"doc","source_revision":"7"}],"requested_model":{"temperature":0.5},"refs":{"actor":"ci"}}`))
	r.call(409, "PUT "+runs+"/first?replace=false", `{}`)
	r.call(200, "PUT "+runs+"/first/invocations/0/1", `{"outcome":"SUCCEEDED","usage":{"input_tokens":12},"provider_response":{"response_id":"a"}}`)
	terminal := r.fill(`{"status":"COMPLETED","outputs":["FILE"],"counts":{"sources_read":1},"receipt":{"joules":"1.5","grade":"measured","boundary":"gpu"}}`)
	r.call(200, "POST "+runs+"/first/terminal", terminal)
	r.call(200, "POST "+runs+"/first/terminal", terminal)
	r.call(409, "POST "+runs+"/first/terminal", `{"status":"FAILED"}`)
	for _, child := range []string{"running", "unsigned", "unmetered"} {
		r.call(200, "PUT "+runs+"/"+child, `{"lineage":{"parent":"first"}}`)
	}
	r.call(200, "POST "+runs+"/unsigned/terminal", `{"status":"FAILED","receipt":false,
		"failures":[{"code":"RATE_LIMITED","at":"2027-01-02T03:04:05Z","measure":{"quantity":"RETRY_AFTER_SECONDS","value":3}}]}`)
	r.call(200, "POST "+runs+"/unmetered/terminal", `{"status":"CANCELLED"}`)
	r.call(404, "GET "+runs+"/none", "")
	r.get("/v1/contexts", runs, runs+"?limit=1", runs+"/first", runs+"/first/invocations", runs+"/none/invocations", runs+"/running/ancestors",
		"/v1/events", r.fill("/v1/objects/FILE/why"), r.fill("/v1/objects/ABSENT/why"))
}

func (r tour) chains() {
	issue := func(status int, key, joules string) {
		r.call(status, "POST /v1/chains/work/issue", fmt.Sprintf(`{"idempotency_key":%q,"body":{"kind":"task","capability":"etl.load",
			"energy":{"joules_total":%q,"boundary":"node","breakdown":{"compute_j":%[2]q}},"provenance":{"how":"measured"}}}`, key, joules))
	}
	head := func() string { return decoded[api.Chain](r.t, r.call(200, "GET /v1/chains/work", "")).Head }
	closeLedger := func(status int, members string) {
		r.call(status, "POST /v1/chains/work/closes", fmt.Sprintf(`{"head":%q,%s}`, head(), members))
	}
	issue(200, "a", "1")
	issue(200, "a", "1")
	issue(409, "a", "2")
	closeLedger(200, `"meter_joules":"1"`)
	closeLedger(200, `"meter_joules":"1"`)
	issue(200, "b", "2")
	r.call(404, "GET /v1/chains/none", "")
	r.get("/v1/chains?limit=1", "/v1/chains/work/receipts?limit=1", "/v1/chains/work/receipts/1", "/v1/receipts/"+head())
	closeLedger(409, `"meter_joules":"5"`)
	closeLedger(200, `"meter_joules":"5","record_mismatch":true`)
	r.get("/v1/chains/work/closes")
	r.call(200, "POST /v1/chains/work/verify", fmt.Sprintf(`{"heads":[{"chain":"work","hash":%q}]}`, head()))
}

func (r tour) copies() {
	other := start(r.t)
	chain := "/v1/chains/" + decoded[api.Chain](r.t, r.call(200, "GET /v1/chains/work", "")).Name
	document := string(r.call(200, "GET "+chain+"/export", "").body)
	r.ask(other, 400, "POST "+chain+"/receipts", document)
	signer := decoded[api.Key](r.t, r.call(200, "GET /v1/signer", ""))
	r.ask(other, 200, "PUT /v1/keys/"+signer.Signer, fmt.Sprintf(`{"public_key":%q}`, signer.PublicKey))
	r.ask(other, 200, "POST "+chain+"/receipts", document)
	r.ask(other, 200, "POST /v1/chains", document)
	r.ask(other, 200, "POST /v1/import", string(r.call(200, "POST /v1/export", `{"context":"lab"}`).body))
	r.call(404, "POST /v1/export", `{"context":"none"}`)

	// A copy without the keys is a backup.
	dir := filepath.Join(servertest.ShortTempDir(r.t), "backup")
	source := start(r.t)
	check(r.t, source.Stop())
	check(r.t, os.CopyFS(filepath.Join(dir, "journal"), os.DirFS(filepath.Join(source.Dir, "journal"))))
	source, backup := servertest.Start(r.t, server.Config{Dir: source.Dir}), servertest.Start(r.t, server.Config{Dir: dir})
	r.ask(source, 200, "POST /v1/artifacts", "new")
	inventory := r.ask(backup, 200, "GET /v1/inventory?backup=true", "")
	r.ask(backup, 200, "POST /v1/import/backup", string(r.ask(source, 200, "POST /v1/export/missing", string(inventory.body)).body))
}

func (r tour) keys() {
	key := ed25519.NewKeyFromSeed(noise(1, ed25519.SeedSize))
	block, err := ssh.MarshalPrivateKey(key, "")
	check(r.t, err)
	request, err := json.Marshal(api.SignerRequest{Signer: "second", PrivateKey: string(pem.EncodeToMemory(block))})
	check(r.t, err)
	r.call(200, "PUT /v1/signer", string(request))
	r.call(409, "PUT /v1/keys/second", fmt.Sprintf(`{"public_key":"%x"}`, ed25519.NewKeyFromSeed(noise(2, ed25519.SeedSize)).Public()))
	r.call(404, "GET /v1/keys/none", "")
	r.get("/v1/keys?limit=1", "/v1/keys/second")
}

func (r tour) checks() {
	r.call(200, "POST /v1/verify", r.fill(`{"roots":["FILE"]}`))
	r.call(404, "POST /v1/verify", r.fill(`{"roots":["ABSENT"]}`))
	r.call(200, "POST /v1/audit", `{"detail":true}`)
	r.call(200, "POST /v1/audit", `{"selection":{"run":"unmetered"}}`)
	r.call(200, "POST /v1/gc", `{"prune":true,"grace_seconds":0}`)
	r.call(200, "POST /v1/fsck", "")
}

// findings asks for reports that have faults in them.
func (r tour) findings() {
	dangling := r.call(200, "POST /v1/objects", r.fill(`{"type":"note","version":1,"data":{"about":"ABSENT"}}`), "Content-Type: application/json")
	r.call(200, "POST /v1/verify", fmt.Sprintf(`{"roots":["%s"]}`, decoded[api.IDs](r.t, dangling).IDs[0]))
	signer := decoded[api.Key](r.t, r.call(200, "GET /v1/signer", ""))
	strangers := fmt.Sprintf(`{"trust":{"stranger":%q},"heads":[{"chain":"work","hash":"sha256:%s"}]}`, signer.PublicKey, r.absent.ID)
	r.call(200, "POST /v1/chains/work/verify", strangers)
	r.call(200, "POST /v1/audit", strangers)
}
