package history

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/graphtest"
)

// remote counts what a reader asks of a daemon.
type remote struct {
	*graphtest.Memory
	requests, steps int
}

func (r *remote) GetObjects(ctx context.Context, ids []codec.ID, visit func(int, []byte, error) error) error {
	r.requests++
	return r.Memory.GetObjects(ctx, ids, visit)
}

func (r *remote) reader() *Reader {
	return NewReader(r, func(ctx context.Context, head codec.ID, limit int) ([]Step, error) {
		steps, err := Outline(ctx, r.Memory, head, limit)
		r.requests, r.steps = r.requests+1, r.steps+len(steps)
		return steps, err
	})
}

func readerOf(memory *graphtest.Memory) *Reader { return (&remote{Memory: memory}).reader() }

// line stores operations one after another, and returns the last.
func line(t *testing.T, memory *graphtest.Memory, goal string, length int) codec.ID {
	t.Helper()
	empty := store(t, memory, codec.State{})
	var last []codec.ID
	for i := range length {
		intent := store(t, memory, codec.Intent{Goal: fmt.Sprint(goal, i)})
		last = []codec.ID{store(t, memory, codec.Operation{Intent: intent, Before: empty, After: empty, Parents: last})}
	}
	return last[0]
}

func TestALongLogTakesFewRequests(t *testing.T) {
	const length = 5000
	daemon := &remote{Memory: new(graphtest.Memory)}
	head, left := line(t, daemon.Memory, "g", length), length
	for entry, err := range daemon.reader().Log(t.Context(), head) {
		if left--; err != nil || entry.Intent.Goal != fmt.Sprint("g", left) {
			t.Fatalf("entry %d is %+v, %v", left, entry, err)
		}
	}
	if left != 0 || daemon.requests > 40 || daemon.steps != length {
		t.Errorf("%d left after %d requests for %d steps", left, daemon.requests, daemon.steps)
	}

	daemon.steps = 0
	for _, err := range daemon.reader().Log(t.Context(), head) {
		if err != nil {
			t.Fatal(err)
		}
		break
	}
	if daemon.steps > firstCredit {
		t.Errorf("one entry took %d steps", daemon.steps)
	}
}

func TestLinesThatCrowdEachOtherOutCostAConstantFactor(t *testing.T) {
	const lines, length = 8, 60
	daemon := &remote{Memory: new(graphtest.Memory)}
	var heads []codec.ID
	for i := range lines {
		heads = append(heads, line(t, daemon.Memory, strings.Repeat(fmt.Sprint(i), keptBytes/100), length))
	}
	reader, entries := daemon.reader(), 0
	for _, err := range reader.Log(t.Context(), heads...) {
		if entries++; err != nil || reader.bytes > 3*keptBytes {
			t.Fatalf("%v, with %d bytes held", err, reader.bytes)
		}
	}
	if entries != lines*length || daemon.steps > 5*entries {
		t.Errorf("%d entries took %d steps", entries, daemon.steps)
	}
}
