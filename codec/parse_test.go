package codec_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/codectest"
	"github.com/cairn/cairn/codec/fault"
)

func idOf(n int) codec.ID { return codec.Sum(binary.BigEndian.AppendUint32(nil, uint32(n))) }

// filled returns an envelope of the given size, above 64 KiB, that holds zeros
// under a head: 0x5a for bytes, 0x7a for text, 0x9a for an array.
func filled(head byte, size int) []byte {
	n := size - len(holding()) - 5
	return holding(binary.BigEndian.AppendUint32([]byte{head}, uint32(n)), make([]byte, n))
}

func wantError(t *testing.T, err, class error, words string) {
	t.Helper()
	if !errors.Is(err, class) || !strings.Contains(err.Error(), words) {
		t.Errorf("error = %v; want %v with %q", err, class, words)
	}
}

func TestSizeLimit(t *testing.T) {
	if _, err := codec.Parse(filled(0x9a, 67_108_864)); err != nil {
		t.Error(err)
	}
	_, err := codec.Parse(filled(0x9a, 67_108_865))
	wantError(t, err, fault.ErrTooLarge, "67108864 bytes")
}

func TestErrorsSayWhatAndWhere(t *testing.T) {
	set := codectest.Vectors(t)
	for name, want := range map[string]string{
		"encoding/negative":                    "data.v (byte 9): negative integers are not allowed",
		"encoding/keys-in-string-order":        `data.v (byte 14): the key "b" must come before "aa"`,
		"encoding/trailing-byte":               "byte 51: 1 more bytes follow",
		"encoding/bytes-longer-than-input":     "data.v (byte 9): the object is cut short: bytes of length 1048576",
		"envelope/no-version":                  "not an envelope: the field version is missing",
		"envelope/data-array":                  "data (byte 6): want a map, found an array",
		"envelope/type-empty":                  "type (byte 12): want 1 to 255 bytes",
		"schema/unknown-version":               `unknown type "cairn.artifact", version 2`,
		"schema/extra-field":                   `cairn.artifact: data (byte 7): unknown field "name"`,
		"schema/exit-code-absent":              "the field exit_code is missing",
		"schema/name-dot-dot":                  "cairn.state: data.entries[0].name (byte ",
		"schema/effect-sides-equal":            "must differ from after",
		"schema/aip-type-ids-repeated":         "[1] (byte ",
		"schema/aip-type-effects-in-key-order": "data.effects[1] (byte ",
	} {
		_, err := codec.Parse(set.Invalid[slices.IndexFunc(set.Invalid, func(v codectest.Invalid) bool { return v.Name == name })].Bytes)
		wantError(t, err, fault.Invalid, want)
	}

	_, err := codec.Parse(envelopeOf("t", tree{"\x1b[2J": list{0, -1}}))
	wantError(t, err, fault.Invalid, `data["\x1b[2J"][1] (byte 14)`)
	_, err = codec.Parse([]byte("plain text"))
	wantError(t, err, codec.ErrNotEnvelope, "not an envelope")
	if _, err = codec.Parse(holding(bytes.Repeat([]byte{0x81}, 63), []byte{0})); !errors.Is(err, fault.ResourceLimit) || errors.Is(err, fault.ErrTooLarge) {
		t.Errorf("depth 65: %v", err)
	}
}

func TestTypeThatImitatesATail(t *testing.T) {
	for _, data := range []tree{{"content": []byte("x")}, {"other": idOf(1).String()}} {
		envelope := envelopeOf("xdtypencairn.artifact", data)
		agreeWithOracle(t, envelope)
		_, err := codec.ArtifactContent(envelope)
		wantError(t, err, fault.Invalid, "want a cairn.artifact")
	}
}

func TestOrderRulesOfAIPTypes(t *testing.T) {
	low, high := strings.Repeat("0", 64), strings.Repeat("f", 64)
	a, b := tree{"path": "a"}, tree{"path": "b"}
	for _, c := range []struct {
		data  tree
		sound bool
	}{
		{tree{"x": list{list{high, low}}}, false},
		{tree{"x": list{high, low, 0}}, true},
		{tree{"x": list{list{high}, list{low}}}, true},
		{tree{"effects": list{b, a}}, false},
		{tree{"effects": list{b, tree{"path": ""}}}, false},
		{tree{"effects": list{a, a}}, true},
		{tree{"effects": list{b, a, tree{"path": 1}}}, true},
		{tree{"effects": list{b, tree{"x": a}}}, true},
		{tree{"other": list{b, a}}, true},
	} {
		if _, err := codec.Parse(envelopeOf("operation", c.data)); (err == nil) != c.sound {
			t.Errorf("%v: %v", c.data, err)
		}
		agreeWithOracle(t, envelopeOf("operation", c.data))
		agreeWithOracle(t, envelopeOf("other", c.data))
	}
}

func TestManyLinksComeSortedAndOnce(t *testing.T) {
	var ids list
	for i := range 3000 {
		ids = append(ids, idOf(i%2500).String(), fmt.Sprintf("%064x", i*7919%1000), idOf(0).String())
	}
	envelope := envelopeOf("t", tree{"v": ids})
	if object := must(codec.Parse(envelope)); len(object.Links) != 3500 || !slices.Equal(linkedIDs(object), judge(envelope).ids) {
		t.Errorf("%d links, want 3500 in order", len(object.Links))
	}
}

func TestAnIDStandsOnceForEachDemand(t *testing.T) {
	state := must(codec.State{Entries: []codec.Entry{
		{Name: "a", Kind: codec.KindFile}, {Name: "b", Kind: codec.KindDir}, {Name: "c", Kind: codec.KindExec},
	}}.Encode())
	if len(state.Links) != 2 || state.Links[0].Check(codec.TypeParts, 99) != nil {
		t.Fatalf("links = %v", state.Links)
	}
	wantError(t, state.Links[1].Check(codec.TypeParts, 99), fault.Invalid, "must point to a cairn.state")
}

func TestLinkFreeObjectsAllocateNothing(t *testing.T) {
	for _, v := range codectest.Vectors(t).Valid {
		if len(v.Links) > 0 {
			continue
		}
		if n := testing.AllocsPerRun(20, func() { must(codec.Parse(v.Bytes)) }); n > 0 {
			t.Errorf("%s: %v allocations", v.Name, n)
		}
	}
}

func TestFieldsLinking(t *testing.T) {
	id, long := idOf(1).String(), strings.Repeat("k", 2000)
	envelope := envelopeOf("t", tree{"a": list{tree{"b": list{id, id}, "c": 1, "d": id}, id}, "zz": id, long: tree{"x": id}})
	var fields []string
	err := codec.FieldsLinking(envelope, func(field string, _ codec.ID) { fields = append(fields, field) })
	if want := []string{"a.b", "a.b", "a.d", "a", "zz", long[:1024]}; err != nil || !slices.Equal(fields, want) {
		t.Errorf("fields = %q, %v", fields, err)
	}
}

func TestParseID(t *testing.T) {
	text := idOf(1).String()
	if id, err := codec.ParseID(text); err != nil || id != idOf(1) {
		t.Errorf("ParseID = %s, %v", id, err)
	}
	for _, bad := range []string{"", text[1:], text + "0", strings.ToUpper(text), text[1:] + "g"} {
		id := idOf(2)
		if err := id.UnmarshalText([]byte(bad)); !errors.Is(err, fault.Invalid) || id != idOf(2) {
			t.Errorf("%q gave %s, %v", bad, id, err)
		}
	}
}
