package graph_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/codectest"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
)

type getterFunc func(context.Context, []codec.ID, func(int, []byte, error) error) error

func (f getterFunc) GetObjects(ctx context.Context, ids []codec.ID, visit func(int, []byte, error) error) error {
	return f(ctx, ids, visit)
}

// counting counts how often each ID is asked for, and shuffles the workers.
func counting(getter graph.Getter) (graph.Getter, map[codec.ID]int) {
	var mutex sync.Mutex
	reads := map[codec.ID]int{}
	return getterFunc(func(ctx context.Context, ids []codec.ID, visit func(int, []byte, error) error) error {
		mutex.Lock()
		for _, id := range ids {
			reads[id]++
		}
		mutex.Unlock()
		for range rand.IntN(4) {
			runtime.Gosched()
		}
		return getter.GetObjects(ctx, ids, visit)
	}), reads
}

// wantFindings compares findings, in any order and apart from their details.
func wantFindings(t *testing.T, report graph.Report, want ...graph.Finding) {
	t.Helper()
	if len(report.Findings) != len(want) {
		t.Fatalf("got findings %v, want %v", report.Findings, want)
	}
	for _, w := range want {
		if !slices.ContainsFunc(report.Findings, func(f graph.Finding) bool {
			return f.Code == w.Code && f.ID == w.ID && slices.Equal(f.Path, w.Path) && f.Detail != ""
		}) {
			t.Errorf("findings %v lack %v", report.Findings, w)
		}
	}
}

func at(code graph.FindingCode, path ...codec.ID) graph.Finding {
	return graph.Finding{Code: code, ID: path[len(path)-1], Path: path}
}

func TestVerifyVectors(t *testing.T) {
	vectors := codectest.Vectors(t)
	b := &builder{t: t}
	var roots []codec.ID
	var want, progress graph.Report
	for _, object := range vectors.Objects(t) {
		roots = append(roots, b.put(object, nil), object.ID)
		want.Objects++
		want.Bytes += int64(len(object.Bytes))
		if !codec.IsCairnType(object.Type) {
			want.Schemaless++
		}
	}
	got := b.verify(graph.VerifyOptions{Progress: func(objects, bytes int64) { progress.Objects, progress.Bytes = objects, bytes }}, roots...)
	if !reflect.DeepEqual(got, want) || progress.Objects != want.Objects || progress.Bytes != want.Bytes {
		t.Errorf("got %+v after progress %+v, want %+v", got, progress, want)
	}

	// What a put refuses, the verifier finds if it is stored all the same.
	codes := map[string]graph.FindingCode{"missing_links": graph.Missing, "invalid": graph.Invalid}
	for _, vector := range vectors.Graphs {
		code, refused := codes[vector.Put]
		if !refused {
			code = graph.FindingCode(vector.Finding)
		}
		b.Set(vector.ID, vector.Bytes)
		if found := b.verify(graph.VerifyOptions{}, vector.ID).Findings; len(found) != 1 || found[0].Code != code {
			t.Errorf("%s: got %v, want one finding %q", vector.Name, found, code)
		}
	}
	for _, vector := range vectors.Invalid {
		id := codec.Sum(vector.Bytes)
		b.Set(id, append([]byte{}, vector.Bytes...))
		wantFindings(t, b.verify(graph.VerifyOptions{}, id), at(graph.Invalid, id))
	}
}

func TestVerifyReportsEveryKindOfDamage(t *testing.T) {
	b := &builder{t: t}
	good, flipped, gone, digest := b.file("good"), b.file("flipped"), absentID(1), absentID(2)
	b.Set(flipped, []byte("other bytes"))
	files := b.dir(codec.KindFile, good, flipped, gone)
	mistyped := b.dir(codec.KindDir, good)
	tree := b.dir(codec.KindDir, files, mistyped)
	// The root reaches gone first, but it is the state's link that makes it damage.
	root := b.foreign("example.note", fields{"tree": tree.String(), "also": gone.String(), "source": fields{"sha256": digest.String()}})

	report := b.verify(graph.VerifyOptions{}, root)
	wantFindings(t, report,
		at(graph.Unresolved, root, digest),
		at(graph.Corrupt, root, tree, files, flipped),
		at(graph.Missing, root, tree, files, gone),
		at(graph.Invalid, root, tree, mistyped))
	if detail := report.Findings[0].Detail; !strings.Contains(detail, `--not-link "example.note:source.sha256"`) {
		t.Errorf("%q does not say how to excuse the field", detail)
	}
	if report.Objects != 5 || report.Schemaless != 1 {
		t.Errorf("counted %d objects, %d without schema; want 5 and 1", report.Objects, report.Schemaless)
	}
}

func TestVerifyGivesPathsToTheFirstThousandFindings(t *testing.T) {
	b := &builder{t: t}
	ids := make([]codec.ID, 2500)
	for i := range ids {
		ids[i] = absentID(i)
	}
	found := b.verify(graph.VerifyOptions{}, b.dir(codec.KindFile, ids...)).Findings
	if len(found) != len(ids) {
		t.Fatalf("got %d findings, want %d", len(found), len(ids))
	}
	for i, finding := range found {
		if (len(finding.Path) == 2) != (i < 1000) {
			t.Fatalf("finding %d has path %v", i, finding.Path)
		}
	}
}

func TestManyDeepFindingsStayWithinBounds(t *testing.T) {
	const depth, absent = 3 * codec.MaxPath, 20_000
	b := &builder{t: t}
	ids := make([]codec.ID, absent)
	for i := range ids {
		ids[i] = absentID(i)
	}
	wide := b.dir(codec.KindFile, ids...)
	found := b.verify(graph.VerifyOptions{MaxPath: 2 * depth}, b.chain(wide, depth)).Findings
	pathIDs, details := 0, map[*byte]bool{}
	for _, finding := range found {
		pathIDs, details[unsafe.StringData(finding.Detail)] = pathIDs+len(finding.Path), true
	}
	if len(found) != absent || len(found[0].Path) != depth+2 || pathIDs > 4_200_000 || len(details) != 1 {
		t.Errorf("%d findings hold %d IDs in paths and %d copies of their detail", len(found), pathIDs, len(details))
	}
}

func TestVerifyErrors(t *testing.T) {
	b := &builder{t: t}
	root := b.chain(b.state(), 10)
	_, err := graph.Verify(t.Context(), b, []codec.ID{root, absentID(1), absentID(2)}, graph.VerifyOptions{MaxPath: 2})
	wantError(t, err, fault.NotFound, absentID(1).String())

	_, err = graph.Verify(t.Context(), b, []codec.ID{root}, graph.VerifyOptions{MaxPath: -1})
	wantError(t, err, fault.Invalid, "path limit")

	// A getter that fails is never taken for a sound graph, nor for damage.
	failing := getterFunc(func(ctx context.Context, ids []codec.ID, visit func(int, []byte, error) error) error {
		if ids[0] == root {
			return b.GetObjects(ctx, ids, visit)
		}
		return visit(0, nil, fault.Errorf(fault.Unavailable, "gone away"))
	})
	_, err = graph.Verify(t.Context(), failing, []codec.ID{root}, graph.VerifyOptions{})
	wantError(t, err, fault.Unavailable, "gone away")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = graph.Verify(ctx, b, []codec.ID{root}, graph.VerifyOptions{Progress: func(int64, int64) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}

func TestPathLimitIsExact(t *testing.T) {
	b := &builder{t: t}
	atLimit := b.chain(b.state(), codec.MaxPath)
	over := b.chain(atLimit, 1)
	wantFindings(t, b.verify(graph.VerifyOptions{}, atLimit))
	wantFindings(t, b.verify(graph.VerifyOptions{MaxPath: codec.MaxPath + 1}, over))
	_, err := graph.Verify(t.Context(), b, []codec.ID{over}, graph.VerifyOptions{})
	wantError(t, err, fault.ResourceLimit, "4096")
}

func TestDeepChainIsRefusedWithoutReadingItAll(t *testing.T) {
	b := &builder{t: t}
	getter, reads := counting(b)
	_, err := graph.Verify(t.Context(), getter, []codec.ID{b.chain(b.state(), 2000)}, graph.VerifyOptions{MaxPath: 100})
	wantError(t, err, fault.ResourceLimit, "100")
	if len(reads) > 101+runtime.GOMAXPROCS(0) {
		t.Errorf("read %d objects", len(reads))
	}
}

func TestSharedSubtreesAreReadOnce(t *testing.T) {
	b := &builder{t: t}
	left, right := b.state(), b.dir(codec.KindFile)
	for i := range 101 {
		mark := codec.Entry{Name: "mark", Kind: codec.KindFile, ID: b.file(fmt.Sprint(i))}
		l, r := codec.Entry{Name: "l", Kind: codec.KindDir, ID: left}, codec.Entry{Name: "r", Kind: codec.KindDir, ID: right}
		left, right = b.state(l, r), b.state(l, r, mark)
	}
	if report := b.verify(graph.VerifyOptions{MaxPath: 101}, left, right); report.Objects != 1+3*101 {
		t.Errorf("counted %d objects", report.Objects)
	}
}

// TestRandomGraphs holds the verifier to a model. Shortcuts make the longest
// path far longer than the one by which a walk first meets a node.
func TestRandomGraphs(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(6))
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		b := &builder{t: t}
		ids := []codec.ID{b.state(), absentID(0), absentID(1), absentID(2)}
		links, longest := map[codec.ID][]codec.ID{}, map[codec.ID]int{}
		for range 150 {
			targets := []codec.ID{ids[len(ids)-1-random.IntN(3)]}
			for range random.IntN(4) {
				targets = append(targets, ids[random.IntN(len(ids))])
			}
			id := b.dir(codec.KindDir, targets...)
			ids, links[id] = append(ids, id), targets
			for _, target := range targets {
				longest[id] = max(longest[id], longest[target]+1)
			}
		}
		roots := []codec.ID{ids[100], ids[len(ids)-1]}
		limit := max(longest[roots[0]], longest[roots[1]])
		reachable, missing := map[codec.ID]int{}, 0
		for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
			if id := queue[0]; reachable[id] == 0 {
				reachable[id], queue = 1, append(queue, links[id]...)
				if !b.Has(id) {
					missing++
				}
			}
		}

		getter, reads := counting(b)
		report, err := graph.Verify(t.Context(), getter, roots, graph.VerifyOptions{MaxPath: limit})
		if err != nil || len(report.Findings) != missing || !reflect.DeepEqual(reads, reachable) {
			t.Fatalf("seed %d: error %v, %d findings for %d missing, %d of %d read", seed, err, len(report.Findings), missing, len(reads), len(reachable))
		}
		for range 3 {
			if again, _ := graph.Verify(t.Context(), getter, roots, graph.VerifyOptions{}); !reflect.DeepEqual(again, report) {
				t.Fatalf("seed %d: got %v, then %v", seed, report, again)
			}
		}
		if _, err := graph.Verify(t.Context(), getter, roots, graph.VerifyOptions{MaxPath: limit - 1}); !errors.Is(err, fault.ResourceLimit) {
			t.Fatalf("seed %d: a path of %d passed a lower limit: %v", seed, limit, err)
		}
	}
}

// BenchmarkVerify measures the verifier's own cost: its getter checks no hash.
func BenchmarkVerify(b *testing.B) {
	const dirs, files = 500, 1000
	envelopes := map[codec.ID][]byte{}
	keep := func(object codec.Object, err error) codec.ID {
		if err != nil {
			b.Fatal(err)
		}
		envelopes[object.ID] = object.Bytes
		return object.ID
	}
	var root codec.State
	for d := range dirs {
		var dir codec.State
		for f := range files {
			id := keep(codec.NewArtifact(fmt.Appendf(nil, "%512d", d*files+f)))
			dir.Entries = append(dir.Entries, codec.Entry{Name: fmt.Sprint(f), Kind: codec.KindFile, ID: id})
		}
		root.Entries = append(root.Entries, codec.Entry{Name: fmt.Sprint(d), Kind: codec.KindDir, ID: keep(dir.Encode())})
	}
	roots := []codec.ID{keep(root.Encode())}
	getter := getterFunc(func(_ context.Context, ids []codec.ID, visit func(int, []byte, error) error) error {
		for i, id := range ids {
			if err := visit(i, envelopes[id], nil); err != nil {
				return err
			}
		}
		return nil
	})
	b.ReportAllocs()
	for b.Loop() {
		if report, err := graph.Verify(b.Context(), getter, roots, graph.VerifyOptions{}); err != nil || int(report.Objects) != len(envelopes) {
			b.Fatal(report.Objects, err)
		}
	}
}
