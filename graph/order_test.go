package graph_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/graph/graphtest"
	"github.com/cairn/cairn/store/storetest"
)

func orderOf(t *testing.T, getter graph.Getter, root codec.ID, leaves graph.Leaves) (ids []codec.ID) {
	t.Helper()
	order, err := graph.ChildrenFirst(t.Context(), getter, []codec.ID{root}, leaves)
	if err != nil {
		t.Fatal(err)
	}
	for id := range order.Objects() {
		ids = append(ids, id)
	}
	return ids
}

func TestChildrenFirstOrdersADeepGraphTheSameEachTime(t *testing.T) {
	var memory graphtest.Memory
	random, leaf := rand.New(rand.NewPCG(1, 2)), storetest.Artifact(t, "leaf")
	memory.Set(leaf.ID, leaf.Bytes)
	want := []codec.ID{leaf.ID}
	for len(want) < 3*codec.MaxPath {
		next := storetest.Linker(t, want[len(want)-1], want[random.IntN(len(want))])
		memory.Set(next.ID, next.Bytes)
		want = append(want, next.ID)
	}
	root := want[len(want)-1]
	if !slices.Equal(orderOf(t, &memory, root, nil), want) {
		t.Error("the order is not the only one that puts children first")
	}
	memory.Delete(leaf.ID) // a known leaf must not be read
	leaves := func(_ context.Context, ids []codec.ID) ([]int, error) {
		sizes := make([]int, len(ids))
		if i := slices.Index(ids, leaf.ID); i >= 0 {
			sizes[i] = len(leaf.Bytes)
		}
		return sizes, nil
	}
	if !slices.Equal(orderOf(t, &memory, root, leaves), want) {
		t.Error("knowing the leaves changed the order")
	}
}

func TestChildrenFirstTellsDamageFromUnresolvedLinks(t *testing.T) {
	var memory graphtest.Memory
	file := storetest.Artifact(t, "file")
	foreign := storetest.Linker(t, file.ID)
	state, err := codec.State{Entries: []codec.Entry{{Name: "a", Kind: codec.KindFile, ID: file.ID}}}.Encode()
	if err != nil {
		t.Fatal(err)
	}
	memory.Set(foreign.ID, foreign.Bytes)
	memory.Set(state.ID, state.Bytes)
	if order, err := graph.ChildrenFirst(t.Context(), &memory, []codec.ID{foreign.ID}, nil); err != nil || order.Unresolved != 1 {
		t.Errorf("an unresolved link gave %v, %v", order, err)
	}
	if _, err := graph.ChildrenFirst(t.Context(), &memory, []codec.ID{foreign.ID, state.ID}, nil); !errors.Is(err, fault.Corrupt) {
		t.Errorf("a missing file gave %v", err)
	}
	memory.Set(file.ID, []byte("other"))
	if _, err := graph.ChildrenFirst(t.Context(), &memory, []codec.ID{foreign.ID}, nil); !errors.Is(err, fault.Corrupt) {
		t.Errorf("a damaged file gave %v", err)
	}
}
