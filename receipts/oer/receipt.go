package oer

import (
	"strings"

	"github.com/cairn/cairn/codec/fault"
)

// Receipt is readable JSON in the place of a receipt. It may be broken in any
// way, which Verify reports. A method that returns a member's text returns ""
// if the member is absent or not a string.
type Receipt struct {
	root value
	size int // of its JSON, to size buffers
}

// Parse reads one receipt. It allows only the nesting that the receipt could
// have inside a vector document, so what passes can always be exported.
func Parse(data []byte) (*Receipt, error) {
	return parseReceipt(data, place{depth: receiptDepth}, false)
}

func parseReceipt(data []byte, at place, namesChecked bool) (*Receipt, error) {
	root, err := parse(data, at, namesChecked)
	if err != nil {
		return nil, err
	}
	return &Receipt{root, len(data)}, nil
}

func (r *Receipt) ID() string         { return r.root.get("receipt_id").asString() }
func (r *Receipt) Hash() string       { return r.root.get("chain").get("receipt_hash").asString() }
func (r *Receipt) PrevHash() string   { return r.root.get("chain").get("prev_hash").asString() }
func (r *Receipt) Signer() string     { return r.root.get("chain").get("signer").asString() }
func (r *Receipt) Kind() Kind         { return Kind(r.root.get("kind").asString()) }
func (r *Receipt) Capability() string { return r.root.get("capability").asString() }
func (r *Receipt) Intent() string     { return r.root.get("intent").asString() }
func (r *Receipt) Output() string     { return r.root.get("subject").get("output").asString() }
func (r *Receipt) Outcome() string    { return r.root.get("work").get("outcome").asString() }
func (r *Receipt) Boundary() string   { return r.root.get("energy").get("boundary").asString() }
func (r *Receipt) Grade() Grade       { return Grade(r.root.get("provenance").get("how").asString()) }

// Wasted reports whether work.status is -1.
func (r *Receipt) Wasted() bool {
	status, _ := r.root.get("work").get("status").integer()
	return status == -1
}

// Joules returns the receipt's figure, if it states one that can be read.
func (r *Receipt) Joules() (Decimal, bool) { return r.total().quantity() }

// Unmetered reports whether the receipt says that nobody measured its energy.
func (r *Receipt) Unmetered() bool { return r.minor1() && r.total().kind == null }

func (r *Receipt) total() *value { return r.root.get("energy").get("joules_total") }

func (r *Receipt) minor1() bool { return r.root.get("oer").is("2.1") }

func (r *Receipt) hashAlg() HashAlg { return HashAlg(r.root.get("hash_alg").asString()) }

// Citation returns the record that the receipt was served from, or nil.
func (r *Receipt) Citation() *Citation {
	settlement := r.root.get("settlement")
	id := settlement.get("record_id")
	if settlement.get("served_from_record").empty() || id.is("unverified") {
		return nil
	}
	// Copied, since a citation may be kept long after its receipt.
	return &Citation{strings.Clone(id.asString()), strings.Clone(settlement.get("record_hash").asString())}
}

// Canonical returns the canonical body (§4), if the receipt has one.
func (r *Receipt) Canonical() ([]byte, error) {
	if stop := r.checkForm(); stop != nil {
		return nil, fault.Errorf(fault.Invalid, "%w", Findings{*stop})
	}
	return r.appendBody(nil), nil
}

// JSON returns the whole receipt, compact and in canonical order, so that all
// spellings of one receipt give the same bytes. Members that are not listed in
// §3, which make Verify fail, are left out.
func (r *Receipt) JSON() []byte {
	w := writer{out: make([]byte, 0, r.size), sealed: true}
	w.value(&r.root, wholeReceipt)
	return w.out
}

func (r *Receipt) appendBody(dst []byte) []byte {
	w := writer{out: dst}
	w.value(&r.root, wholeReceipt)
	return w.out
}
