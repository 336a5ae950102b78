// Package fault defines the error codes that every layer of Cairn shares.
//
// A code is given once, where the cause is known, and survives wrapping with
// %w, the socket and the client. Test for one with errors.Is:
//
//	if errors.Is(err, fault.NotFound) { ... }
package fault

import (
	"errors"
	"fmt"
)

// Code is a class of failure. It is itself an error, so that errors.Is can
// match it.
type Code string

const (
	// Invalid means the input breaks a rule. Sending it again cannot help.
	Invalid Code = "invalid"
	// Denied means the caller lacks the right.
	Denied Code = "denied"
	// NotFound means the thing asked for is not stored.
	NotFound Code = "not_found"
	// Conflict means the write disagrees with what is stored.
	Conflict Code = "conflict"
	// ResourceLimit means a limit on size, depth or path length was passed.
	ResourceLimit Code = "resource_limit"
	// MissingLinks means an object links to objects that are not stored.
	MissingLinks Code = "missing_links"
	// Corrupt means stored data is damaged.
	Corrupt Code = "corrupt"
	// Unavailable means the request may succeed if it is sent again.
	Unavailable Code = "unavailable"
	// NoSpace means the disk is full.
	NoSpace Code = "no_space"
)

func (c Code) Error() string { return string(c) }

// ErrTooLarge is the ResourceLimit of size, which HTTP reports apart from
// those of depth and path length.
var ErrTooLarge = fmt.Errorf("too large: %w", ResourceLimit)

// Errorf returns an error of the given class: a Code, or ErrTooLarge. The
// class is not part of the message. The format may use %w.
func Errorf(class error, format string, args ...any) error {
	return &classified{class: class, cause: fmt.Errorf(format, args...)}
}

// CodeOf returns the outermost code in err, or "" if it has none.
func CodeOf(err error) Code {
	code, _ := errors.AsType[Code](err)
	return code
}

type classified struct{ class, cause error }

func (e *classified) Error() string   { return e.cause.Error() }
func (e *classified) Unwrap() []error { return []error{e.class, e.cause} }
