package history

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
)

// ReadIntent returns an intent. Any other object is fault.Invalid.
func ReadIntent(ctx context.Context, getter graph.Getter, id codec.ID) (codec.Intent, error) {
	return read(ctx, getter, id, codec.DecodeIntent)
}

// ReadOperation returns an operation. Any other object is fault.Invalid.
func ReadOperation(ctx context.Context, getter graph.Getter, id codec.ID) (codec.Operation, error) {
	return read(ctx, getter, id, codec.DecodeOperation)
}

// StateOf returns a state's own ID, or the state that an operation leads to.
func StateOf(ctx context.Context, getter graph.Getter, id codec.ID) (codec.ID, error) {
	return read(ctx, getter, id, func(envelope []byte) (codec.ID, error) {
		object, err := codec.Inspect(id, envelope)
		switch {
		case err != nil || object.Type == codec.TypeState:
			return id, err
		case object.Type == codec.TypeOperation:
			operation, err := codec.DecodeOperation(envelope)
			return operation.After, err
		}
		return id, fault.Errorf(fault.Invalid, "want a directory or an operation, found a %q", object.Type)
	})
}

func read[T any](ctx context.Context, getter graph.Getter, id codec.ID, decode func([]byte) (T, error)) (value T, err error) {
	err = getter.GetObjects(ctx, []codec.ID{id}, func(_ int, envelope []byte, err error) error {
		if err != nil {
			return err
		}
		if value, err = decode(envelope); err != nil {
			return fmt.Errorf("object %s: %w", id, err)
		}
		return nil
	})
	return value, err
}
