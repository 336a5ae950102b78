package server_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

func TestHistoryNamesEvidenceUnlessThereIsTooMuch(t *testing.T) {
	d := start(t)
	var objects []codec.Object
	add := func(object codec.Object, err error) codec.ID {
		check(t, err)
		objects = append(objects, object)
		return object.ID
	}
	claim := func(subject codec.ID, n int) codec.ID {
		return add(codec.ReportedEvidence{Subject: subject, Claim: fmt.Sprint(n), Result: codec.ResultPass}.Encode())
	}
	crowded := add(codec.Intent{Goal: "crowded"}.Encode())
	tested := add(codec.Intent{Goal: "tested", Parents: []codec.ID{crowded}}.Encode())
	head := add(codec.Intent{Goal: "head", Parents: []codec.ID{tested}}.Encode())
	for n := range api.MaxHistoryReferrers {
		claim(crowded, n)
	}
	want := map[codec.ID][]codec.ID{head: nil, tested: {claim(tested, 0)}}
	check(t, d.Client.PutObjects(t.Context(), objects, true))

	reader, entries := d.Client.History(true), 0
	for entry, err := range reader.Log(t.Context(), head) {
		check(t, err)
		entries++
		if got, known := reader.Evidence(entry.ID); known == (entry.ID == crowded) || !slices.Equal(got, want[entry.ID]) {
			t.Errorf("%s has %v, known: %t", entry.Intent.Goal, got, known)
		}
	}
	path := "GET /v1/objects/" + head.String() + "/history"
	steps := decoded[api.History](t, ask(t, d, path+"?limit=2&evidence=false", nil)).Steps
	if entries != 3 || len(steps) != 2 || steps[1].ID != tested || steps[1].Evidence != nil {
		t.Errorf("got %d entries, and the steps %v", entries, steps)
	}
	ask(t, d, path+"?limit=1001", nil).problem(t, 400, fault.Invalid)
}
