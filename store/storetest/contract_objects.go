package storetest

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store"
)

// Noise returns n bytes that do not compress.
func Noise(n int) string {
	noise := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return string(noise)
}

func testObjectsComeBack(t *testing.T, s *subject) {
	var objects []codec.Object
	var ids []codec.ID
	for _, content := range []string{
		"", "small", Noise(100_000), strings.Repeat("text ", 20_000), Noise(3 << 20),
		strings.Repeat("text ", 1<<20), Noise(3<<20) + strings.Repeat("text ", 1<<20),
	} {
		objects = append(objects, Artifact(t, content))
		ids = append(ids, objects[len(objects)-1].ID)
	}
	Put(t, s, false, objects...)
	absent := Artifact(t, "absent").ID
	s.nowAndReopened(func() {
		visited := 0
		check(t, s.GetObjects(t.Context(), append([]codec.ID{absent}, ids...), func(i int, envelope []byte, err error) error {
			expect(t, "the order of visits", i, visited)
			visited++
			if i == 0 {
				expectError(t, err, fault.NotFound)
				return nil
			}
			expect(t, "the hash of what came back", codec.Sum(envelope), ids[i-1])
			return err
		}))
		expect(t, "the number of visits", visited, len(ids)+1)
		expect(t, "an absent object", Stat(t, s, absent), store.Info{ID: absent})
		expect(t, "created by a second put", slices.Contains(Put(t, s, false, objects...), true), false)
		for _, object := range objects {
			info := Stat(t, s, object.ID)
			expect(t, "the description", info, store.Info{
				ID: object.ID, Stored: true, Type: codec.TypeArtifact, Version: 1, Size: len(object.Bytes), PutAt: info.PutAt,
			})
		}
	})
}

func testLargestObject(t *testing.T, s *subject) {
	overhead := len(Artifact(t, Noise(1<<20)).Bytes) - 1<<20
	object := Artifact(t, strings.Repeat("x", codec.MaxSize-overhead))
	Put(t, s, true, object)
	s.reopen()
	content, err := Get(s, object.ID)
	check(t, err)
	expect(t, "the size", len(content), codec.MaxSize)
}

func testSecondPut(t *testing.T, s *subject) {
	object := Artifact(t, "twice")
	expect(t, "created", Put(t, s, true, object, object), []bool{true, false})
	prepared, err := s.Prepare(t.Context(), []codec.Object{object})
	check(t, err)
	var now time.Time
	Update(t, s, func(tx store.Tx) error {
		now = tx.Now()
		_, err := tx.PutObjects(prepared, false)
		return err
	})
	s.nowAndReopened(func() {
		info := Stat(t, s, object.ID)
		expect(t, "the pin", info.Pinned, true)
		expect(t, "the put time", info.PutAt, now)
	})
	Update(t, s, func(tx store.Tx) error { return tx.SetPinned(object.ID, false) })
	s.nowAndReopened(func() {
		info := Stat(t, s, object.ID)
		expect(t, "the pin", info.Pinned, false)
		expect(t, "the put time after unpinning", info.PutAt, now)
	})
	expectError(t, s.Update(t.Context(), func(tx store.Tx) error { return tx.SetPinned(codec.ID{1}, true) }), fault.NotFound)
}

func testListObjects(t *testing.T, s *subject) {
	a, b, list := Artifact(t, "a"), Artifact(t, "b"), Linker(t, codec.ID{1})
	Put(t, s, true, a)
	s.reopen()
	Put(t, s, false, b, list)
	sorted := func(ids ...codec.ID) []codec.ID { return slices.SortedFunc(slices.Values(ids), codec.ID.Compare) }
	all := sorted(a.ID, b.ID, list.ID)
	s.nowAndReopened(func() {
		for query, want := range map[store.Query][]codec.ID{
			{}:                         all,
			{From: all[1]}:             all[1:],
			{Type: codec.TypeArtifact}: sorted(a.ID, b.ID),
			{Type: "cairn"}:            nil,
			{Pinned: true}:             {a.ID},
		} {
			infos := view(t, s, func(s store.Snapshot) ([]store.Info, error) { return collect(s.Objects(query)) })
			expect(t, "the list", idsOf(infos), want)
		}
	})
}

func testReferrers(t *testing.T, s *subject) {
	absent, other := codec.ID{1}, codec.ID{2}
	one, two := Linker(t, absent, absent), Linker(t, absent, other)
	if one.ID.Compare(two.ID) > 0 {
		one, two = two, one
	}
	Put(t, s, false, one, two)
	s.nowAndReopened(func() {
		expect(t, "the referrers", Referrers(t, s, absent), []codec.ID{one.ID, two.ID})
		expect(t, "the links", Stat(t, s, one.ID).Links+Stat(t, s, two.ID).Links, 3)
		later := view(t, s, func(s store.Snapshot) ([]codec.ID, error) { return collect(s.Referrers(absent, two.ID)) })
		expect(t, "the later referrers", later, []codec.ID{two.ID})
	})
	Update(t, s, func(tx store.Tx) error { return errors.Join(tx.DeleteObject(one.ID), tx.DeleteObject(absent)) })
	s.nowAndReopened(func() {
		expect(t, "the referrers after a deletion", Referrers(t, s, absent), []codec.ID{two.ID})
		_, err := Get(s, one.ID)
		expectError(t, err, fault.NotFound)
	})
}

func testLinksAreChecked(t *testing.T, s *subject) {
	file, before, after := Artifact(t, "file"), Artifact(t, "before"), Artifact(t, "after")
	directory := func(kind codec.Kind) codec.Object {
		object, err := codec.State{Entries: []codec.Entry{{Name: "name", Kind: kind, ID: file.ID}}}.Encode()
		check(t, err)
		return object
	}
	result := tryPut(t, s, true, before, directory(codec.KindFile), file, after)
	expect(t, "what was put before the refusal", result.Created, []bool{true})
	expectError(t, result.Refusal, fault.MissingLinks)
	if missing, ok := errors.AsType[*store.MissingLinksError](result.Refusal); ok {
		expect(t, "the missing links", missing.Missing, []codec.ID{file.ID})
	}
	expect(t, "an object after the refusal", Stat(t, s, after.ID).Stored, false)

	expect(t, "a link to an earlier object", Put(t, s, true, file, directory(codec.KindFile)), []bool{true, true})
	expectError(t, tryPut(t, s, true, directory(codec.KindDir)).Refusal, fault.Invalid)
}

// Between Prepare and the transaction, others may put or delete the object.
func testPreparedThenChanged(t *testing.T, s *subject) {
	deleted, added := Artifact(t, "deleted"), Artifact(t, "added")
	Put(t, s, false, deleted)
	prepared, err := s.Prepare(t.Context(), []codec.Object{deleted, added})
	check(t, err)
	Update(t, s, func(tx store.Tx) error { return tx.DeleteObject(deleted.ID) })
	Put(t, s, true, added)
	var created []bool
	Update(t, s, func(tx store.Tx) (err error) {
		created, err = tx.PutObjects(prepared, false)
		return err
	})
	expect(t, "created", created, []bool{true, false})
	content, err := Get(s, deleted.ID)
	check(t, err)
	expect(t, "the object", content, string(deleted.Bytes))
	expect(t, "the other's pin", Stat(t, s, added.ID).Pinned, true)
}
