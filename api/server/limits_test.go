package server_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

func TestSizeLimit(t *testing.T) {
	d := start(t)
	largest := artifact(t, make([]byte, codec.ArtifactContentSize(codec.MaxSize)))
	if len(largest.Bytes) != codec.MaxSize {
		t.Fatalf("made %d bytes", len(largest.Bytes))
	}
	// The same artifact with one more byte of content.
	at := bytes.IndexByte(largest.Bytes, 0x5a) + 4
	over := slices.Insert(bytes.Clone(largest.Bytes), at+1, 0)
	over[at]++

	put := "PUT /v1/objects/" + codec.Sum(over).String()
	dial(t, d).head(put, len(over)).answer().problem(t, 413, fault.ResourceLimit)
	dial(t, d).head(put, 1<<50, "Expect: 100-continue").answer().problem(t, 413, fault.ResourceLimit)
	askChunked(t, d, put, over).problem(t, 413, fault.ResourceLimit)
	ask(t, d, "POST /v1/objects", over).problem(t, 413, fault.ResourceLimit)
	if _, err := d.Client.Put(t.Context(), over); !errors.Is(err, fault.ErrTooLarge) {
		t.Errorf("the client got %v", err)
	}
	expectCount(t, d, 0)

	put = "PUT /v1/objects/" + largest.ID.String()
	ask(t, d, put, largest.Bytes).is(t, 201)
	askChunked(t, d, put, largest.Bytes).is(t, 200)
	ask(t, d, "POST /v1/objects", largest.Bytes).is(t, 200)
	got, err := d.Client.Get(t.Context(), largest.ID)
	if err != nil || !bytes.Equal(got, largest.Bytes) {
		t.Fatalf("got %d bytes, %v", len(got), err)
	}
}

func TestJSONSizeLimit(t *testing.T) {
	d := start(t)
	body := []byte(`{"ids":[]}`)
	body = append(body, bytes.Repeat([]byte{' '}, api.MaxJSONSize+1-len(body))...)
	ask(t, d, "POST /v1/objects/stat", body).problem(t, 413, fault.ResourceLimit)
	askChunked(t, d, "POST /v1/objects/stat", body).problem(t, 413, fault.ResourceLimit)
	ask(t, d, "POST /v1/objects/stat", body[:api.MaxJSONSize]).is(t, 200)
	askChunked(t, d, "POST /v1/objects/stat", body[:api.MaxJSONSize]).is(t, 200)
}

func TestDepthLimit(t *testing.T) {
	d := start(t)
	nested := func(depth int) answer {
		value := strings.Repeat("[", depth-2) + "0" + strings.Repeat("]", depth-2)
		return ask(t, d, "POST /v1/objects", []byte(`{"type":"t","version":1,"data":{"v":`+value+`}}`), "Content-Type: application/json")
	}
	nested(codec.MaxDepth).is(t, 200)
	nested(codec.MaxDepth+1).problem(t, 422, fault.ResourceLimit)
}

func TestPathLimit(t *testing.T) {
	d := start(t)
	var chain []codec.Object
	var state codec.State
	for range codec.MaxPath + 2 {
		object, err := state.Encode()
		check(t, err)
		chain = append(chain, object)
		state.Entries = []codec.Entry{{Name: "d", Kind: codec.KindDir, ID: object.ID}}
	}
	check(t, d.Client.PutObjects(t.Context(), chain, false))
	verify := func(edges int, more string) answer {
		return ask(t, d, "POST /v1/verify", []byte(`{"roots":["`+chain[edges].ID.String()+`"]`+more+`}`))
	}
	if report := decoded[api.VerifyReport](t, verify(codec.MaxPath, "").is(t, 200)); !report.OK || report.Objects != codec.MaxPath+1 {
		t.Errorf("got %+v", report)
	}
	verify(codec.MaxPath+1, "").problem(t, 422, fault.ResourceLimit)
	verify(3, `,"max_path":2`).problem(t, 422, fault.ResourceLimit)
}
