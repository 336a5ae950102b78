package run

import (
	"cmp"
	"reflect"
	"slices"
)

// CheckSettled refuses a copy of a run that is not in the form that Save leaves,
// on which later writes and the indexes rely.
func (r *Run) CheckSettled() error {
	var c checker
	c.require(slices.Equal(r.Inputs, setOf(r.Inputs)), "inputs", "must be sorted, with no repeats")
	c.require(r.Lineage.Root != "" && r.Lineage.PassIndex != nil, "lineage", "must have its root and pass_index")
	return c.err()
}

// Advances reports whether a copy of a run from another repository is further
// on than the stored one, which may be nil. A copy that is the same or older is
// not. One that no writes could have led to or from the stored run is a conflict.
func Advances(stored, copied *Run) (bool, error) {
	switch {
	case stored == nil:
		return true, nil
	case stored.Ended() && copied.Ended():
		if !reflect.DeepEqual(stored.Outcome, copied.Outcome) {
			return false, conflict(stored, TerminalMismatch, "ended here as %s at %s with the outcome %s, and in the copy with the outcome %s",
				stored.Status, stored.FinishedAt, stored.Outcome, copied.Outcome)
		}
		return false, nil
	case !reflect.DeepEqual(stored.Lineage, copied.Lineage):
		return false, conflict(stored, LineageMismatch, "has another lineage here than in the copy")
	case stored.StartedAt != copied.StartedAt:
		return false, conflict(stored, StartMismatch, "started here at %s, and in the copy at %s", stored.StartedAt, copied.StartedAt)
	case copied.Precedes(stored):
		return false, nil
	case stored.Precedes(copied):
		return true, nil
	}
	reason := HeaderMismatch
	if stored.Ended() {
		reason = RunEnded
	}
	return false, conflict(stored, reason, "has a header or invocations here that the copy neither comes from nor leads to")
}

// Precedes reports whether r is running, and writes could lead from it to later,
// which has the same key, lineage and start. Two runs that differ only in
// invocations in flight precede each other.
func (r *Run) Precedes(later *Run) bool {
	if r.Ended() || r.Version > later.Version || r.Version == later.Version && !r.sameHeader(*later) {
		return false
	}
	for _, invocation := range r.Invocations {
		at, found := later.findInvocation(invocation.ID)
		if !found || cmp.Or(invocation.Outcome, InFlight) != InFlight && !reflect.DeepEqual(invocation, later.Invocations[at]) {
			return false
		}
	}
	return true
}

// sameHeader leaves out what a terminal write has set.
func (r *Run) sameHeader(later Run) bool {
	if later.Ended() {
		later.Counts, later.Failures = r.Counts, r.Failures
		later.FinishedAt, later.Fingerprint, later.Outputs, later.Outcome, later.Receipt = Time{}, "", nil, nil, nil
	}
	return reflect.DeepEqual(normalized(r.Key(), *r), normalized(r.Key(), later))
}
