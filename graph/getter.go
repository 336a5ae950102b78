package graph

import (
	"context"

	"github.com/cairn/cairn/codec"
)

// Getter is a source of objects: a store, a client or an archive. It is safe
// for concurrent use.
type Getter interface {
	// GetObjects calls visit once for each ID, in order, on the calling
	// goroutine, and stops at the first error that visit returns.
	//
	// The envelope has been checked against its ID and is valid only during
	// the call. If the object is absent or damaged, err is fault.NotFound or
	// fault.Corrupt. visit must not call the getter: it may hold memory that
	// the inner call would wait for.
	GetObjects(ctx context.Context, ids []codec.ID, visit func(i int, envelope []byte, err error) error) error
}
