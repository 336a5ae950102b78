package gc_test

import (
	"io"
	"os"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/repo/archive"
	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/repo/gc"
)

func chainDepth() int {
	build, _ := debug.ReadBuildInfo()
	if testing.Short() || slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 20_000
	}
	return 1_000_000
}

// chain puts states that each hold the one before, and returns the last.
func (f *fixture) chain(depth int) codec.ID {
	return f.Nest(codec.Entry{Name: "d", Kind: codec.KindDir, ID: f.Put(f.Encode(codec.State{}))}, depth-1)
}

func TestADeepChainIsKeptAndExported(t *testing.T) {
	f, depth := newFixture(t), chainDepth()
	top := f.chain(depth)
	f.Pin(top)
	report, err := gc.Collect(t.Context(), f.Repo, gc.Options{KeepFrom: time.Now()})
	if f.Must(err); report.Kept.Pins.Objects != uint64(depth) || report.Garbage.Objects != 0 {
		t.Fatalf("%+v", report)
	}
	selected, err := archive.Select(t.Context(), f.Repo, view.Selection{IDs: []codec.ID{top}}, archive.Options{})
	f.Must(err)
	summary, err := selected.Write(t.Context(), io.Discard, archive.WriteOptions{})
	if f.Must(err); int(summary.Objects) != depth {
		t.Fatalf("exported: %+v", summary)
	}
}

func TestADeepChainIsDeleted(t *testing.T) { deleteChain(t, min(chainDepth(), 50_000)) }

func TestSoakADeepChainIsDeleted(t *testing.T) {
	if os.Getenv("CAIRN_SOAK") == "" {
		t.Skip("a million deletions are slow: run `make soak`")
	}
	deleteChain(t, chainDepth())
}

func deleteChain(t *testing.T, depth int) {
	f := newFixture(t)
	f.chain(depth)
	if report := f.prune(nil); report.Garbage.Objects != uint64(depth) || report.DiskAfter >= report.DiskBefore {
		t.Fatalf("%+v", report)
	}
	f.expectObjects(0)
}
