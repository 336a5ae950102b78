package oer

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/codec/fault"
)

// PartKind says what a Part holds.
type PartKind int

const (
	PartKeys    PartKind = iota // a document's keys, wherever they stand in it
	PartBegin                   // a vector, with the members that precede its receipts
	PartReceipt                 // one of its receipts
	PartEnd                     // the vector again, with all its members
)

// Part is one piece of a document. It stays valid as reading goes on.
type Part struct {
	Kind   PartKind
	Keys   Keys    // of PartKeys
	Vector *Vector // of PartBegin and PartEnd
	JSON   []byte  // of PartReceipt, as written

	at   place
	read bool // it came from Read
}

// Receipt parses a PartReceipt, on any goroutine. An error makes the whole
// document unreadable. Outside a vector document it allows more nesting than
// Parse, so a receipt that is to be stored must pass that as well.
func (p Part) Receipt() (*Receipt, error) { return parseReceipt(p.JSON, p.at, p.read) }

// Vector is what a document says about one list of receipts.
type Vector struct {
	Name    string
	Records *Records // nil if absent
	Ledger  *Ledger  // nil if absent
	Bare    bool     // the receipts came as an array or as JSON Lines, with nothing else

	// Cairn's exports add these.
	Chain string
	Close []byte // JSON; nil if absent
}

var (
	errNothing = fault.Errorf(fault.Invalid, "it holds no vector and no receipt: expected a vector document, or receipts as an array or JSON Lines")
	errStopped = errors.New("the caller stopped reading")
)

// Read splits a vector document, an array of receipts or a sequence of them,
// such as JSON Lines; the last two are one bare vector. It holds one receipt at
// a time. An error, which ends the sequence, makes the whole input unreadable,
// so act on the parts only at the end. Input with no vector and no receipt is
// an error. A byte-order mark is the caller's to remove.
func Read(input io.Reader) iter.Seq2[Part, error] {
	return func(yield func(Part, error) bool) {
		input, form := sniff(input)
		r := &reader{scanner: newScanner(input), yield: yield}
		if err := r.read(form); err != nil && !errors.Is(err, errStopped) {
			yield(Part{}, r.explain(err))
		}
	}
}

type form int

const (
	formDocument form = iota
	formArray
	formSequence
	formNothing // one value that is no receipt, or none
)

// sniff tells the forms apart by the first value, and returns the whole input
// again. What it cannot read it calls a document, whose reader will say why.
func sniff(input io.Reader) (io.Reader, form) {
	var seen bytes.Buffer
	s := newScanner(io.TeeReader(io.LimitReader(input, 2*MaxReceiptSize), &seen))
	errDocument := errors.New("a vector document")
	found, err := formNothing, error(nil)
	switch s.PeekKind() {
	case '[':
		found = formArray
	case '{':
		err = s.members(func(name string) error {
			if name == "vectors" {
				return errDocument
			}
			if receiptShape.find(name) != nil {
				found = formSequence
			}
			return s.skip()
		})
	default:
		err = s.skip()
	}
	if err == nil && found == formNothing && !s.atEnd() {
		found = formSequence
	} else if err != nil && !errors.Is(err, io.EOF) {
		found = formDocument
	}
	if s.source.failure != nil {
		return io.MultiReader(&seen, failedReader{s.source.failure}), formDocument
	}
	return io.MultiReader(&seen, input), found
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }

type reader struct {
	*scanner
	yield func(Part, error) bool
	found bool // a vector or a receipt
}

func (r *reader) emit(part Part) error {
	r.found = r.found || part.Kind == PartReceipt || part.Kind == PartBegin && !part.Vector.Bare
	if !r.yield(part, nil) {
		return errStopped
	}
	return nil
}

func (r *reader) read(f form) (err error) {
	switch f {
	case formNothing:
		return errNothing
	case formDocument:
		err = r.document()
	default:
		err = r.bare(f)
	}
	if err == nil && !r.atEnd() {
		return cmp.Or(r.source.failure, r.refuseNext(errTrailing))
	}
	if err == nil && !r.found {
		return errNothing
	}
	return err
}

func (r *reader) bare(f form) error {
	vector := &Vector{Bare: true}
	if err := r.emit(Part{Kind: PartBegin, Vector: vector}); err != nil {
		return err
	}
	if f == formArray {
		if err := r.elements(r.receipt); err != nil {
			return err
		}
	}
	for f == formSequence && !r.atEnd() {
		if err := r.receipt(); err != nil {
			return err
		}
	}
	return r.emit(Part{Kind: PartEnd, Vector: vector})
}

func (r *reader) receipt() error {
	raw, at, err := r.raw()
	if err != nil {
		return err
	}
	return r.emit(Part{Kind: PartReceipt, JSON: raw.Clone(), at: at, read: true})
}

// expect refuses the next value unless it is of the given kind.
func (r *reader) expect(kind jsontext.Kind, rule string) error {
	if r.PeekKind() == kind {
		return nil
	}
	refusal := r.refuseNext(fault.Errorf(fault.Invalid, "%s", rule))
	return cmp.Or(r.skip(), refusal)
}

func (r *reader) document() error {
	if err := r.expect('{', "a document must be an object"); err != nil {
		return err
	}
	return r.members(func(name string) error {
		switch name {
		case "keys":
			return r.keys()
		case "vectors":
			if err := r.expect('[', "vectors must be a list"); err != nil {
				return err
			}
			return r.elements(r.vector)
		default:
			return r.skip()
		}
	})
}

func (r *reader) keys() error {
	keys := Keys{}
	_, err := r.entries(func(signer string, key *value) {
		if key.kind == text {
			keys[signer], _ = ParsePublicKey(key.text) // a bad key is kept, and verifies nothing
		}
	})
	if err != nil {
		return err
	}
	return r.emit(Part{Kind: PartKeys, Keys: keys})
}

func (r *reader) vector() error {
	if err := r.expect('{', "a vector must be an object"); err != nil {
		return err
	}
	var vector Vector
	found := false
	err := r.members(func(name string) (err error) {
		var v value
		switch name {
		case "receipts":
			found = true
			return r.receipts(vector)
		case "records":
			vector.Records, err = r.records()
		case "name":
			v, _, err = r.value()
			vector.Name = v.asString()
		case "chain":
			v, _, err = r.value()
			vector.Chain = v.asString()
		case "ledger":
			v, _, err = r.value()
			vector.Ledger = ledgerOf(&v)
		case "close":
			_, vector.Close, err = r.value()
		default:
			err = r.skip()
		}
		return err
	})
	if err != nil {
		return err
	}
	if !found {
		return r.here().refuse(fault.Errorf(fault.Invalid, "a vector must have a list of receipts"))
	}
	return r.emit(Part{Kind: PartEnd, Vector: &vector})
}

func (r *reader) receipts(soFar Vector) error {
	if err := r.expect('[', "receipts must be a list"); err != nil {
		return err
	}
	if err := r.emit(Part{Kind: PartBegin, Vector: &soFar}); err != nil {
		return err
	}
	return r.elements(r.receipt)
}

func (r *reader) records() (*Records, error) {
	records := &Records{ByID: map[string]Record{}}
	isObject, err := r.entries(func(id string, v *value) {
		if record, ok := recordOf(v); ok {
			records.ByID[id] = record
		} else {
			records.Broken++
		}
	})
	if !isObject {
		records.Broken++
	}
	return records, err
}
