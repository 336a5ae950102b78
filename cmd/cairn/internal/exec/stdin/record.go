// Package stdin gives a command this process's standard input and notes what the
// command can have learnt from it, so that a replay can be held to the same.
//
// It takes from the input only what the command reads, since a shell's loop may
// share it. A terminal and the null device are passed on as they are.
package stdin

import (
	"fmt"
	"strings"
)

// Sequel is what followed the bytes of a Record.
type Sequel string

// The things that can follow.
const (
	End     Sequel = "end"     // the command may have seen it
	Unread  Sequel = "unread"  // more data, which the command left
	Silence Sequel = "silence" // the command ended without waiting for more
)

// Record is what a command had of its standard input. It holds no content, which
// may be secret or of any size.
type Record struct {
	Size   int64
	SHA256 []byte
	Then   Sequel
	// Consumed is how far the input was advanced. It differs from Size only for a
	// whole file, which a command can read without advancing it.
	Consumed int64
}

// Later programs must read the records of earlier ones, so these can never change.
const (
	recordPrefix = "standard input: "
	recordFormat = recordPrefix + "size=%d sha256=%x then=%s consumed=%d"
)

func (r *Record) String() string {
	return fmt.Sprintf(recordFormat, r.Size, r.SHA256, r.Then, r.Consumed)
}

// ParseRecord reads what String wrote. For text on another subject it returns nil.
func ParseRecord(text string) (*Record, error) {
	if !strings.HasPrefix(text, recordPrefix) {
		return nil, nil
	}
	var r Record
	_, err := fmt.Sscanf(text, recordFormat, &r.Size, &r.SHA256, &r.Then, &r.Consumed)
	if err != nil || r.String() != text || r.Then != End && r.Then != Unread && r.Then != Silence {
		return nil, fmt.Errorf("its record of standard input, %q, cannot be read", text)
	}
	return &r, nil
}
