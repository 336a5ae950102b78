package server_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph/refs"
	"github.com/cairn/cairn/store/storetest"
)

func TestRefsOnTheWire(t *testing.T) {
	d := start(t)
	a, b := artifact(t, []byte("a")), artifact(t, []byte("b"))
	check(t, d.Client.PutObjects(t.Context(), []codec.Object{a, b}, false))
	set := func(id codec.ID, more string) answer {
		return ask(t, d, "PUT /v1/refs/x%2Fy", fmt.Appendf(nil, `{"id":"%s"%s}`, id, more))
	}
	for _, bad := range []string{`,"expect":""`, `,"expect":null`, `,"expect":1`, `,"expect":"abc"`, `,"other":1`} {
		set(a.ID, bad).problem(t, http.StatusBadRequest, fault.Invalid)
	}
	for _, line := range []string{"PUT /v1/refs/x", "DELETE /v1/refs/x?expect=", "DELETE /v1/refs/cafe"} {
		ask(t, d, line, []byte("{}")).problem(t, http.StatusBadRequest, fault.Invalid)
	}
	if problem := set(codec.ID{1}, "").problem(t, http.StatusUnprocessableEntity, fault.MissingLinks); len(problem.Missing) != 1 {
		t.Errorf("missing: %v", problem.Missing)
	}
	ask(t, d, "GET /v1/refs/x%2Fy/log", nil).problem(t, http.StatusNotFound, fault.NotFound)
	set(a.ID, `,"expect":"none"`).is(t, http.StatusOK)
	if problem := set(b.ID, `,"expect":"none"`).problem(t, http.StatusConflict, fault.Conflict); problem.Reason != api.ReasonRefMoved || problem.Ref.ID != a.ID {
		t.Errorf("got %+v", problem)
	}
	set(b.ID, "").is(t, http.StatusOK)
	first := decoded[api.RefLog](t, ask(t, d, "GET /v1/refs/x%2Fy/log?limit=1", nil))
	second := decoded[api.RefLog](t, ask(t, d, "GET /v1/refs/x%2Fy/log?after="+first.Next, nil))
	if first.Changes[0].Old != nil || len(second.Changes) != 1 || *second.Changes[0].New != b.ID || second.Next != "" {
		t.Errorf("got %+v, then %+v", first, second)
	}
	for _, name := range []string{"..", "x%2Fy", "q?#&", "é 😀"} {
		_, err := d.Client.SetRef(t.Context(), name, a.ID, refs.None)
		check(t, err)
		if id, err := d.Client.Resolve(t.Context(), name); id != a.ID {
			t.Errorf("%q: got %s, %v", name, id, err)
		}
	}
}

func TestReferrersAndReasonsComeInPages(t *testing.T) {
	d := start(t)
	absent := codec.ID{1}
	var want, referrers, roots []codec.ID
	for i := range byte(5) {
		object := storetest.Linker(t, absent, codec.ID{2, i})
		check(t, d.Client.PutObjects(t.Context(), []codec.Object{object}, true))
		want = append(want, object.ID)
	}
	slices.SortFunc(want, codec.ID.Compare)
	path := "GET /v1/objects/" + absent.String()
	for next, more := "", true; more; more = next != "" {
		page := decoded[api.Objects](t, ask(t, d, path+"/referrers?limit=2&after="+next, nil).is(t, http.StatusOK))
		for _, info := range page.Objects {
			referrers = append(referrers, info.ID)
		}
		next = page.Next
	}
	for next, more := "", true; more; more = next != "" {
		page, err := d.Client.Why(t.Context(), absent, api.WhyQuery{Limit: 2, After: next})
		if err != nil || page.Cut || page.Stored {
			t.Fatalf("got %+v, %v", page, err)
		}
		for _, reason := range page.Reasons {
			roots = append(roots, reason.Root)
		}
		next = page.Next
	}
	if !slices.Equal(referrers, want) || !slices.Equal(roots, want) {
		t.Errorf("got %v and %v, want %v", referrers, roots, want)
	}
	if page := decoded[api.Why](t, ask(t, d, path+"/why?max_steps=3", nil)); !page.Cut || len(page.Reasons) != 3 {
		t.Errorf("got %+v", page)
	}
	for _, bad := range []string{"/why?max_steps=0", "/why?max_steps=500001", "/why?after=x", "/referrers?after=x", "0/why"} {
		ask(t, d, path+bad, nil).problem(t, http.StatusBadRequest, fault.Invalid)
	}
}
