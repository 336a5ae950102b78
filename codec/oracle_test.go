package codec_test

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing/iotest"

	"github.com/fxamacker/cbor/v2"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

// The oracle judges an envelope the slow, plain way: decode it to a tree, check
// the tree, encode it again and compare. It shares no code with the scanner.

type (
	tree = map[string]any
	list = []any
)

// failer is what testing.T and rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	treeEncoding = must(cbor.EncOptions{Sort: cbor.SortCoreDeterministic, NilContainers: cbor.NilContainerAsEmpty}.EncMode())
	treeDecoding = must(cbor.DecOptions{MaxNestedLevels: 100, MaxArrayElements: 1 << 24, TagsMd: cbor.TagsForbidden}.DecMode())
	idPattern    = regexp.MustCompile(`\A[0-9a-f]{64}\z`)
)

func envelopeOf(typeName string, data tree) []byte {
	return must(treeEncoding.Marshal(tree{"data": data, "type": typeName, "version": 1}))
}

// holding returns a foreign envelope with the given encoding as data.v.
func holding(value ...[]byte) []byte {
	return slices.Concat([]byte("\xa3\x64data\xa1\x61v"), slices.Concat(value...), []byte("\x64type\x61t\x67version\x01"))
}

type verdict struct {
	sound, disordered bool
	typeName          string
	version           uint64
	ids               []string
}

func judge(envelope []byte) verdict {
	var root map[any]any
	if treeDecoding.Unmarshal(envelope, &root) != nil || len(root) != 3 {
		return verdict{}
	}
	var v verdict
	var hasVersion bool
	v.typeName, _ = root["type"].(string)
	v.version, hasVersion = root["version"].(uint64)
	_, hasData := root["data"].(map[any]any)
	v.sound = hasData && hasVersion && len(v.typeName) > 0 && len(v.typeName) < 256 &&
		v.inModel(root["data"], "data", 1) && bytes.Equal(must(treeEncoding.Marshal(root)), envelope)
	if v.disordered && slices.Contains([]string{"artifact", "state", "intent", "operation", "evidence"}, v.typeName) {
		v.sound = false
	}
	slices.Sort(v.ids)
	v.ids = slices.Compact(v.ids)
	return v
}

func (v *verdict) inModel(value any, key string, depth int) bool {
	if depth > 64 {
		return false
	}
	switch value := value.(type) {
	case nil, bool, uint64, []byte:
	case string:
		if idPattern.MatchString(value) {
			v.ids = append(v.ids, value)
		}
	case list:
		v.disordered = v.disordered || disordered(value, key)
		return !slices.ContainsFunc(value, func(element any) bool { return !v.inModel(element, "", depth+1) })
	case map[any]any:
		for key, member := range value {
			if text, ok := key.(string); !ok || !v.inModel(member, text, depth+1) {
				return false
			}
		}
	default:
		return false
	}
	return true
}

func disordered(array list, key string) bool {
	var ids, paths []string
	allHavePaths := key == "effects"
	for _, element := range array {
		if text, _ := element.(string); idPattern.MatchString(text) {
			ids = append(ids, text)
		}
		if effect, ok := element.(map[any]any); ok {
			path, ok := effect["path"].(string)
			paths, allHavePaths = append(paths, path), allHavePaths && ok
		}
	}
	return len(ids) == len(array) && (!slices.IsSorted(ids) || len(slices.Compact(ids)) < len(array)) ||
		allHavePaths && !slices.IsSorted(paths)
}

func linkedIDs(object codec.Object) []string {
	var ids []string
	for _, link := range object.Links {
		ids = append(ids, link.ID.String())
	}
	return slices.Compact(ids)
}

func reencoded[T interface{ Encode() (codec.Object, error) }](value T, err error) (codec.Object, error) {
	if err != nil {
		return codec.Object{}, err
	}
	return value.Encode()
}

// rebuild takes one of Cairn's objects through its Go type and back.
func rebuild(object codec.Object) (codec.Object, error) {
	switch object.Type {
	case codec.TypeArtifact:
		return codec.NewArtifact(must(codec.ArtifactContent(object.Bytes)))
	case codec.TypeParts:
		return reencoded(codec.DecodeParts(object.Bytes))
	case codec.TypeState:
		return reencoded(codec.DecodeState(object.Bytes))
	case codec.TypeIntent:
		return reencoded(codec.DecodeIntent(object.Bytes))
	case codec.TypeOperation:
		return reencoded(codec.DecodeOperation(object.Bytes))
	case codec.TypeOutcome:
		return reencoded(codec.DecodeOutcome(object.Bytes))
	}
	if object.Version == 1 {
		return reencoded(codec.DecodeReportedEvidence(object.Bytes))
	}
	return reencoded(codec.DecodeExecutedEvidence(object.Bytes))
}

func viewOf(envelope []byte) string {
	var view strings.Builder
	if err := codec.WriteJSON(&view, envelope); err != nil {
		panic(err)
	}
	return view.String()
}

func readAll(r codec.Reader) (envelopes [][]byte, err error) {
	for {
		envelope, err := r.Next()
		if err == io.EOF { //nolint:errorlint // a wrapped io.EOF would be a bug
			return envelopes, nil
		} else if err != nil {
			return envelopes, err
		}
		envelopes = append(envelopes, bytes.Clone(envelope))
	}
}

func wantOnly(t failer, r codec.Reader, want ...[]byte) {
	t.Helper()
	if got, err := readAll(r); err != nil || !slices.EqualFunc(got, want, bytes.Equal) {
		t.Fatalf("read %.200x, %v\nwant %.200x", got, err, want)
	}
}

// agreeWithOracle holds all that reads envelopes to the oracle's verdict on input.
func agreeWithOracle(t failer, input []byte) {
	t.Helper()
	want := judge(input)
	object, err := codec.Parse(input)
	if err != nil {
		if want.sound && !codec.IsCairnType(want.typeName) {
			t.Fatalf("refused %x: %v", input, err)
		}
		_, readErr := readAll(codec.NewSequenceReader(bytes.NewReader(input), nil))
		for _, err := range []error{err, readErr} {
			if err != nil && !errors.Is(err, fault.Invalid) && !errors.Is(err, fault.ResourceLimit) {
				t.Fatalf("the refusal of %x has no code: %v", input, err)
			}
		}
		return
	}
	if !want.sound || object.Type != want.typeName || object.Version != want.version {
		t.Fatalf("accepted %x as %q %d; the oracle says %+v", input, object.Type, object.Version, want)
	}
	if codec.IsCairnType(object.Type) {
		if again, err := rebuild(object); err != nil || again.ID != object.ID {
			t.Fatalf("%x was rebuilt as %x, %v", input, again.Bytes, err)
		}
	} else if got := linkedIDs(object); !slices.Equal(got, want.ids) {
		t.Fatalf("links of %x = %v, want %v", input, got, want.ids)
	}

	var visited []string
	if err := codec.FieldsLinking(input, func(_ string, id codec.ID) { visited = append(visited, id.String()) }); err != nil {
		t.Fatalf("FieldsLinking: %v", err)
	}
	if slices.Sort(visited); !slices.Equal(slices.Compact(visited), linkedIDs(object)) {
		t.Fatalf("FieldsLinking(%x) visited %v", input, visited)
	}

	wantOnly(t, codec.NewSequenceReader(iotest.OneByteReader(bytes.NewReader(slices.Concat(input, input))), nil), input, input)
	wantOnly(t, codec.NewJSONReader(iotest.OneByteReader(strings.NewReader(viewOf(input))), nil), input)
}
