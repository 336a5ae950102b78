// Package ledger makes and checks closes: signed statements that a run of a
// chain's receipts does, or does not, account for a meter's reading. It touches
// no disk, clock or socket.
//
// A close's hash is "sha256:" and the SHA-256 of its statement in the canonical
// JSON of RFC 8785. Its signature is over "cairn.ledger.close.v1 " and that
// hash, which no receipt's hash can equal.
package ledger

import (
	"cmp"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/oer"
)

const (
	version = 1
	domain  = "cairn.ledger.close.v1 "
)

// Statement is what a close signs. Figures are decimal strings, in joules.
type Statement struct {
	Version   int    `json:"version"`
	Chain     string `json:"chain"`
	Number    uint64 `json:"number"`     // from 1
	PrevClose string `json:"prev_close"` // the hash of the close before; "" for the first

	// It covers the receipts from index Start, counted from 0, up to but not
	// including End. PrevHash is the hash before them, and Head the last of theirs.
	Start    uint64 `json:"start"`
	End      uint64 `json:"end"`
	PrevHash string `json:"prev_hash"`
	Head     string `json:"head"`

	Meter          string `json:"meter_joules"`
	Unallocated    string `json:"unallocated_joules"`
	CarriedForward string `json:"carried_forward_joules"`
	Receipts       string `json:"receipts_joules"`   // the exact sum of those that state a figure
	Difference     string `json:"difference_joules"` // the meter less the other three
	Unmetered      uint64 `json:"unmetered"`         // how many receipts state none
	Balanced       bool   `json:"balanced"`          // whether the identity held

	ClosedAt string `json:"closed_at"`
	Signer   string `json:"signer"`
}

// Close is a signed statement. As JSON it is one flat object.
type Close struct {
	Statement `json:",embed"`
	Hash      string `json:"hash"`
	Signature string `json:"signature"`
}

// Period is the receipts that a close covers.
type Period struct {
	Chain    string
	Previous *Close // nil if the chain has no earlier close
	PrevHash string // the prev_hash of the first receipt; with none, the same as Head
	Head     string
	Tally    *oer.Tally
}

// NewStatement checks the identity over a period. An identity that fails is no
// error: the statement says so, and Tally.Check says why.
func NewStatement(period Period, figures oer.Ledger, at time.Time) (Statement, error) {
	s := Statement{Version: version, Chain: period.Chain, Number: 1, ClosedAt: at.UTC().Format(codec.TimeLayout)}
	if previous := period.Previous; previous != nil {
		s.Number, s.PrevClose, s.Start = previous.Number+1, previous.Hash, previous.End
	}
	s.End, s.PrevHash, s.Head = s.Start+period.Tally.Receipts, period.PrevHash, period.Head
	err := s.account(period.Tally, figures)
	return s, err
}

func (s *Statement) account(tally *oer.Tally, figures oer.Ledger) error {
	meter, unallocated, carriedForward, err := figures.Figures()
	if err != nil {
		return err
	}
	s.Meter, s.Unallocated, s.CarriedForward = figures.Meter, cmp.Or(figures.Unallocated, "0"), cmp.Or(figures.CarriedForward, "0")
	sum := tally.Joules()
	s.Receipts, s.Difference = sum.String(), meter.Sub(sum).Sub(unallocated).Sub(carriedForward).String()
	s.Unmetered, s.Balanced = tally.Unmetered, tally.Check(figures) == nil
	return nil
}

// Ledger returns the figures as a vector states them.
func (s Statement) Ledger() oer.Ledger {
	return oer.Ledger{Meter: s.Meter, Unallocated: s.Unallocated, CarriedForward: s.CarriedForward}
}

// Sign names the signer in the statement, and signs it.
func (s Statement) Sign(signer *oer.Signer) (Close, error) {
	s.Signer = signer.Name()
	hash, err := s.hash()
	if err != nil {
		return Close{}, err
	}
	return Close{s, hash, signer.Sign(domain + hash)}, nil
}

func (s Statement) hash() (string, error) {
	// Canonical JSON would round a larger integer, so two statements could share a hash.
	if max(s.Number, s.Start, s.End, s.Unmetered) >= 1<<53 {
		return "", fault.Errorf(fault.Invalid, "a close's counts must be below 2^53")
	}
	data, err := canonical(s)
	return oer.SHA256.Sum(data), err
}

func canonical[T Statement | Close](v T) (jsontext.Value, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, fault.Errorf(fault.Invalid, "cannot write the close: %w", err)
	}
	written := jsontext.Value(data)
	err = written.Canonicalize()
	return written, err
}

// JSON returns the close in canonical JSON, as it is stored and exported.
func (c Close) JSON() ([]byte, error) { return canonical(c) }

// Parse reads a close: every member, and no other. It checks no signature.
func Parse(data []byte) (Close, error) {
	var c Close
	err := json.Unmarshal(data, &c, json.RejectUnknownMembers(true))
	if c.Version != version && (err == nil || c.Version != 0) {
		return Close{}, fault.Errorf(fault.Invalid, "the close is of version %d, and this program reads version %d", c.Version, version)
	}
	if err != nil {
		return Close{}, fault.Errorf(fault.Invalid, "cannot read the close: %s", oer.Clip(err.Error()))
	}
	// Unmarshal takes an absent or null member for a zero one.
	given := jsontext.Value(data).Clone()
	if whole, err := c.JSON(); err != nil || given.Canonicalize() != nil || string(whole) != string(given) {
		return Close{}, fault.Errorf(fault.Invalid, "cannot read the close: a member is absent or null")
	}
	return c, nil
}

// Verify checks the hash and the signature.
func (c Close) Verify(keys oer.Keys) error {
	hash, err := c.hash()
	if err != nil {
		return err
	}
	key, known := keys[c.Signer]
	switch {
	case hash != c.Hash:
		return disagree("hash", c.Hash, hash)
	case !known:
		return fault.Errorf(fault.Invalid, "there is no key for the close's signer %q", oer.Clip(c.Signer))
	case !key.Verify(domain+c.Hash, c.Signature):
		return fault.Errorf(fault.Invalid, "the close's signature does not verify under the key of %q", oer.Clip(c.Signer))
	}
	return nil
}

// Covers checks that the close says of a period just what NewStatement would.
// A close that truly records a mismatch passes.
func (c Close) Covers(period Period) error {
	at, err := time.Parse(codec.TimeLayout, c.ClosedAt)
	if err != nil {
		return fault.Errorf(fault.Invalid, "the close's closed_at is %q, not a time in UTC with nine fraction digits", oer.Clip(c.ClosedAt))
	}
	want, err := NewStatement(period, c.Ledger(), at)
	if err != nil {
		return fmt.Errorf("the close's %w", err)
	}
	for _, err := range []error{
		compare("chain", c.Chain, want.Chain),
		compare("number", c.Number, want.Number),
		compare("prev_close", c.PrevClose, want.PrevClose),
		compare("start", c.Start, want.Start),
		compare("prev_hash", c.PrevHash, want.PrevHash),
		compare("head", c.Head, want.Head),
		compare("end", c.End, want.End),
		compare("receipts_joules", c.Receipts, want.Receipts),
		compare("difference_joules", c.Difference, want.Difference),
		compare("unmetered", c.Unmetered, want.Unmetered),
		compare("balanced", c.Balanced, want.Balanced),
	} {
		if err != nil {
			return err
		}
	}
	if period.Previous != nil {
		return compare("prev_hash", c.PrevHash, period.Previous.Head)
	}
	return nil
}

func compare[T comparable](member string, stated, computed T) error {
	if stated == computed {
		return nil
	}
	return disagree(member, fmt.Sprint(stated), fmt.Sprint(computed))
}

func disagree(member, stated, computed string) error {
	return fault.Errorf(fault.Invalid, "the close states %s %q, where %q is right", member, oer.Clip(stated), oer.Clip(computed))
}
