// Package codectest gives tests the object vectors of testdata/aip.
package codectest

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

// Set is all the vectors.
type Set struct {
	Valid   []Valid   `json:"valid"` // in an order in which they can be put
	Invalid []Invalid `json:"invalid"`
	Graphs  []Graph   `json:"graphs"`
}

// Valid is a sound object.
type Valid struct {
	Name  string          `json:"name"`
	ID    codec.ID        `json:"id"`
	Bytes Hex             `json:"hex"`
	Links []codec.ID      `json:"links"`
	View  json.RawMessage `json:"view"`
}

// Invalid is input that is refused as one object.
type Invalid struct {
	Name  string `json:"name"`
	Code  string `json:"code"` // a fault.Code, or "either"
	Bytes Hex    `json:"hex"`
}

// RefusedBy reports whether err has a code that the vector allows.
func (v Invalid) RefusedBy(err error) bool {
	code := fault.CodeOf(err)
	if v.Code == "either" {
		return code == fault.Invalid || code == fault.ResourceLimit
	}
	return string(code) == v.Code
}

// Graph is an object that is sound alone, to be put after all the valid ones.
type Graph struct {
	Name    string   `json:"name"`
	Put     string   `json:"put"`     // "ok", or a fault.Code
	Finding string   `json:"finding"` // what the verifier then reports, if anything
	ID      codec.ID `json:"id"`
	Bytes   Hex      `json:"hex"`
}

// Hex is bytes that are written as hex digits.
type Hex []byte

// UnmarshalText reads hex digits.
func (h *Hex) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

// A test starts in its package's directory, but may leave it.
var startDir, _ = os.Getwd()

// ModuleRoot returns the directory that holds go.mod.
func ModuleRoot(t testing.TB) string {
	t.Helper()
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatalf("no go.mod above %q", startDir)
	return ""
}

// Vectors reads the vectors. The caller may change them.
func Vectors(t testing.TB) Set {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(ModuleRoot(t), "testdata", "aip", "vectors.json"))
	if err != nil {
		t.Fatal(err)
	}
	var set Set
	if err := json.Unmarshal(text, &set); err != nil {
		t.Fatal(err)
	}
	return set
}

// Named returns the valid vector with the given name.
func (s Set) Named(t testing.TB, name string) Valid {
	t.Helper()
	i := slices.IndexFunc(s.Valid, func(v Valid) bool { return v.Name == name })
	if i < 0 {
		t.Fatalf("no valid vector is named %q", name)
	}
	return s.Valid[i]
}

// Objects parses the valid vectors, in an order in which they can be put.
func (s Set) Objects(t testing.TB) []codec.Object {
	t.Helper()
	objects := make([]codec.Object, len(s.Valid))
	for i, v := range s.Valid {
		var err error
		if objects[i], err = codec.Parse(v.Bytes); err != nil {
			t.Fatalf("%s: %v", v.Name, err)
		}
	}
	return objects
}
