package runs

import (
	"encoding/binary"
	"unicode/utf16"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store"
)

// The tables of records, and the log. docs/format.md gives their keys and
// values, which are read for ever. All start with "r".
const (
	runTable     = "rr"
	contextTable = "rc"
	listTable    = "rl"
	childTable   = "rp"
	rootTable    = "ro"
	inputTable   = "ri"

	eventLog = "rE"
)

// What follows a run's key, so that all of a run lies together.
const (
	tallyMark      = "#"
	invocationMark = "i"
)

var errBadIndex = fault.Errorf(fault.Corrupt, "an entry in an index of runs is malformed")

func nameOf(key run.Key) string { return store.Prefixed(key.Context) + store.Prefixed(key.Run) }

// parseName undoes nameOf.
func parseName(name string) (key run.Key, err error) {
	if key.Context, name, err = store.CutPrefixed(name); err == nil {
		key.Run, _, err = store.CutPrefixed(name)
	}
	return key, err
}

func runKey(key run.Key) string { return runTable + nameOf(key) }

func invocationKey(key run.Key, id run.InvocationID) string {
	return runKey(key) + invocationMark + store.Ordinal(uint64(id.Index)<<32|uint64(id.Attempt))
}

// A position sorts runs by start, latest first, and then by name in UTF-16 order.
type position string

const instantSize = 12

// instant is the position just before all runs that started at t.
func instant(t run.Time) position {
	const lastSecond, lastNano = 253402300799, 999_999_999 // of the year 9999
	at := t.UTC()
	text := binary.BigEndian.AppendUint64(make([]byte, 0, instantSize), uint64(lastSecond-at.Unix()))
	return position(binary.BigEndian.AppendUint32(text, uint32(lastNano-at.Nanosecond())))
}

// pastInstant is a position after all runs that started at t, and before older ones.
func pastInstant(t run.Time) position {
	at := []byte(instant(t))
	binary.BigEndian.PutUint32(at[8:], binary.BigEndian.Uint32(at[8:])+1)
	return position(at)
}

func positionOf(r *run.Run) position {
	text := append(make([]byte, 0, 128), instant(r.StartedAt)...)
	for _, unit := range utf16.Encode([]rune(r.Run)) {
		text = binary.BigEndian.AppendUint16(text, unit)
	}
	return position(text)
}

func (p position) valid() bool { return len(p) > instantSize && len(p)%2 == 0 }

// run returns the name in a valid position.
func (p position) run() string {
	units := make([]uint16, (len(p)-instantSize)/2)
	for i := range units {
		units[i] = uint16(p[instantSize+2*i])<<8 | uint16(p[instantSize+2*i+1])
	}
	return string(utf16.Decode(units))
}

// A list is the start of the keys that hold some runs by status and position.
type list string

func contextList(context string) list { return list(listTable + store.Prefixed(context)) }
func childList(parent run.Key) list   { return list(childTable + nameOf(parent)) }

// descendantList leaves out the root itself, so a lone run is in one list only.
func descendantList(root run.Key) list { return list(rootTable + nameOf(root)) }

var statusMarks = map[run.Status]string{run.Running: "R", run.Completed: "C", run.Failed: "F", run.Cancelled: "X"}

func (l list) with(status run.Status) string { return string(l) + statusMarks[status] }

// listKeys returns a run's entries in the lists.
func listKeys(r *run.Run) []string {
	at := string(positionOf(r))
	keys := []string{contextList(r.Context).with(r.Status) + at}
	if r.Lineage.Parent != "" {
		keys = append(keys,
			childList(run.Key{Context: r.Context, Run: r.Lineage.Parent}).with(r.Status)+at,
			descendantList(run.Key{Context: r.Context, Run: r.Lineage.Root}).with(r.Status)+at)
	}
	return keys
}

func inputPrefix(input codec.ID) string { return inputTable + string(input[:]) }
