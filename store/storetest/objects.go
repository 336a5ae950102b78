package storetest

import (
	"context"
	"iter"
	"strings"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/store"
)

// Artifact returns the artifact that holds content.
func Artifact(t testing.TB, content string) codec.Object {
	t.Helper()
	object, err := codec.NewArtifact([]byte(content))
	check(t, err)
	return object
}

// Linker returns an object of another producer's type that links to targets.
func Linker(t testing.TB, targets ...codec.ID) codec.Object {
	t.Helper()
	quoted := make([]string, len(targets))
	for i, target := range targets {
		quoted[i] = `"` + target.String() + `"`
	}
	view := `{"type":"example.list","version":1,"data":{"of":[` + strings.Join(quoted, ",") + `]}}`
	envelope, err := codec.NewJSONReader(strings.NewReader(view), nil).Next()
	check(t, err)
	object, err := codec.Parse(envelope)
	check(t, err)
	return object
}

// Put stores objects in one transaction, and returns which were new.
func Put(t testing.TB, repository store.Repository, pin bool, objects ...codec.Object) []bool {
	t.Helper()
	result := tryPut(t, repository, pin, objects...)
	check(t, result.Refusal)
	return result.Created
}

func tryPut(t testing.TB, repository store.Repository, pin bool, objects ...codec.Object) (result store.PutResult) {
	t.Helper()
	prepared, err := repository.Prepare(context.Background(), objects)
	check(t, err)
	Update(t, repository, func(tx store.Tx) (err error) {
		result, err = store.Put(tx, prepared, pin)
		return err
	})
	return result
}

// Update runs a transaction that must succeed.
func Update(t testing.TB, repository store.Repository, write func(store.Tx) error) {
	t.Helper()
	check(t, repository.Update(context.Background(), write))
}

// Get returns what GetObjects says of one object.
func Get(repository store.Repository, id codec.ID) (content string, err error) {
	err = repository.GetObjects(context.Background(), []codec.ID{id}, func(_ int, envelope []byte, err error) error {
		content = string(envelope)
		return err
	})
	return content, err
}

// Stat describes one object.
func Stat(t testing.TB, repository store.Repository, id codec.ID) store.Info {
	t.Helper()
	return view(t, repository, func(s store.Snapshot) ([]store.Info, error) { return s.Stat(id) })[0]
}

// Referrers lists the objects that link to target.
func Referrers(t testing.TB, repository store.Repository, target codec.ID) []codec.ID {
	t.Helper()
	return view(t, repository, func(s store.Snapshot) ([]codec.ID, error) { return collect(s.Referrers(target, codec.ID{})) })
}

func view[T any](t testing.TB, repository store.Repository, read func(store.Snapshot) (T, error)) (result T) {
	t.Helper()
	check(t, repository.View(context.Background(), func(s store.Snapshot) (err error) {
		result, err = read(s)
		return err
	}))
	return result
}

func collect[T any](sequence iter.Seq2[T, error]) (all []T, _ error) {
	for element, err := range sequence {
		if err != nil {
			return nil, err
		}
		all = append(all, element)
	}
	return all, nil
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
