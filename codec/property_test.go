package codec_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"flag"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/codectest"
	"github.com/cairn/cairn/codec/fault"
)

// TestMain seeds the property tests. Flags on the command line still win.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "8949"), flag.Set("rapid.checks", "500"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var (
	someID  = rapid.Map(rapid.ByteRange(0, 9), func(b byte) string { return codec.Sum([]byte{b}).String() })
	someKey = rapid.OneOf(rapid.StringN(0, 30, -1), rapid.SampledFrom([]string{"effects", "path", "$bytes", "$", "$$", "a", "b", "aa"}))
	// The last two end as envelopes of Cairn's own types do.
	someType = rapid.SampledFrom([]string{"t", "operation", "state", "xdtypencairn.artifact", "xdtypekcairn.state"})
)

func drawValue(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, 11).Draw(t, "kind"); {
	case kind == 0:
		return rapid.SampledFrom(list{nil, true, false}).Draw(t, "simple")
	case kind == 1:
		return rapid.SliceOfN(rapid.Byte(), 0, 300).Draw(t, "bytes")
	case kind == 2:
		return rapid.String().Draw(t, "text")
	case kind == 3:
		return someID.Draw(t, "id")
	case kind == 4:
		return rapid.SliceOfN(someID.AsAny(), 0, 3).Draw(t, "ids")
	case kind == 5:
		return rapid.SliceOfN(rapid.Uint64Range(0, 25).AsAny(), 0, 40).Draw(t, "small")
	case kind == 6:
		effect := rapid.Map(someKey, func(path string) any { return tree{"path": path} })
		return tree{"effects": rapid.SliceOfN(effect, 0, 3).Draw(t, "effects")}
	case kind == 7: // about the size at which the JSON reader stops working in place
		return strings.Repeat("x", rapid.IntRange(4000, 4200).Draw(t, "long"))
	case kind == 8 || depth == 0:
		return rapid.Uint64().Draw(t, "number")
	case kind == 9:
		array := make(list, rapid.SampledFrom([]int{0, 1, 2, 3, 24}).Draw(t, "length"))
		for i := range array[:min(len(array), 4)] {
			array[i] = drawValue(t, depth-1)
		}
		return array
	}
	return drawTree(t, depth-1)
}

func drawTree(t *rapid.T, depth int) tree {
	members := tree{}
	for _, key := range rapid.SliceOfN(someKey, 0, 6).Draw(t, "keys") {
		members[key] = drawValue(t, depth)
	}
	return members
}

func mutate(t *rapid.T, input []byte) []byte {
	input = bytes.Clone(input)
	at, b := rapid.IntRange(0, len(input)-1).Draw(t, "at"), rapid.Byte().Draw(t, "byte")
	switch rapid.IntRange(0, 3).Draw(t, "change") {
	case 0:
		return slices.Insert(input, at, b)
	case 1:
		return slices.Delete(input, at, at+1)
	case 2:
		input[at] ^= 1 << (b % 8)
	default:
		input[at] = b
	}
	return input
}

func TestScannerAgreesWithDecodeAndReencode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		envelope := envelopeOf(someType.Draw(t, "type"), drawTree(t, 3))
		agreeWithOracle(t, envelope)
		agreeWithOracle(t, mutate(t, envelope))
	})
}

func TestDamagedVectorsAgreeWithDecodeAndReencode(t *testing.T) {
	valid := codectest.Vectors(t).Valid
	rapid.Check(t, func(t *rapid.T) {
		envelope := valid[rapid.IntRange(0, len(valid)-1).Draw(t, "vector")].Bytes
		for range 4 {
			agreeWithOracle(t, mutate(t, envelope))
		}
	})
}

// shuffledView writes a JSON view with its keys in a drawn order.
func shuffledView(t *rapid.T, value any) string {
	var parts []string
	switch value := value.(type) {
	case []byte:
		return `{ "$bytes" : "` + base64.StdEncoding.EncodeToString(value) + `" }`
	case list:
		for _, element := range value {
			parts = append(parts, shuffledView(t, element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case tree:
		for _, key := range rapid.Permutation(slices.Sorted(maps.Keys(value))).Draw(t, "order") {
			name := key
			if strings.HasPrefix(key, "$") {
				name = "$" + key
			}
			parts = append(parts, shuffledView(t, name)+":\t"+shuffledView(t, value[key]))
		}
		return "{\r\n" + strings.Join(parts, ",\n") + "}"
	}
	return string(must(json.Marshal(value)))
}

func TestKeyOrderOfAViewIsFree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := drawTree(t, 4)
		view := shuffledView(t, tree{"data": data, "type": "t", "version": 1})
		wantOnly(t, codec.NewJSONReader(strings.NewReader(view+view), nil), envelopeOf("t", data), envelopeOf("t", data))
		agreeWithJSONLibrary(t, mutate(t, []byte(view)))
	})
}

// agreeWithJSONLibrary checks that a view which is accepted is strict JSON, and
// says the same as the view written from its envelope.
func agreeWithJSONLibrary(t failer, input []byte) {
	t.Helper()
	envelopes, err := readAll(codec.NewJSONReader(bytes.NewReader(input), nil))
	if err != nil {
		if !errors.Is(err, fault.Invalid) && !errors.Is(err, fault.ResourceLimit) || !strings.Contains(err.Error(), "column") {
			t.Fatalf("the refusal of %q lacks a code or a place: %v", input, err)
		}
		return
	}
	if len(envelopes) != 1 {
		return
	}
	if !jsontext.Value(input).IsValid() {
		t.Fatalf("accepted %q, which is not strict JSON", input)
	}
	if _, err := codec.Parse(envelopes[0]); err != nil {
		return
	}
	want := exactJSON(t, string(input))
	if array, ok := want.(list); ok {
		want = array[0]
	}
	if view := viewOf(envelopes[0]); !reflect.DeepEqual(exactJSON(t, view), want) {
		t.Fatalf("%q came back as %q", input, view)
	}
}

func FuzzParse(f *testing.F) {
	set := codectest.Vectors(f)
	for _, v := range set.Valid {
		f.Add([]byte(v.Bytes))
	}
	for _, v := range set.Invalid {
		f.Add([]byte(v.Bytes))
	}
	f.Fuzz(func(t *testing.T, input []byte) { agreeWithOracle(t, input) })
}

func FuzzJSONView(f *testing.F) {
	for _, v := range codectest.Vectors(f).Valid {
		f.Add([]byte(viewOf(v.Bytes)))
	}
	f.Add([]byte(`[{"version":1,"type":"t","data":{"b":"\ud83d\ude00\/","a":{"\u0024bytes":"AA=="}}}]`))
	f.Fuzz(func(t *testing.T, input []byte) { agreeWithJSONLibrary(t, input) })
}
