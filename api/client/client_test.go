package client_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/api/server/servertest"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// artifacts makes count different objects with size bytes of content.
func artifacts(t testing.TB, count, size int) (objects []codec.Object, ids []codec.ID) {
	t.Helper()
	for i := range count {
		content := make([]byte, size)
		copy(content, fmt.Sprint(i))
		object, err := codec.NewArtifact(content)
		check(t, err)
		objects, ids = append(objects, object), append(ids, object.ID)
	}
	return objects, ids
}

func streamOf(objects []codec.Object, tail ...byte) codec.Reader {
	var sequence []byte
	for _, object := range objects {
		sequence = append(sequence, object.Bytes...)
	}
	return codec.NewSequenceReader(bytes.NewReader(append(sequence, tail...)), nil)
}

func listed(t *testing.T, c *client.Client, query api.ListQuery) (ids []codec.ID) {
	t.Helper()
	for info, err := range c.List(t.Context(), query) {
		check(t, err)
		ids = append(ids, info.ID)
	}
	return ids
}

func TestManyGoroutinesShareAClient(t *testing.T) {
	c := servertest.New(t)
	objects, _ := artifacts(t, 640, 1024)
	var group sync.WaitGroup
	for share := range slices.Chunk(objects, 20) {
		group.Go(func() {
			for _, object := range share {
				id, putErr := c.Put(t.Context(), object.Bytes)
				got, err := c.Get(t.Context(), id)
				if id != object.ID || !bytes.Equal(got, object.Bytes) {
					t.Errorf("%s: %v, %v", object.ID, putErr, err)
				}
			}
		})
	}
	group.Wait()
}

func TestListPagesAndResolve(t *testing.T) {
	c, ctx := servertest.New(t), t.Context()
	objects, ids := artifacts(t, 2*api.DefaultLimit, 8)
	check(t, c.PutObjects(ctx, objects, false))
	state, err := codec.State{}.Encode()
	check(t, err)
	check(t, c.PutObjects(ctx, []codec.Object{state}, true))
	slices.SortFunc(ids, codec.ID.Compare)

	for query, want := range map[api.ListQuery][]codec.ID{
		{Type: codec.TypeArtifact}:              ids,
		{Pinned: true}:                          {state.ID},
		{Type: "none & such"}:                   nil,
		{Type: codec.TypeArtifact, Prefix: "A"}: slices.DeleteFunc(slices.Clone(ids), func(id codec.ID) bool { return id[0]>>4 != 0xa }),
	} {
		if got := listed(t, c, query); !slices.Equal(got, want) {
			t.Errorf("%+v: got %d objects, want %d", query, len(got), len(want))
		}
	}
	for _, name := range []string{state.ID.String(), state.ID.String()[:11]} {
		if id, err := c.Resolve(ctx, strings.ToUpper(name)); id != state.ID {
			t.Errorf("%s: got %s, %v", name, id, err)
		}
	}
	for name, want := range map[string]fault.Code{"a": fault.Invalid, "": fault.Invalid, "a:b": fault.Invalid, "a&b": fault.NotFound, "000000000000": fault.NotFound} {
		if _, err := c.Resolve(ctx, name); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %s", name, err, want)
		}
	}
}

func TestPinsChangeTogetherOrNotAtAll(t *testing.T) {
	c, ctx := servertest.New(t), t.Context()
	objects, ids := artifacts(t, 3, 8)
	check(t, c.PutObjects(ctx, objects[:2], false))
	problem, ok := errors.AsType[*api.Problem](c.Pin(ctx, ids))
	if !ok || !errors.Is(problem, fault.NotFound) || !slices.Equal(problem.Missing, ids[2:]) || listed(t, c, api.ListQuery{Pinned: true}) != nil {
		t.Fatalf("pinning an absent object: %+v", problem)
	}
	check(t, c.Pin(ctx, ids[:2]))
	check(t, c.Unpin(ctx, ids[:1]))
	infos, err := c.Stat(ctx, ids)
	check(t, err)
	if infos[0].Pinned || !infos[1].Pinned || infos[1].Size != len(objects[1].Bytes) || infos[2] != (api.ObjectInfo{ID: ids[2]}) {
		t.Fatalf("got %+v", infos)
	}
}

func TestPutsReportAllBeforeARefusal(t *testing.T) {
	objects, ids := artifacts(t, 1500, 8<<10)
	large, largeIDs := artifacts(t, 1, 5<<20)
	objects, ids = slices.Insert(objects, 100, large...), slices.Insert(ids, 100, largeIDs...)
	dangling, err := codec.State{Entries: []codec.Entry{{Name: "f", Kind: codec.KindFile}}}.Encode()
	check(t, err)
	refused := append(slices.Clone(objects), dangling, objects[0])

	for want, stream := range map[fault.Code]codec.Reader{
		"": streamOf(objects), fault.MissingLinks: streamOf(refused), fault.Invalid: streamOf(objects, 0xa3),
	} {
		var got []codec.ID
		err := servertest.New(t).PutStream(t.Context(), stream, true, func(batch []codec.ID) error {
			got = append(got, batch...)
			return nil
		})
		if fault.CodeOf(err) != want || want == "" && err != nil || !slices.Equal(got, ids) {
			t.Errorf("got %d IDs and %v, want %d and %q", len(got), err, len(ids), want)
		}
	}
	problem, ok := errors.AsType[*api.Problem](servertest.New(t).PutObjects(t.Context(), refused, true))
	if !ok || *problem.Stored != len(objects) || len(problem.Missing) != 1 {
		t.Errorf("got %+v", problem)
	}
}

func TestArtifactsOfOneAndManyParts(t *testing.T) {
	for _, size := range []int{0, 100, codec.PartSize, codec.PartSize + 1} {
		c, content := servertest.New(t), bytes.Repeat([]byte{'x'}, size)
		id, err := c.PutArtifact(t.Context(), bytes.NewReader(content))
		check(t, err)
		var got bytes.Buffer
		check(t, c.GetArtifact(t.Context(), id, &got))
		if pinned := listed(t, c, api.ListQuery{Pinned: true}); !bytes.Equal(got.Bytes(), content) || !slices.Equal(pinned, []codec.ID{id}) {
			t.Errorf("%d bytes: got %d back; pinned %v", size, got.Len(), pinned)
		}
	}
}
