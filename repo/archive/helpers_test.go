package archive_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"testing"
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/receipts"
	"github.com/cairn/cairn/repo"
	"github.com/cairn/cairn/repo/archive"
	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/runs"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store/storetest"
)

type source struct {
	*repo.Repository
	t testing.TB
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSource(t testing.TB) *source {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "repo")
	must(repo.Create(dir))
	s := &source{must(repo.Open(dir, nil)), t}
	t.Cleanup(func() { must(0, s.Close()) })
	return s
}

func day(n int) run.Time { return run.At(time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC)) }

func (s *source) put(content string, pin bool) codec.ID {
	object := storetest.Artifact(s.t, content)
	storetest.Put(s.t, s, pin, object)
	return object.ID
}

// start begins the run "rN" on day n.
func (s *source) start(context string, n int) run.Key {
	key := run.Key{Context: context, Run: fmt.Sprint("r", n)}
	must(s.Runs.Start(s.t.Context(), key, run.Header{StartedAt: day(n), Inputs: []codec.ID{s.put("in "+key.Run, false)}}))
	return key
}

func (s *source) finish(key run.Key, chain string) {
	write := run.Terminal{Status: run.Completed, FinishedAt: day(900), Outputs: []codec.ID{s.put("out "+key.Run, false)}}
	must(s.Runs.Finish(s.t.Context(), key, write, &runs.ReceiptRequest{Chain: chain, Joules: "1", Grade: "measured", Boundary: "node"}))
}

func (s *source) closeLedger(name, joules string) {
	chain := must(s.Receipts.Chain(s.t.Context(), must(s.Receipts.Resolve(name))))
	must(s.Receipts.Close(s.t.Context(), receipts.Name(chain.Name), receipts.Closing{Head: chain.Head, MeterJoules: joules}))
}

// sample has the chain "shared" with r1 r2 | r3 r4 | r5 r6, of which r4 is in
// context b and the rest in a; r7 of b in a chain of its own; and r8 running in a.
func sample(t testing.TB) *source {
	t.Helper()
	s := newSource(t)
	for i, context := range []string{"a", "a", "a", "b", "a", "a"} {
		if s.finish(s.start(context, i+1), "shared"); i == 1 || i == 3 {
			s.closeLedger("shared", "2")
		}
	}
	s.finish(s.start("b", 7), "")
	s.start("a", 8)
	s.put("pinned", true)
	s.put("loose", false)
	return s
}

func (s *source) view(selection view.Selection, options archive.Options) *archive.Repository {
	return must(archive.Select(s.t.Context(), s, selection, options))
}

func (s *source) write(v *archive.Repository, options archive.WriteOptions) []byte {
	var out bytes.Buffer
	must(v.Write(s.t.Context(), &out, options))
	return out.Bytes()
}

func (s *source) export(selection view.Selection) []byte {
	return s.write(s.view(selection, archive.Options{}), archive.WriteOptions{})
}

func read(t testing.TB, data []byte) (*archive.Reader, error) {
	return archive.Read(t.Context(), bytes.NewReader(data), int64(len(data)))
}

func runNames(t testing.TB, v view.View) (names string) {
	for r, err := range v.Runs(t.Context()) {
		names += must(r, err).Run.Run
	}
	return names
}

type file struct {
	name    string
	content []byte
}

func unpack(data []byte) (files []file) {
	for entries := tar.NewReader(bytes.NewReader(data)); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		files = append(files, file{must(header, err).Name, must(io.ReadAll(entries))})
	}
}

func pack(files ...file) []byte {
	var out bytes.Buffer
	entries := tar.NewWriter(&out)
	for _, f := range files {
		must(0, entries.WriteHeader(&tar.Header{Name: f.name, Size: int64(len(f.content))}))
		must(entries.Write(f.content))
	}
	must(0, entries.Close())
	return out.Bytes()
}
