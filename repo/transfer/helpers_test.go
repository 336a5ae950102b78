package transfer

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/receipts"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/repo"
	"github.com/cairn/cairn/repo/archive"
	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/repo/audit"
	"github.com/cairn/cairn/runs"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store"
)

// site is a repository on disk. Its runs are in the context "work".
type site struct {
	*testing.T
	repo *repo.Repository
	dir  string
}

func newSite(t *testing.T) *site {
	s := &site{T: t, dir: t.TempDir()}
	return s.open(repo.Create(s.dir))
}

// newBackup returns an empty backup of s.
func (s *site) newBackup() *site {
	backup := &site{T: s.T, dir: s.TempDir()}
	return backup.open(repo.CreateBackup(backup.dir, s.repo.ID().String()))
}

func (s *site) open(_ bool, err error) *site {
	s.ok(err)
	s.repo, err = repo.Open(s.dir, nil)
	s.ok(err)
	s.Cleanup(func() { s.ok(s.repo.Close()) })
	return s
}

// twin is a restored backup of s, with its keys.
func (s *site) twin() *site {
	twin := s.newBackup()
	twin.added(twin.backUp(s))
	s.ok(os.CopyFS(filepath.Join(twin.dir, "keys"), os.DirFS(filepath.Join(s.dir, "keys"))))
	return twin
}

// peer is a new repository that trusts s.
func (s *site) peer() *site {
	peer := newSite(s.T)
	signer, err := s.repo.Receipts.Signer(s.Context())
	s.ok(err)
	_, err = peer.repo.Receipts.Trust(s.Context(), signer.Key().Signer, signer.Key().PublicKey)
	s.ok(err)
	return peer
}

func (s *site) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) added(result Result, err error) Result {
	s.Helper()
	s.ok(err)
	return result
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func (s *site) put(content string, pin bool) codec.ID {
	object, err := codec.NewArtifact([]byte(content))
	s.ok(err)
	prepared, err := s.repo.Prepare(s.Context(), []codec.Object{object})
	s.ok(err)
	s.ok(s.repo.Update(s.Context(), func(tx store.Tx) error {
		_, err := tx.PutObjects(prepared, pin)
		return err
	}))
	return object.ID
}

func (s *site) setPinned(id codec.ID, pinned bool) {
	s.ok(s.repo.Update(s.Context(), func(tx store.Tx) error { return tx.SetPinned(id, pinned) }))
}

func keyOf(name string) run.Key { return run.Key{Context: "work", Run: name} }

func (s *site) start(name string) {
	_, err := s.repo.Runs.Start(s.Context(), keyOf(name), run.Header{Inputs: []codec.ID{s.put("input of "+name, false)}})
	s.ok(err)
}

func (s *site) invoke(name string, index int64, outcome run.InvocationOutcome, service string) {
	_, err := s.repo.Runs.Record(s.Context(), keyOf(name), run.Invocation{ID: run.InvocationID{Index: index, Attempt: 1}, Outcome: outcome, ConfiguredService: service})
	s.ok(err)
}

func (s *site) end(name string, receipt runs.ReceiptRequest) {
	_, err := s.repo.Runs.Finish(s.Context(), keyOf(name), run.Terminal{Status: run.Completed}, &receipt)
	s.ok(err)
}

var oneJoule = runs.ReceiptRequest{Joules: "1", Grade: oer.Grades[0], Boundary: "node"}

// work records whole runs of a joule each.
func (s *site) work(names ...string) {
	for _, name := range names {
		s.start(name)
		s.end(name, oneJoule)
	}
}

func (s *site) chainName() receipts.Name {
	name, err := s.repo.Receipts.Local("work")
	s.ok(err)
	return name
}

func (s *site) chain(name receipts.Name) receipts.Chain {
	s.Helper()
	chain, err := s.repo.Receipts.Chain(s.Context(), name)
	s.ok(err)
	return chain
}

func (s *site) closeLedger(meter string) {
	_, err := s.repo.Receipts.Close(s.Context(), s.chainName(), receipts.Closing{Head: s.chain(s.chainName()).Head, MeterJoules: meter, RecordMismatch: true})
	s.ok(err)
}

func (s *site) export(selection view.Selection) []byte {
	s.Helper()
	selected, err := archive.Select(s.Context(), s.repo, selection, archive.Options{})
	s.ok(err)
	var out bytes.Buffer
	_, err = selected.Write(s.Context(), &out, archive.WriteOptions{})
	s.ok(err)
	return out.Bytes()
}

func (s *site) all() []byte { return s.export(view.Selection{}) }

func (s *site) take(tar []byte) (Result, error) {
	return Import(s.Context(), s.repo, bytes.NewReader(tar), int64(len(tar)))
}

// lacking is the archive of what from has and s lacks.
func (s *site) lacking(from *site, backup bool) ([]byte, error) {
	var text, out bytes.Buffer
	s.ok(WriteInventory(s.Context(), s.repo, backup, &text))
	inventory, err := ReadInventory(&text)
	s.ok(err)
	err = Send(s.Context(), from.repo, inventory, &out)
	return out.Bytes(), err
}

func (s *site) sync(from *site) (Result, error) {
	tar, err := s.lacking(from, false)
	s.ok(err)
	return s.take(tar)
}

func (s *site) backUp(from *site) (Result, error) {
	tar, err := s.lacking(from, true)
	if err != nil {
		return Result{}, err
	}
	return Receive(s.Context(), s.repo, bytes.NewReader(tar), int64(len(tar)))
}

// state is every record but a backup's own, every object with its pin, and all that is exported.
func (s *site) state() map[string]string {
	state := map[string]string{"export": string(s.all())}
	s.ok(s.repo.View(s.Context(), func(snapshot store.Snapshot) error {
		for record, err := range snapshot.Records("", "") {
			// The count of writes to a run's invocations is no part of the run.
			if s.ok(err); record.Key != pinsKey && !strings.HasSuffix(record.Key, "#") {
				state[record.Key] = string(record.Value)
			}
		}
		for info, err := range snapshot.Objects(store.Query{}) {
			if s.ok(err); info.Pinned {
				state["pin "+info.ID.String()] = ""
			}
			state[info.ID.String()] = ""
		}
		return nil
	}))
	return state
}

// refuses checks that an attempt fails as it should, and changes nothing.
func (s *site) refuses(code error, phrase string, attempt func() (Result, error)) {
	s.Helper()
	before := s.state()
	if _, err := attempt(); !errors.Is(err, code) || !strings.Contains(err.Error(), phrase) {
		s.Fatalf("got %v, want %v with %q", err, code, phrase)
	}
	if !maps.Equal(before, s.state()) {
		s.Fatal("a refusal changed the repository")
	}
}

func (s *site) auditsCleanly() {
	s.Helper()
	selected, err := archive.Select(s.Context(), s.repo, view.Selection{}, archive.Options{})
	s.ok(err)
	report, err := audit.Run(s.Context(), selected, audit.Options{})
	if s.ok(err); report.FindingCount > 0 {
		s.Fatalf("findings: %+v", report.Findings)
	}
}

type entry struct {
	name    string
	content []byte
}

func (s *site) unpack(archive []byte) (entries []entry) {
	for reader := tar.NewReader(bytes.NewReader(archive)); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return entries
		}
		s.ok(err)
		content, err := io.ReadAll(reader)
		s.ok(err)
		entries = append(entries, entry{header.Name, content})
	}
}

func (s *site) pack(entries []entry) []byte {
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	for _, e := range entries {
		s.ok(writer.WriteHeader(&tar.Header{Name: e.name, Size: int64(len(e.content)), Mode: 0o644}))
		_, err := writer.Write(e.content)
		s.ok(err)
	}
	s.ok(writer.Close())
	return out.Bytes()
}

// sameContent compares all of two archives but their manifests, which name the repository.
func (s *site) sameContent(a, b []byte) {
	s.Helper()
	if !bytes.Equal(s.pack(s.unpack(a)[1:]), s.pack(s.unpack(b)[1:])) {
		s.Fatalf("the archives differ:\n%s\n%s", s.unpack(a), s.unpack(b))
	}
}
