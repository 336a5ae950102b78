// Package identity derives the names of a unit of work from its declared
// input, by the algorithm sha256-waza-c14n-v1.
//
// A request holds two YAML sources and a selection. The sources are put in a
// canonical form, and then five levels are hashed, each over the one before:
// run, shard, task, trial and attempt.
package identity

import (
	"strings"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

// Version names the algorithm. Identities of different versions do not compare.
const Version = "sha256-waza-c14n-v1"

// The limits of the algorithm. A request at a limit passes.
const (
	MaxSize  = 4 << 20 // bytes in a request
	MaxDepth = 64      // levels below the root of a source
)

// Identity is the name of a unit of work at each level. The fields are sorted,
// as they must be in a run's JSON.
type Identity struct {
	Attempt         string `json:"attempt"`
	CanonicalDigest string `json:"canonical_digest"`
	Run             string `json:"run"`
	Shard           string `json:"shard"`
	Task            string `json:"task"`
	Trial           string `json:"trial"`
	Version         string `json:"version"`
}

// Member is one of an identity's seven members, by its JSON name.
type Member struct{ Name, Value string }

// Members lists the version, the digest, and the levels from run to attempt.
func (i Identity) Members() []Member {
	return []Member{
		{"version", i.Version}, {"canonical_digest", i.CanonicalDigest},
		{"run", i.Run}, {"shard", i.Shard}, {"task", i.Task}, {"trial", i.Trial}, {"attempt", i.Attempt},
	}
}

// Check refuses an identity of the wrong shape or of another version. Only the
// original request can show that it is the right one.
func (i Identity) Check() error {
	if i.Version != Version {
		return fault.Errorf(fault.Invalid, "identity.version: want %s, not %.80q", Version, i.Version)
	}
	for _, member := range i.Members()[1:] {
		prefix := member.Name + "-"
		if member.Name == "canonical_digest" {
			prefix = ""
		}
		digits, found := strings.CutPrefix(member.Value, prefix)
		if _, err := codec.ParseID(digits); err != nil || !found {
			return fault.Errorf(fault.Invalid, "identity.%s: want %s<64 lowercase hex digits>, not %.80q", member.Name, prefix, member.Value)
		}
	}
	return nil
}
