package graph_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
)

// randomState also records its leaves. The names sort on both sides of "/".
func (b *builder) randomState(random *rand.Rand, prefix string, leaves map[string]codec.Side) codec.ID {
	var entries []codec.Entry
	for _, name := range []string{"a", "a.b", "a0", "a b"} {
		if random.IntN(2) == 0 {
			continue
		}
		kinds := []codec.Kind{codec.KindFile, codec.KindExec, codec.KindSymlink, codec.KindDir, codec.KindDir}
		side := codec.Side{Kind: kinds[random.IntN(len(kinds))], ID: b.file(fmt.Sprint(random.IntN(2)))}
		known := len(leaves)
		if side.Kind == codec.KindDir {
			side.ID = b.randomState(random, prefix+name+"/", leaves)
		}
		if len(leaves) == known {
			leaves[prefix+name] = side
		}
		entries = append(entries, codec.Entry{Name: name, Kind: side.Kind, ID: side.ID})
	}
	return b.state(entries...)
}

func (b *builder) effects(before, after codec.ID) []codec.Effect {
	effects, err := graph.Effects(context.Background(), b, before, after)
	if err != nil {
		b.t.Fatal(err)
	}
	return effects
}

func (b *builder) operation(before, after codec.ID, effects []codec.Effect, parents ...codec.ID) codec.ID {
	intent := b.put(codec.Intent{CreatedAt: time.Unix(0, 0)}.Encode())
	return b.put(codec.Operation{Intent: intent, Parents: parents, Before: before, After: after, Effects: effects}.Encode())
}

// doubled returns a state that holds id at 2^levels paths.
func (b *builder) doubled(id codec.ID, levels int) codec.ID {
	for range levels {
		id = b.dir(codec.KindDir, id, id)
	}
	return id
}

func TestApplyingADiffGivesTheSecondState(t *testing.T) {
	b := &builder{t: t}
	for seed := range uint64(500) {
		random, leaves, want := rand.New(rand.NewPCG(seed, 0)), map[string]codec.Side{}, map[string]codec.Side{}
		before, after := b.randomState(random, "", leaves), b.randomState(random, "", want)
		effects := b.effects(before, after)
		for i, effect := range effects {
			old, present := leaves[effect.Path]
			if i > 0 && effects[i-1].Path >= effect.Path || present != (effect.Before != nil) || present && old != *effect.Before {
				t.Fatalf("seed %d: effect %d of %v is out of order or starts wrong", seed, i, effects)
			}
			if delete(leaves, effect.Path); effect.After != nil {
				leaves[effect.Path] = *effect.After
			}
		}
		if !maps.Equal(leaves, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, leaves, want)
		}
		if found := b.verify(graph.VerifyOptions{}, b.operation(before, after, effects)).Findings; len(found) > 0 {
			t.Fatalf("seed %d: %v", seed, found)
		}
		if len(effects) == 0 {
			continue
		}
		i, stray := random.IntN(len(effects)), &codec.Side{Kind: codec.KindFile, ID: b.file("stray")}
		misstated := slices.Clone(effects)
		misstated[i].After = stray
		for path, wrong := range map[string][]codec.Effect{
			effects[i].Path + `", but no`: slices.Delete(slices.Clone(effects), i, i+1),
			effects[i].Path + `" goes`:    misstated,
			effects[i].Path + `!", where`: append(slices.Clone(effects), codec.Effect{Path: effects[i].Path + "!", After: stray}),
		} {
			id := b.operation(before, after, wrong)
			found := b.verify(graph.VerifyOptions{}, id).Findings
			if len(found) != 1 || found[0].Code != graph.WrongEffects || found[0].ID != id || !strings.Contains(found[0].Detail, path) {
				t.Fatalf("seed %d: got %v, want a finding at %s", seed, found, path)
			}
		}
	}
}

type countingGetter struct {
	graph.Getter
	reads atomic.Int64
}

func (g *countingGetter) GetObjects(ctx context.Context, ids []codec.ID, visit func(int, []byte, error) error) error {
	g.reads.Add(int64(len(ids)))
	return g.Getter.GetObjects(ctx, ids, visit)
}

func TestVastStates(t *testing.T) {
	b := &builder{t: t}
	vast := b.doubled(b.dir(codec.KindFile, b.file("x")), 60)
	counting := &countingGetter{Getter: b}
	small := b.dir(codec.KindFile, b.file("y"))
	effects, err := graph.Effects(t.Context(), counting, b.dir(codec.KindDir, vast), b.dir(codec.KindDir, vast, small))
	if err != nil || len(effects) != 1 || effects[0].Path != "1/0" || counting.reads.Load() != 3 {
		t.Errorf("got %v, %v after %d reads, want 1/0 after 3", effects, err, counting.reads.Load())
	}
	effects = nil
	for effect, err := range graph.Diff(t.Context(), b, b.state(), vast) {
		if err != nil {
			t.Fatal(err)
		}
		if effects = append(effects, effect); len(effects) == 3 {
			break
		}
	}
	if found := b.verify(graph.VerifyOptions{}, b.operation(b.state(), vast, effects)).Findings; len(found) != 1 || !strings.Contains(found[0].Detail, "0/1/1/0") {
		t.Errorf("got %v, want the fourth path", found)
	}
	_, err = graph.Effects(t.Context(), b, b.state(), vast)
	wantError(t, err, fault.ErrTooLarge, "several steps")
}

func TestDiffFetchesSiblingDirectoriesTogether(t *testing.T) {
	for _, c := range []struct{ dirs, nameSize, mostRequests int }{{1000, 1, 6}, {40, 300_000, 40}} {
		b := &builder{t: t}
		dirs := make([]codec.ID, c.dirs)
		for i := range dirs {
			dirs[i] = b.state(codec.Entry{Name: strings.Repeat("n", c.nameSize), Kind: codec.KindFile, ID: b.file(fmt.Sprint(i))})
		}
		requests, reads := 0, 0
		getter := getterFunc(func(ctx context.Context, ids []codec.ID, visit func(int, []byte, error) error) error {
			requests++
			return b.GetObjects(ctx, ids, func(i int, envelope []byte, err error) error {
				reads++
				return visit(i, envelope, err)
			})
		})
		root := b.dir(codec.KindDir, dirs...)
		effects, err := graph.Effects(t.Context(), getter, b.state(), root)
		if err != nil || len(effects) != c.dirs || requests > c.mostRequests || reads > c.dirs+2 {
			t.Errorf("%d directories: %d effects, %v, after %d reads in %d requests", c.dirs, len(effects), err, reads, requests)
		}
		b.Delete(dirs[1])
		_, err = graph.Effects(t.Context(), b, b.state(), root)
		wantError(t, err, fault.Corrupt, `"1/"`)
	}
}

func TestDiffOfDamagedStates(t *testing.T) {
	b := &builder{t: t}
	inner := b.dir(codec.KindFile, b.file("x"))
	root := b.dir(codec.KindDir, inner)
	operation := b.operation(b.state(), root, b.effects(b.state(), root))
	b.Delete(inner)
	_, err := graph.Effects(t.Context(), b, b.state(), root)
	wantError(t, err, fault.Corrupt, `"0/"`)
	_, err = graph.Effects(t.Context(), b, inner, inner)
	wantError(t, err, fault.NotFound, inner.String())
	_, err = graph.Effects(t.Context(), b, root, b.file("x"))
	wantError(t, err, fault.Invalid, "not a directory")
	if found := b.verify(graph.VerifyOptions{}, operation).Findings; len(found) != 1 || found[0].Code != graph.Missing {
		t.Errorf("got %v, want only the missing state", found)
	}
}

// history changes one of a directory's files in each operation.
func (b *builder) history(operations, files int) (head codec.ID) {
	ids := slices.Repeat([]codec.ID{b.file("")}, files)
	before := b.dir(codec.KindFile, ids...)
	var parents []codec.ID
	for i := range operations {
		ids[i%files] = b.file(fmt.Sprint(i))
		after := b.dir(codec.KindFile, ids...)
		parents, before = []codec.ID{b.operation(before, after, b.effects(before, after), parents...)}, after
	}
	return parents[0]
}

func TestEffectsCheckReadsAStateOnce(t *testing.T) {
	b := &builder{t: t}
	const operations = 1000
	head, counting := b.history(operations, 5), &countingGetter{Getter: b}
	report, err := graph.Verify(t.Context(), counting, []codec.ID{head}, graph.VerifyOptions{})
	if extra := counting.reads.Load() - report.Objects; err != nil || len(report.Findings) > 0 || extra > operations*5/2 {
		t.Errorf("got %v, %v after %d extra reads", report, err, extra)
	}
}

func BenchmarkVerifyHistory(bench *testing.B) {
	b := &builder{t: bench}
	head := b.history(4000, 100)
	for bench.Loop() {
		b.verify(graph.VerifyOptions{}, head)
	}
}
