package graph_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/graph/graphtest"
)

// builder makes graphs in memory.
type builder struct {
	graphtest.Memory
	t testing.TB
}

func (b *builder) put(object codec.Object, err error) codec.ID {
	if err != nil {
		b.t.Fatal(err)
	}
	b.Set(object.ID, object.Bytes)
	return object.ID
}

func (b *builder) file(content string) codec.ID { return b.put(codec.NewArtifact([]byte(content))) }

func (b *builder) state(entries ...codec.Entry) codec.ID {
	return b.put(codec.State{Entries: entries}.Encode())
}

// dir lists ids under made-up names.
func (b *builder) dir(kind codec.Kind, ids ...codec.ID) codec.ID {
	var entries []codec.Entry
	for i, id := range ids {
		entries = append(entries, codec.Entry{Name: fmt.Sprint(i), Kind: kind, ID: id})
	}
	return b.state(entries...)
}

// chain puts the given number of edges above a directory.
func (b *builder) chain(id codec.ID, edges int) codec.ID {
	for range edges {
		id = b.dir(codec.KindDir, id)
	}
	return id
}

type fields = map[string]any

var canonical, _ = cbor.CoreDetEncOptions().EncMode()

func (b *builder) foreign(objectType string, data fields) codec.ID {
	envelope, err := canonical.Marshal(fields{"data": data, "type": objectType, "version": 1})
	if err != nil {
		b.t.Fatal(err)
	}
	return b.put(codec.Parse(envelope))
}

func (b *builder) verify(options graph.VerifyOptions, roots ...codec.ID) graph.Report {
	b.t.Helper()
	report, err := graph.Verify(b.t.Context(), b, roots, options)
	if err != nil {
		b.t.Fatal(err)
	}
	return report
}

func absentID(n int) codec.ID { return codec.Sum(fmt.Append(nil, "absent", n)) }

func wantError(t *testing.T, err, class error, mention string) {
	t.Helper()
	if !errors.Is(err, class) || !strings.Contains(err.Error(), mention) {
		t.Fatalf("got error %v, want %v that mentions %q", err, class, mention)
	}
}
