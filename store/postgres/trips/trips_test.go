package trips

import (
	"bytes"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/api/server"
	"github.com/cairn/cairn/api/server/servertest"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/refs"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/repo"
	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/repo/fsck/finding"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store/postgres/sharedtest"
)

func TestMain(m *testing.M) {
	code := m.Run()
	if err := sharedtest.StopAll(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

// yields demands that a listing has so many items.
func yields[T any](items iter.Seq2[T, error], want int) error {
	got := 0
	for _, err := range items {
		if got++; err != nil {
			return err
		}
	}
	if got != want {
		return fmt.Errorf("%d items, want %d", got, want)
	}
	return nil
}

// meter holds the work of daemons to a number of round trips.
type meter struct {
	t     *testing.T
	trips atomic.Int64
}

func (m *meter) daemon() *client.Client {
	dir := filepath.Join(servertest.ShortTempDir(m.t), "repo")
	must(m.t, errorOf(repo.Join(m.t.Context(), dir, counted(m.t, sharedtest.Database(m.t), &m.trips), "")))
	return servertest.Start(m.t, server.Config{Dir: dir}).Client
}

func (m *meter) within(most int64, name string, work func() error) {
	m.t.Helper()
	before := m.trips.Load()
	if err := work(); err != nil {
		m.t.Fatalf("%s: %v", name, err)
	}
	took := m.trips.Load() - before
	if m.t.Logf("%s: %d", name, took); took == 0 || took > most {
		m.t.Errorf("%s took %d round trips, want 1 to %d", name, took, most)
	}
}

func artifacts(t *testing.T, label string, n int) (objects []codec.Object, ids []codec.ID) {
	for i := range n {
		object, err := codec.NewArtifact(fmt.Append(nil, label, i))
		must(t, err)
		objects, ids = append(objects, object), append(ids, object.ID)
	}
	return objects, ids
}

func completed(outputs ...codec.ID) api.TerminalRequest {
	return api.TerminalRequest{Terminal: run.Terminal{Status: run.Completed, Outputs: outputs}}
}

func invocation() run.Invocation { return run.Invocation{ID: run.InvocationID{Attempt: 1}} }

func task(t *testing.T) api.IssueRequest {
	draft, err := (&oer.Body{Kind: oer.KindTask, Capability: "test", Boundary: "test", Output: codec.Sum(nil).String()}).Draft()
	must(t, err)
	return api.IssueRequest{Body: draft.Canonical()}
}

func TestSingleCallsTakeTheFewestTrips(t *testing.T) {
	m, ctx := &meter{t: t}, t.Context()
	c := m.daemon()
	const view, group = 1, 2
	objects, ids := artifacts(t, "object", 2)
	parent, key := run.Key{Context: "c", Run: "parent"}, run.Key{Context: "c", Run: "r"}
	must(t, errorOf(c.StartRun(ctx, parent, run.Header{})))

	m.within(group, "put", func() error { return c.PutObjects(ctx, objects, false) })
	m.within(group, "pin", func() error { return c.Pin(ctx, ids) })
	m.within(view, "get", func() error { return errorOf(c.Get(ctx, ids[0])) })
	m.within(group, "set a ref", func() error { return errorOf(c.SetRef(ctx, "main", ids[0], refs.Any)) })
	m.within(view, "read a ref", func() error { return errorOf(c.Ref(ctx, "main")) })
	m.within(view+group, "start", func() error {
		return errorOf(c.StartRun(ctx, key, run.Header{Inputs: ids[:1], Lineage: run.Lineage{Parent: parent.Run}}))
	})
	m.within(group, "record", func() error { return errorOf(c.RecordInvocation(ctx, key, invocation())) })
	m.within(view, "read a run", func() error { return errorOf(c.Run(ctx, key)) })
	m.within(group, "finish", func() error { return errorOf(c.FinishRun(ctx, key, completed(ids[1]))) })
	m.within(group, "issue", func() error { return errorOf(c.Issue(ctx, "tasks", task(t))) })
}

// Work goes a slice at a time, so a limit is a share of the count. A trip for each
// object, run, receipt or ref is over it.
func TestBulkWorkTakesNoTripAnItem(t *testing.T) {
	const count, refCount = 2000, 500
	const most, mostForSeveralPasses = count / 10, count / 4
	m, ctx := &meter{t: t}, t.Context()
	c, other := m.daemon(), m.daemon()
	objects, ids := artifacts(t, "output", count)
	garbage, _ := artifacts(t, "garbage", count)
	m.within(most, "put", func() error { return c.PutObjects(ctx, append(objects, garbage...), false) })
	input, issue := ids[0], task(t)
	var fill errgroup.Group
	fill.SetLimit(64)
	for i := range count {
		fill.Go(func() error {
			key := run.Key{Context: "c", Run: fmt.Sprint("r", i)}
			_, err := c.StartRun(ctx, key, run.Header{Inputs: []codec.ID{input}})
			if err == nil && i%2 == 0 {
				_, err = c.RecordInvocation(ctx, key, invocation())
			}
			if err == nil {
				_, err = c.FinishRun(ctx, key, completed(ids[i]))
			}
			if err == nil && i < refCount {
				_, err = c.SetRef(ctx, key.Run, ids[i], refs.Any)
			}
			if err == nil && i < refCount {
				_, err = c.Issue(ctx, "tasks", issue)
			}
			return err
		})
	}
	must(t, fill.Wait())
	signer, err := c.Signer(ctx)
	must(t, err)
	must(t, errorOf(other.TrustKey(ctx, signer.Signer, signer.PublicKey)))

	m.within(most, "pin", func() error { return c.Pin(ctx, ids) })
	m.within(most, "get", func() error { return c.GetObjects(ctx, ids, func(_ int, _ []byte, err error) error { return err }) })
	m.within(most, "verify", func() error { return errorOf(c.Verify(ctx, api.VerifyRequest{Roots: ids})) })
	m.within(most, "list objects", func() error { return yields(c.List(ctx, api.ListQuery{}), 3*count) })
	m.within(most, "list refs", func() error { return yields(c.Refs(ctx, ""), refCount) })
	m.within(most, "list runs", func() error { return yields(c.Runs(ctx, "c", api.RunQuery{}), count) })
	m.within(most, "events", func() error { return yields(c.Events(ctx, api.EventQuery{}), count) })
	m.within(most, "receipts", func() error { return yields(c.Receipts(ctx, "c", 0), count) })
	m.within(most, "verify a chain", func() error { return errorOf(c.VerifyChain(ctx, "c", api.ChainCheck{})) })
	m.within(most, "referrers", func() error { return yields(c.Referrers(ctx, input), count) })
	m.within(most, "why", func() error {
		why, err := c.Why(ctx, input, api.WhyQuery{Limit: 1000, After: fmt.Sprint(count - 1)})
		if err == nil && len(why.Reasons) == 0 {
			err = fmt.Errorf("fewer than %d reasons", count)
		}
		return err
	})
	m.within(mostForSeveralPasses, "audit", func() error { return errorOf(c.Audit(ctx, api.AuditRequest{})) })
	m.within(mostForSeveralPasses, "fsck", func() error {
		report, err := c.Fsck(ctx, func(finding.Progress) {})
		if err == nil && len(report.Findings) > 0 {
			err = fmt.Errorf("findings: %v", report.Findings)
		}
		return err
	})

	var archive, inventory, backup bytes.Buffer
	m.within(mostForSeveralPasses, "export", func() error { return errorOf(c.Export(ctx, view.Selection{}, &archive, func(int64, int64) {})) })
	m.within(most, "import", func() error { return errorOf(other.Import(ctx, bytes.NewReader(archive.Bytes()))) })
	m.within(most, "import again", func() error { return errorOf(other.Import(ctx, bytes.NewReader(archive.Bytes()))) })
	must(t, yields(other.Runs(ctx, "c", api.RunQuery{}), count))
	m.within(most, "inventory", func() error { return c.Inventory(ctx, true, &inventory) })
	status, err := c.Status(ctx)
	must(t, err)
	dir := filepath.Join(servertest.ShortTempDir(t), "backup")
	must(t, errorOf(repo.CreateBackup(dir, status.Repository)))
	inventory.Reset()
	must(t, servertest.Start(t, server.Config{Dir: dir}).Client.Inventory(ctx, true, &inventory))
	m.within(mostForSeveralPasses, "backup", func() error {
		return c.ExportMissing(ctx, bytes.NewReader(inventory.Bytes()), &backup, func(int64, int64) {})
	})
	m.within(mostForSeveralPasses, "collect", func() error {
		return errorOf(c.Collect(ctx, api.CollectRequest{Prune: true, GraceSeconds: new(0.0)}, nil))
	})
	must(t, yields(c.List(ctx, api.ListQuery{}), 2*count))
}
