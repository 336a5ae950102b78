package identity

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Derive returns the identity of a request, given as its original JSON bytes.
// The error is fault.Invalid, or fault.ResourceLimit past a limit.
func Derive(requestJSON []byte) (Identity, error) {
	r, err := readRequest(requestJSON)
	if err != nil {
		return Identity{}, err
	}
	eval, err := Canonical(r.evalSource)
	if err != nil {
		return Identity{}, fmt.Errorf("input.eval: %w", err)
	}
	source, err := Canonical(r.taskSource)
	if err != nil {
		return Identity{}, fmt.Errorf("input.task: %w", err)
	}
	run := digest("run", schemaVersion, r.runKey, r.timeoutMS, string(eval))
	shard := digest("shard", run, r.shard)
	task := digest("task", shard, r.task, string(source))
	trial := digest("trial", task, r.trial)
	attempt := digest("attempt", trial, r.attempt)
	return Identity{
		Version:         Version,
		CanonicalDigest: digest("input", run, shard, task, trial, attempt),
		Run:             "run-" + run,
		Shard:           "shard-" + shard,
		Task:            "task-" + task,
		Trial:           "trial-" + trial,
		Attempt:         "attempt-" + attempt,
	}, nil
}

func digest(namespace string, fields ...string) string {
	preimage := appendCount([]byte(Version+"\x00"+namespace+"\x00"), 'a', len(fields))
	for _, field := range fields {
		preimage = appendText(preimage, 's', field)
	}
	sum := sha256.Sum256(preimage)
	return hex.EncodeToString(sum[:])
}
