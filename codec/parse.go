package codec

import (
	"bytes"
	"fmt"
	"unique"

	"github.com/cairn/cairn/codec/fault"
)

const (
	// envelopeStart is how every envelope begins: a map of three, then "data".
	envelopeStart = "\xa3\x64data"
	maxTypeSize   = 255
	// maxTailSize is the most that can follow the data.
	maxTailSize = len("\x64type") + 2 + maxTypeSize + len("\x67version") + maxHeadSize
)

var envelopeFields = []field{{name: "data"}, {name: "type"}, {name: "version"}}

// Parse checks an envelope's encoding, limits and schema, and finds its ID and
// links. The result's Bytes is envelope itself; nothing else refers to it.
func Parse(envelope []byte) (Object, error) {
	object, err := Inspect(ID{}, envelope)
	if err == nil {
		object.ID = Sum(envelope)
	}
	return object, err
}

// Inspect is Parse for bytes that have already been checked against id.
func Inspect(id ID, envelope []byte) (Object, error) {
	object, _, err := scan(envelope, true)
	if err != nil {
		return Object{}, err
	}
	object.ID, object.Links = id, sortLinks(object.Links)
	return object, nil
}

// scan checks an envelope, and returns its schema if it has one. The object
// has no ID yet, and its links are in the order of the encoding.
//
// The type is encoded after the data. To check the data against its schema in
// the same pass, scan looks at the tail first. That can only mislead for a
// type whose name imitates a tail; then, and to word a refusal, it reads again.
func scan(envelope []byte, keepLinks bool) (Object, *schema, error) {
	if len(envelope) > MaxSize {
		return Object{}, nil, errTooLarge
	}
	var schemaFlaw *flaw
	likely := schemaByTail(envelope)
	if likely != nil {
		s := scanner{buf: envelope, pos: len(envelopeStart), keepLinks: keepLinks}
		_, schemaFlaw = s.shaped(likely.data)
		if schemaFlaw == nil && s.pos == len(envelope)-len(likely.tail) {
			return Object{Bytes: envelope, Type: likely.name, Version: likely.version, Links: s.links}, likely, nil
		}
	}

	s := scanner{buf: envelope, keepLinks: keepLinks}
	object, f := s.envelope()
	switch {
	case f != nil:
		return Object{}, nil, f
	case schemaFlaw != nil && object.Type == likely.name:
		return Object{}, nil, fmt.Errorf("%s: %w", object.Type, schemaFlaw.underKey([]byte("data")))
	case IsCairnType(object.Type):
		return Object{}, nil, fault.Errorf(fault.Invalid,
			"unknown type %q, version %d: names that start with \"cairn.\" are reserved for Cairn's own types", object.Type, object.Version)
	case s.outOfOrder && hasOrderRules(object.Type):
		s = scanner{buf: envelope, enforceOrder: true}
		_, f = s.envelope()
		return Object{}, nil, fmt.Errorf("AIP %s: %w", object.Type, f)
	}
	return object, nil, nil
}

func schemaByTail(envelope []byte) *schema {
	if rest, ok := bytes.CutPrefix(envelope, []byte(envelopeStart)); ok {
		for _, schema := range schemas {
			if bytes.HasSuffix(rest, schema.tail) {
				return schema
			}
		}
	}
	return nil
}

// envelope reads an envelope without a schema.
func (s *scanner) envelope() (Object, *flaw) {
	if !s.skipByte(envelopeStart[0]) || !s.skipKey("data") {
		return Object{}, s.notEnvelope()
	}
	count, f := s.expect(majorMap)
	if f == nil {
		f = s.members(int(count), 2)
	}
	if f != nil {
		return Object{}, f.underKey([]byte("data"))
	}

	if !s.skipKey("type") {
		return Object{}, s.wrongFields(0, envelopeFields)
	}
	typeAt := s.pos
	name, f := s.text()
	if f == nil && (len(name) == 0 || len(name) > maxTypeSize) {
		f = invalidAt(typeAt, "want 1 to %d bytes of text, found %d", maxTypeSize, len(name))
	}
	if f != nil {
		return Object{}, f.underKey([]byte("type"))
	}

	if !s.skipKey("version") {
		return Object{}, s.wrongFields(0, envelopeFields)
	}
	version, f := s.expect(majorUint)
	if f != nil {
		return Object{}, f.underKey([]byte("version"))
	}
	if s.pos < len(s.buf) {
		return Object{}, invalidAt(s.pos, "%d more bytes follow the end of the envelope", len(s.buf)-s.pos)
	}
	// Interning spares an allocation for each object of a type.
	return Object{Bytes: s.buf, Type: unique.Make(string(name)).Value(), Version: version, Links: s.links}, nil
}

var errWantEnvelope = fault.Errorf(ErrNotEnvelope, "not an envelope: want a CBOR map of data, type and version, in that order")

func (s *scanner) notEnvelope() *flaw {
	if len(s.buf) == 0 || major(s.buf[0]&majorMask) != majorMap {
		return &flaw{cause: errWantEnvelope}
	}
	f := s.wrongFields(0, envelopeFields)
	f.cause = fault.Errorf(ErrNotEnvelope, "not an envelope: %w", f.cause)
	return f
}
