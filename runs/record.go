package runs

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store"
)

// Stored is a run, and where the parts of its terminal write are.
type Stored struct {
	// Run has its invocations and its receipt.
	Run *run.Run
	// Event is the number of its event, or 0 while it runs.
	Event uint64
	// Chain and ReceiptNumber place its receipt, if it has one.
	Chain         receipts.Name
	ReceiptNumber uint64
	// Size is roughly the length of Run as JSON.
	Size int
}

// value returns the run's record, given its BareText.
func (s *Stored) value(text run.Text) []byte {
	places := store.Ordinal(s.Event) + store.Ordinal(s.ReceiptNumber) + store.Prefixed(string(s.Chain))
	return slices.Concat([]byte(places), text)
}

// cutRecord undoes value. The result has no Run.
func cutRecord(value []byte) (s Stored, text run.Text, err error) {
	rest, chain := value, []byte(nil)
	if s.Event, rest, err = store.CutOrdinal(rest); err == nil {
		s.ReceiptNumber, rest, err = store.CutOrdinal(rest)
	}
	if err == nil {
		chain, rest, err = store.CutPrefixed(rest)
	}
	s.Chain, s.Size = receipts.Name(chain), len(rest)
	return s, rest, err
}

// parseRecord returns a run without its invocations and receipt.
func parseRecord(key run.Key, value []byte) (Stored, error) {
	s, text, err := cutRecord(value)
	if err == nil {
		s.Run = new(run.Run)
		err = json.Unmarshal(text, s.Run)
	}
	if err != nil {
		return Stored{}, errDamaged(key, err)
	}
	return s, nil
}

func errDamaged(key run.Key, cause error) error {
	return fault.Errorf(fault.Corrupt, "the stored %s is damaged: %s", key, cause.Error())
}

func errLost(key run.Key) error {
	return fault.Errorf(fault.Corrupt, "the %s is in an index, but its record is lost", key)
}

// readBare returns a run without its invocations and receipt, or nil.
func readBare(snapshot store.Snapshot, key run.Key) (*run.Run, error) {
	value, found, err := snapshot.Record(runKey(key))
	if !found {
		return nil, err
	}
	s, err := parseRecord(key, value)
	return s.Run, err
}

// reading is a run as one snapshot had it, with the bytes that it came from.
// Its Run is nil if there was none.
type reading struct {
	Stored
	rawRun
}

// rawRun is all the bytes of a run. None is ever changed.
type rawRun struct {
	record  []byte
	receipt []byte
	// tally counts and digests the writes of invocations, so it changes whenever they do.
	tally       []byte
	invocations []store.Record
}

func readInvocations(snapshot store.Snapshot, at string) (records []store.Record, _ error) {
	for record, err := range snapshot.Records(at+invocationMark, "") {
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

// needsOf names all of a run but its receipt.
func needsOf(key run.Key) store.Needs {
	at := runKey(key)
	keys := []string{at + invocationMark, at, at + tallyMark}
	return store.Needs{Prefixes: keys[:1:1], Records: keys[1:]}
}

// touch makes the reads that read does, and parses nothing.
func touch(snapshot store.Snapshot, key run.Key) error {
	at := runKey(key)
	if err := snapshot.Expect(store.Needs{Records: []string{at, at + tallyMark}}); err != nil {
		return err
	}
	_, err := readRaw(snapshot, key)
	return err
}

// readRaw returns no record if there is no such run.
func readRaw(snapshot store.Snapshot, key run.Key) (raw rawRun, err error) {
	at := runKey(key)
	if raw.record, _, err = snapshot.Record(at); raw.record == nil {
		return raw, err
	}
	s, _, err := cutRecord(raw.record)
	if err != nil {
		return raw, errDamaged(key, err)
	}
	if s.ReceiptNumber > 0 {
		receipt, err := receipts.ReadReceipt(snapshot, s.Chain, s.ReceiptNumber)
		if err != nil {
			return raw, err
		}
		raw.receipt = receipt.Receipt
	}
	if raw.tally, _, err = snapshot.Record(at + tallyMark); raw.tally == nil {
		return raw, err
	}
	raw.invocations, err = readInvocations(snapshot, at)
	return raw, err
}

// read reads all of a run. It does not parse again the invocations that are
// the same in an earlier reading, which may be the zero value.
func read(snapshot store.Snapshot, key run.Key, earlier *reading) (reading, error) {
	raw, err := readRaw(snapshot, key)
	if err != nil || raw.record == nil {
		return reading{}, err
	}
	return raw.parse(key, earlier)
}

func (raw rawRun) parse(key run.Key, earlier *reading) (r reading, err error) {
	r.rawRun = raw
	if r.Stored, err = parseRecord(key, r.record); err != nil {
		return r, err
	}
	r.Run.Receipt, r.Size = r.receipt, r.Size+len(r.receipt)
	r.Run.Invocations = slices.Grow(r.Run.Invocations, len(r.invocations))
	for _, record := range r.invocations {
		invocation, err := earlier.parseInvocation(record)
		if err != nil {
			return r, errDamaged(key, err)
		}
		r.Run.Invocations, r.Size = append(r.Run.Invocations, invocation), r.Size+len(record.Value)
	}
	return r, nil
}

// readText is readIndexed for a run that is only to be passed on as JSON.
func readText(snapshot store.Snapshot, key run.Key) (run.Text, error) {
	raw, err := readRaw(snapshot, key)
	if err != nil || raw.record == nil {
		return nil, cmp.Or(err, errLost(key))
	}
	_, text, _ := cutRecord(raw.record) // it has just been cut
	invocations := make([][]byte, len(raw.invocations))
	for i, record := range raw.invocations {
		invocations[i] = record.Value
	}
	if text, err = text.WithReceipt(raw.receipt); err == nil {
		text, err = text.WithInvocations(invocations)
	}
	if err == nil && !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		err = errors.New("it is not JSON")
	}
	if err != nil {
		return nil, errDamaged(key, err)
	}
	return text, nil
}

func (raw rawRun) findInvocation(key string) (at int, found bool) {
	return slices.BinarySearchFunc(raw.invocations, key, func(r store.Record, key string) int { return cmp.Compare(r.Key, key) })
}

// withInvocation returns the run after a write of an invocation.
func (raw rawRun) withInvocation(written store.Record) (_ rawRun, err error) {
	at, found := raw.findInvocation(written.Key)
	rest := raw.invocations[at:]
	if found {
		rest = rest[1:]
	}
	raw.invocations = slices.Concat(raw.invocations[:at], []store.Record{written}, rest)
	raw.tally, err = nextTally(raw.tally, written.Value)
	return raw, err
}

// nextTally has a digest because a count alone comes round again, for other
// invocations, once a failover or a restore has lost a write.
func nextTally(tally []byte, written ...[]byte) (_ []byte, err error) {
	const digestSize = 8
	var writes uint64
	if tally != nil {
		writes, _, err = store.CutOrdinal(tally)
	}
	digest := codec.Sum(slices.Concat(tally, slices.Concat(written...)))
	return append([]byte(store.Ordinal(writes+1)), digest[:digestSize]...), err
}

func (r *reading) parseInvocation(record store.Record) (invocation run.Invocation, err error) {
	i, found := r.findInvocation(record.Key)
	if found && bytes.Equal(r.invocations[i].Value, record.Value) {
		return r.Run.Invocations[i], nil
	}
	err = json.Unmarshal(record.Value, &invocation)
	return invocation, err
}

// holds reports whether the run is still as it was read.
func (r *reading) holds(snapshot store.Snapshot, key run.Key) (bool, error) {
	at := runKey(key)
	record, found, err := snapshot.Record(at)
	if same := bytes.Equal(record, r.record); err != nil || !same || !found {
		return same, err
	}
	tally, _, err := snapshot.Record(at + tallyMark)
	return bytes.Equal(tally, r.tally), err
}

// Read returns a run as a snapshot has it, or fault.NotFound.
func Read(snapshot store.Snapshot, key run.Key) (Stored, error) {
	r, err := read(snapshot, key, new(reading))
	if err == nil && r.Run == nil {
		err = key.NotFound()
	}
	return r.Stored, err
}

// readIndexed is Read of a run that an index or an event says is there.
func readIndexed(snapshot store.Snapshot, key run.Key) (Stored, error) {
	r, err := read(snapshot, key, new(reading))
	if err == nil && r.Run == nil {
		err = errLost(key)
	}
	return r.Stored, err
}
