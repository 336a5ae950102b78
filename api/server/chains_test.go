package server_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/api/server/servertest"
	"github.com/cairn/cairn/codec/fault"
)

func taskBody(joules, intent string) []byte {
	return fmt.Appendf(nil, `{"kind":"task","capability":"demo.task","intent":%q,"energy":{"joules_total":%[2]q,"boundary":"device","breakdown":{"compute_j":%[2]q}},"provenance":{"how":"measured"}}`, intent, joules)
}

func issue(t *testing.T, c *client.Client, chain, joules string) api.Issued {
	t.Helper()
	issued, err := c.Issue(t.Context(), chain, api.IssueRequest{Body: taskBody(joules, "test")})
	check(t, err)
	return issued
}

func collect[T any](t *testing.T, items iter.Seq2[T, error]) (all []T) {
	t.Helper()
	for item, err := range items {
		check(t, err)
		all = append(all, item)
	}
	return all
}

func refusal(t *testing.T, err error, code fault.Code, reason string) api.Problem {
	t.Helper()
	problem, ok := errors.AsType[*api.Problem](err)
	if !ok || problem.Code != code || problem.Reason != reason {
		t.Fatalf("got %v (%+v), want %s %s", err, problem, code, reason)
	}
	return *problem
}

func exported(t *testing.T, c *client.Client, chain string) *bytes.Reader {
	t.Helper()
	var document bytes.Buffer
	check(t, c.ExportChain(t.Context(), chain, &document))
	return bytes.NewReader(document.Bytes())
}

// deafConn waits for the answer, so that the write is done, and loses it.
type deafConn struct{ net.Conn }

func (c deafConn) Read(p []byte) (int, error) {
	_, _ = c.Conn.Read(p)
	return 0, io.EOF
}

// losingFirstReply returns a client that has to send its first request twice.
func losingFirstReply(t *testing.T, d *servertest.Daemon) *client.Client {
	var dials atomic.Int32
	c := client.New("", client.WithDialer(func(context.Context) (net.Conn, error) {
		conn, err := net.Dial("unix", d.Socket)
		if err == nil && dials.Add(1) == 1 {
			conn = deafConn{conn}
		}
		return conn, err
	}))
	t.Cleanup(func() { check(t, c.Close()) })
	return c
}

func TestChainWritesSurviveLostReplies(t *testing.T) {
	d, other := start(t), start(t)
	if issued := issue(t, losingFirstReply(t, d), "jobs", "2"); !issued.Replayed || issued.Number != 1 {
		t.Errorf("issued %+v", issued)
	}
	chain, err := d.Client.Chain(t.Context(), "jobs")
	check(t, err)
	closed, err := losingFirstReply(t, d).CloseLedger(t.Context(), "jobs", api.CloseRequest{Head: chain.Head, MeterJoules: "2"})
	if err != nil || !closed.Replayed || len(collect(t, d.Client.Closes(t.Context(), "jobs"))) != 1 {
		t.Errorf("closed %+v, %v", closed, err)
	}
	signer, err := d.Client.Signer(t.Context())
	check(t, err)
	_, err = losingFirstReply(t, other).TrustKey(t.Context(), signer.Signer, signer.PublicKey)
	check(t, err)
	imported, err := losingFirstReply(t, other).ImportChains(t.Context(), exported(t, d.Client, "jobs"))
	check(t, err)
	chain.Closes, chain.ClosedThrough, chain.Local = 1, 1, false
	if !slices.Equal(imported.Chains, []api.Appended{{Chain: chain, Known: 1}}) {
		t.Errorf("imported %+v", imported)
	}
}

func TestChainNamesRoundTrip(t *testing.T) {
	c := start(t).Client
	names := []string{"a/b", "..", ".", "100%", "%2F", " a b ", "é?#", "a@b", "a\x00\n", strings.Repeat("𝄞", 256)}
	var want []string
	for _, name := range names {
		issued := issue(t, c, name, "1")
		found, err := c.Receipt(t.Context(), issued.Chain, "1")
		if err != nil || issued.Number != 1 || issued.Chain[:len(issued.Chain)-13] != name || !bytes.Equal(found.Receipt, issued.Receipt) {
			t.Errorf("%q: issued %+v, found %+v, %v", name, issued, found, err)
		}
		added, err := c.ImportChains(t.Context(), exported(t, c, name))
		if err != nil || added.Chains[0].Chain.Name != issued.Chain || added.Chains[0].Known != 1 {
			t.Errorf("%q: imported %+v, %v", name, added, err)
		}
		want = append(want, issued.Chain)
	}
	slices.Sort(want)
	if got := collect(t, c.Chains(t.Context())); !slices.EqualFunc(got, want, func(chain api.Chain, name string) bool { return chain.Name == name }) {
		t.Errorf("listed %v", got)
	}
	for _, name := range []string{"", " ", "\xff", "@0123456789ab", strings.Repeat("x", 257)} {
		_, err := c.Issue(t.Context(), name, api.IssueRequest{Body: taskBody("1", "")})
		refusal(t, err, fault.Invalid, "")
	}
}

func TestRefusalsCarryStructure(t *testing.T) {
	c, ctx := start(t).Client, t.Context()
	first, second := issue(t, c, "a", "1.5"), issue(t, c, "a", "2")
	stray := issue(t, c, "b", "7")
	chain, err := c.Chain(ctx, "a")
	check(t, err)

	_, err = c.Append(ctx, "a", bytes.NewReader(stray.Receipt))
	if problem := refusal(t, err, fault.Conflict, api.ReasonFork); problem.Head != chain.Head || problem.Chain != chain.Name {
		t.Errorf("a fork gave %+v", problem)
	}
	_, err = c.Append(ctx, "b", bytes.NewReader(second.Receipt))
	refusal(t, err, fault.Conflict, api.ReasonGap)

	lines := string(first.Receipt) + "\n" + strings.Replace(string(second.Receipt), `"compute_j":"2"`, `"compute_j":"3"`, 1)
	_, err = c.Append(ctx, "c", strings.NewReader(lines))
	refused := refusal(t, err, fault.Invalid, api.ReasonRefused).Refused
	if refused.Position != 2 || !slices.Equal(refused.Reasons, []string{"receipt_hash_mismatch", "receipt_id_mismatch", "sum_mismatch"}) {
		t.Errorf("refused %+v", refused)
	}
	_, err = c.Chain(ctx, "c")
	refusal(t, err, fault.NotFound, "")
	refusal(t, c.ExportChain(ctx, "c", io.Discard), fault.NotFound, "")

	_, err = c.CloseLedger(ctx, "a", api.CloseRequest{MeterJoules: "3.75"})
	if mismatch := refusal(t, err, fault.Conflict, api.ReasonLedgerMismatch).Mismatch; mismatch.DifferenceJoules != "0.25" || mismatch.ReceiptsJoules != "3.5" {
		t.Errorf("the mismatch is %+v", mismatch)
	}
	_, err = c.Issue(ctx, "a@0123456789ab", api.IssueRequest{Body: taskBody("1", "")})
	refusal(t, err, fault.Conflict, api.ReasonForeignChain)
}

func TestChainRequestsAreBounded(t *testing.T) {
	d := start(t)
	const count = 6
	for range count {
		_, err := d.Client.Issue(t.Context(), "big", api.IssueRequest{Body: taskBody("1", strings.Repeat("x", 800<<10))})
		check(t, err)
	}
	if page := decoded[api.Receipts](t, ask(t, d, "GET /v1/chains/big/receipts", nil)); page.Next != "3" {
		t.Errorf("a page of %d receipts ends at %q", len(page.Receipts), page.Next)
	}
	if page := decoded[api.Receipts](t, ask(t, d, "GET /v1/chains/big/receipts?after=4&limit=1", nil)); page.Next != "5" {
		t.Errorf("the page after 4 ends at %q", page.Next)
	}
	if all := collect(t, d.Client.Receipts(t.Context(), "big", 0)); len(all) != count || all[count-1].Number != count {
		t.Errorf("listed %d receipts", len(all))
	}
	if added, err := d.Client.Append(t.Context(), "copy", exported(t, d.Client, "big")); err != nil || added.Appended != count {
		t.Errorf("appended %+v, %v", added, err)
	}
	dial(t, d).head("POST /v1/chains/big/issue", api.MaxIssueSize+1).answer().problem(t, http.StatusRequestEntityTooLarge, fault.ResourceLimit)
	dial(t, d).head("POST /v1/chains", api.MaxDocumentSize+1).answer().problem(t, http.StatusRequestEntityTooLarge, fault.ResourceLimit)
	for line, body := range map[string]string{
		"GET /v1/chains/big/receipts?after=x": "",
		"GET /v1/receipts/1":                  "",
		"POST /v1/chains/big/issue":           `{"body":` + string(taskBody("1", "")) + `}`,
		"POST /v1/chains/new/issue":           `{"idempotency_key":"k","body":null}`,
		"POST /v1/chains/big/closes":          `{"meter_joules":"6"}`,
		"POST /v1/chains/big/receipts":        "",
		"POST /v1/chains":                     `{"vectors":[]}`,
	} {
		ask(t, d, line, []byte(body)).problem(t, http.StatusBadRequest, fault.Invalid)
	}
}
