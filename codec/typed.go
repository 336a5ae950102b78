package codec

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/cairn/cairn/codec/fault"
)

// The scanner judges all that is encoded and all that is to be decoded, so
// these modes only have to be able to express every sound object.
var (
	encoding = sync.OnceValues(cbor.EncOptions{
		Sort:          cbor.SortCoreDeterministic,
		NilContainers: cbor.NilContainerAsEmpty,
		TextMarshaler: cbor.TextMarshalerTextString,
	}.EncMode)
	decoding = sync.OnceValues(cbor.DecOptions{
		MaxArrayElements:  MaxSize,
		FieldNameMatching: cbor.FieldNameMatchingCaseSensitive,
		ExtraReturnErrors: cbor.ExtraDecErrorUnknownField,
		TextUnmarshaler:   cbor.TextUnmarshalerTextString,
	}.DecMode)
)

type typedEnvelope[Data any] struct {
	Data    Data   `cbor:"data"`
	Type    string `cbor:"type"`
	Version uint64 `cbor:"version"`
}

func encode[Data any](schema *schema, data Data) (Object, error) {
	mode, err := encoding()
	if err != nil {
		return Object{}, err
	}
	envelope, err := mode.Marshal(typedEnvelope[Data]{data, schema.name, schema.version})
	if err != nil {
		return Object{}, fmt.Errorf("encode a %s: %w", schema.name, err)
	}
	return Parse(envelope)
}

func decode[Data any](schema *schema, envelope []byte) (Data, error) {
	var decoded typedEnvelope[Data]
	if err := schema.check(envelope); err != nil {
		return decoded.Data, err
	}
	mode, err := decoding()
	if err == nil {
		err = mode.Unmarshal(envelope, &decoded)
	}
	return decoded.Data, err
}

// check refuses all but a sound envelope of this type and version.
func (s *schema) check(envelope []byte) error {
	object, found, err := scan(envelope, false)
	if err == nil && found != s {
		return fault.Errorf(fault.Invalid, "want a %s of version %d, found a %q of version %d", s.name, s.version, object.Type, object.Version)
	}
	return err
}

// sortedIDs returns a sorted copy without repeats.
func sortedIDs(ids []ID) []ID {
	sorted := slices.Clone(ids)
	slices.SortFunc(sorted, ID.Compare)
	return slices.Compact(sorted)
}

// formatTime spells a time for an object. The CBOR library has no mode that
// keeps trailing zeros, so Encode methods shadow a time field with this text.
func formatTime(t time.Time) string { return t.UTC().Format(TimeLayout) }
