package codec_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/codectest"
	"github.com/cairn/cairn/codec/fault"
)

func exactJSON(t failer, text string) (value any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func TestValidVectors(t *testing.T) {
	for _, v := range codectest.Vectors(t).Valid {
		t.Run(v.Name, func(t *testing.T) {
			object, err := codec.Parse(v.Bytes)
			if err != nil || object.ID != v.ID {
				t.Fatalf("Parse = %s, %v; want %s", object.ID, err, v.ID)
			}
			if got := linkedIDs(object); !slices.EqualFunc(got, v.Links, func(a string, b codec.ID) bool { return a == b.String() }) {
				t.Errorf("links = %v, want %v", got, v.Links)
			}
			if inspected, err := codec.Inspect(v.ID, v.Bytes); err != nil || !reflect.DeepEqual(inspected, object) {
				t.Errorf("Inspect = %+v, %v", inspected, err)
			}
			if view := viewOf(v.Bytes); !reflect.DeepEqual(exactJSON(t, view), exactJSON(t, string(v.View))) {
				t.Errorf("view = %s, want %s", view, v.View)
			}
			wantOnly(t, codec.NewJSONReader(bytes.NewReader(v.View), nil), v.Bytes)
			agreeWithOracle(t, v.Bytes)
			for n := range v.Bytes {
				if _, err := codec.Parse(v.Bytes[:n]); !errors.Is(err, fault.Invalid) {
					t.Fatalf("cut to %d bytes: %v", n, err)
				}
			}
		})
	}
}

func TestInvalidVectors(t *testing.T) {
	for _, v := range codectest.Vectors(t).Invalid {
		t.Run(v.Name, func(t *testing.T) {
			if _, err := codec.Parse(v.Bytes); !v.RefusedBy(err) {
				t.Errorf("Parse: %v; want %s", err, v.Code)
			}
			var view bytes.Buffer
			if err := codec.WriteJSON(&view, v.Bytes); !v.RefusedBy(err) || view.Len() > 0 {
				t.Errorf("WriteJSON wrote %q, %v", &view, err)
			}
			if v.Name == "encoding/nothing" || v.Name == "encoding/two-objects" {
				return // sound as sequences
			}
			items, err := readAll(codec.NewSequenceReader(bytes.NewReader(v.Bytes), nil))
			if err == nil {
				_, err = codec.Parse(items[0])
			}
			if !v.RefusedBy(err) {
				t.Errorf("as a sequence: %v; want %s", err, v.Code)
			}
		})
	}
}

func TestLinksOfVectors(t *testing.T) {
	set := codectest.Vectors(t)
	stored := map[codec.ID]codec.Object{}
	put := func(object codec.Object) string {
		for _, link := range object.Links {
			target, ok := stored[link.ID]
			if !ok && codec.IsCairnType(object.Type) {
				return string(fault.MissingLinks)
			}
			if err := link.Check(target.Type, len(target.Bytes)); err != nil {
				return string(fault.CodeOf(err))
			}
		}
		stored[object.ID] = object
		return "ok"
	}
	for i, object := range set.Objects(t) {
		if got := put(object); got != "ok" {
			t.Errorf("%s: %s", set.Valid[i].Name, got)
		}
	}
	for _, v := range set.Graphs {
		object := must(codec.Parse(v.Bytes))
		if got := put(object); got != v.Put || object.ID != v.ID {
			t.Errorf("%s: %s, ID %s; want %s, ID %s", v.Name, got, object.ID, v.Put, v.ID)
		}
	}
}

func TestRFC7049Examples(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(codectest.ModuleRoot(t), "..", "shared", "vectors", "cbor", "appendix_a.json"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("appendix_a.json of cbor/test-vectors is not beside the module; see testdata/README.md")
	}
	var examples []struct{ Hex codectest.Hex }
	if err := errors.Join(err, json.Unmarshal(text, &examples)); err != nil {
		t.Fatal(err)
	}
	accepted := 0
	for _, example := range examples {
		agreeWithOracle(t, holding(example.Hex))
		if _, err := codec.Parse(holding(example.Hex)); err == nil {
			accepted++
		}
	}
	if accepted != 31 || len(examples) != 82 {
		t.Errorf("accepted %d of %d, want 31 of 82", accepted, len(examples))
	}
}
