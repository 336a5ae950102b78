package cli

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/runs/run"
)

// resumeStored describes a run that exists. The given inputs are only hashed, and
// may be gone.
func (a *app) resumeStored(ctx context.Context, daemon *client.Client, stored *run.Run, f *headerFlags) error {
	header, err := f.header()
	if err != nil {
		a.out.notef("the given header is not compared with the stored one: %v", err)
		return a.printRun(stored, nil)
	}
	if inputs, err := a.links(ctx, daemon, nowhere{}, f.inputs, f.file, f.identityFile); err != nil {
		a.out.notef("the given inputs are not compared with the stored ones: %v", err)
		header.Inputs = nil
	} else {
		header.Inputs = append(header.Inputs, inputs...)
	}
	return a.printResumed(stored, header)
}

// printResumed notes the members that were given and that the run has otherwise.
func (a *app) printResumed(stored *run.Run, given run.Header) error {
	given.Inputs = slices.Compact(slices.SortedFunc(slices.Values(given.Inputs), codec.ID.Compare))
	given.Version, given.Status, given.Invocations = 0, "", nil // they describe no work
	var texts [3]jsontext.Value
	for i, header := range []*run.Header{&given, stored, {}} {
		var err error
		if texts[i], err = json.Marshal(header, json.Deterministic(true)); err != nil {
			return err
		}
	}
	if names := differingMembers("", texts[0], texts[1], texts[2]); names != nil {
		a.out.notef("what was given differs from the stored run, which stands: %s", strings.Join(names, ", "))
	}
	return a.printRun(stored, nil)
}

// differingMembers returns the paths at which given is neither as stored nor unset.
func differingMembers(path string, given, stored, unset jsontext.Value) (paths []string) {
	if bytes.Equal(given, stored) || bytes.Equal(given, unset) {
		return nil
	}
	givenMembers, storedMembers, unsetMembers := membersOf(given), membersOf(stored), membersOf(unset)
	if givenMembers == nil || storedMembers == nil {
		return []string{strings.TrimPrefix(path, ".")}
	}
	for _, name := range slices.Sorted(maps.Keys(givenMembers)) {
		paths = append(paths, differingMembers(path+"."+name, givenMembers[name], storedMembers[name], unsetMembers[name])...)
	}
	return paths
}

// membersOf is nil for a value that is no object.
func membersOf(value jsontext.Value) (members map[string]jsontext.Value) {
	if json.Unmarshal(value, &members) != nil {
		return nil
	}
	return members
}
