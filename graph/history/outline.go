package history

import (
	"context"
	"errors"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
)

// Step names the objects behind one entry of a log, so that they can be fetched
// together with those of other entries.
type Step struct {
	ID     codec.ID `json:"id"`
	Intent codec.ID `json:"intent,omitzero"` // of an operation
	// Evidence is all the evidence that links to ID, or nil if that is not known.
	Evidence []codec.ID `json:"evidence,omitzero"`
}

// outlineBytes bounds the operations or intents that an outline reads.
const outlineBytes = 2 << 20

// Outline returns the steps of an operation or an intent and of its nearest
// ancestors, breadth first: limit of them, or fewer if they are large. It leaves
// out whatever is absent, damaged or of another type, and looks for no evidence.
func Outline(ctx context.Context, getter graph.Getter, head codec.ID, limit int) (steps []Step, _ error) {
	queue, met, bytes := []codec.ID{head}, map[codec.ID]bool{}, 0
	for i := 0; i < len(queue) && bytes < outlineBytes; i++ {
		err := getter.GetObjects(ctx, queue[i:i+1], func(_ int, envelope []byte, err error) error {
			if err != nil {
				return err
			}
			object, err := codec.Inspect(queue[i], envelope)
			if err != nil || object.Type != codec.TypeOperation && object.Type != codec.TypeIntent {
				return nil //nolint:nilerr // whoever reads it is told why
			}
			step := Step{ID: object.ID}
			for _, link := range object.Links {
				switch {
				case link.Want.Allows(object.Type):
					if len(queue) < limit && !met[link.ID] {
						queue, met[link.ID] = append(queue, link.ID), true
					}
				case link.Want.Allows(codec.TypeIntent):
					step.Intent = link.ID
				}
			}
			steps, bytes = append(steps, step), bytes+len(envelope)
			return nil
		})
		if err != nil && !errors.Is(err, fault.NotFound) && !errors.Is(err, fault.Corrupt) {
			return nil, err
		}
	}
	return steps, nil
}
