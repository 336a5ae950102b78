package exec

import (
	"errors"
	"math/bits"
	"strings"
	"testing"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/run"
)

func TestTryNamesAreValidAndDistinct(t *testing.T) {
	if first, second := tryName("job", 1), tryName("job", 2); first != "job" || second != "job~2" {
		t.Errorf("the tries are %q and %q", first, second)
	}
	long := strings.Repeat("n", run.MaxText-2)
	seen := map[string]bool{}
	for _, name := range []string{long, long + "a", long + "b", long + "ab", strings.Repeat("😀", run.MaxText/2), strings.Repeat(" ", run.MaxText-1) + "x"} {
		for _, try := range []int64{1, 2, 9, 10, 1 << 60} {
			got := tryName(name, try)
			if err := (run.Key{Context: "c", Run: got}).Check(); err != nil || seen[got] {
				t.Errorf("try %d of %q is %q: repeated %v, %v", try, name, got, seen[got], err)
			}
			seen[got] = true
		}
	}
}

func TestFirstOpenTakesLogarithmicSteps(t *testing.T) {
	for _, last := range []int64{1, 2, 3, 4, 5, 6, 7, 8, 9, 1000, 1 << 40} {
		probes := 0
		open, err := firstOpen(1, func(try int64) (bool, error) { probes++; return try <= last, nil })
		if open != last+1 || err != nil || probes > 2*bits.Len64(uint64(last)) {
			t.Errorf("after %d tries: found %d in %d probes, %v", last, open, probes, err)
		}
	}
	if _, err := firstOpen(1, func(int64) (bool, error) { return true, nil }); !errors.Is(err, fault.ResourceLimit) {
		t.Errorf("endless tries gave %v", err)
	}
}
