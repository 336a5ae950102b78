package oer

import (
	"strconv"

	"github.com/cairn/cairn/codec/fault"
)

// Record is a settled answer, from which later decisions may be served (§6).
type Record struct {
	Key     string  `json:"key"`
	Answer  string  `json:"answer"`
	Created float64 `json:"created"`
}

// ParseRecord reads a record as a vector publishes it. Other members are ignored.
func ParseRecord(data []byte) (Record, error) {
	v, err := parse(data, place{depth: receiptDepth}, false)
	if err != nil {
		return Record{}, err
	}
	record, ok := recordOf(&v)
	if !ok {
		return record, fault.Errorf(fault.Invalid, "a record is an object with the strings key and answer, and the number created")
	}
	return record, nil
}

func recordOf(v *value) (Record, bool) {
	key, answer, created := v.get("key"), v.get("answer"), v.get("created")
	if key.kind != text || answer.kind != text || created.kind != number {
		return Record{}, false
	}
	return Record{key.text, answer.text, nearestFloat(created.text)}, true
}

// Hash is the settlement.record_hash that cites the record.
func (r Record) Hash() string {
	return SHA256.Sum(strconv.AppendFloat([]byte(r.Key+"|"+r.Answer+"|"), r.Created, 'f', 1, 64))
}

// Citation is a receipt's claim to have been served from a record.
type Citation struct{ RecordID, Hash string }

// Records is what a vector publishes under "records".
type Records struct {
	ByID map[string]Record
	// Broken counts the entries that are not records. A store that is not an
	// object counts as one.
	Broken int
}

// Published reports whether the record check runs at all.
func (rs *Records) Published() bool { return rs != nil && len(rs.ByID)+rs.Broken > 0 }

// Check returns nil if a record vouches for the citation, and else a record_mismatch.
func (rs *Records) Check(c Citation) *Finding {
	record, found := rs.ByID[c.RecordID]
	if c.RecordID == "" {
		return findingf(RecordMismatch, "the receipt was served from a record, but names no record_id")
	}
	if !found {
		return findingf(RecordMismatch, "the record %q is missing, or lacks its key, answer or created", Clip(c.RecordID))
	}
	if hash := record.Hash(); hash != c.Hash {
		stated := stringMember("", c.Hash)
		finding := findingf(RecordMismatch, "settlement.record_hash is not the hash of the record %q", Clip(c.RecordID))
		finding.Stated, finding.Computed = stated.shown(), hash
		return finding
	}
	return nil
}
