package store

import "github.com/cairn/cairn/codec/fault"

// Limits on records and logs.
const (
	MaxKeySize   = 2560     // bytes in a record's key or a log's name
	MaxValueSize = 64 << 20 // bytes in a record's value or a log's entry
)

// CheckLimits is how every back end refuses a record or a log entry.
func CheckLimits(key string, value []byte) error {
	switch {
	case key == "":
		return fault.Errorf(fault.Invalid, "a record's key or a log's name cannot be empty")
	case len(key) > MaxKeySize:
		return fault.Errorf(fault.ErrTooLarge, "a key of %d bytes is over the limit of %d", len(key), MaxKeySize)
	case len(value) > MaxValueSize:
		return fault.Errorf(fault.ErrTooLarge, "a value of %d bytes is over the limit of %d", len(value), MaxValueSize)
	}
	return nil
}
