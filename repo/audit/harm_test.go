package audit_test

import (
	"slices"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/runs/run"
)

func TestAFaultBelowAPinStillNamesItsRun(t *testing.T) {
	f := newFixture(t)
	file := f.put("a file")
	dir := f.store(must(codec.State{Entries: []codec.Entry{{Name: "f", Kind: codec.KindFile, ID: file.ID}}}.Encode()))
	ended := must(f.Runs.Finish(f.Context(), f.start(), run.Terminal{Status: run.Completed, Outputs: []codec.ID{dir.ID}}, metered("1", "measured"))).Run
	for code, tamper := range map[string]func(*unpacked){
		"corrupt": func(u *unpacked) { u.replace(objectFile(file.ID), "a file", "A file") },
		"missing": func(u *unpacked) { u.drop(objectFile(file.ID)) },
	} {
		u := f.export(view.Selection{})
		u.editManifest(func(m *view.Manifest) { m.Roots = []codec.ID{file.ID} })
		tamper(u)
		found := expect(t, u.audit(t, trusting(1)), verdict.Failed, code).Findings[0]
		if found.Run == nil || *found.Run != ended.Key() || !slices.Equal(found.Path, []codec.ID{*ended.Outcome, dir.ID, file.ID}) {
			t.Errorf("%s is laid to %v, by the path %v", code, found.Run, found.Path)
		}
	}
}

func TestAnObjectThatNothingReachesIsHeldToItsID(t *testing.T) {
	u, stray := sixRuns(t).export(view.Selection{}), must(codec.NewArtifact([]byte("stray")))
	header := *u.entries[1].header
	header.Name = objectFile(stray.ID)
	u.entries = slices.Insert(u.entries, 1, &entry{&header, string(stray.Bytes)})
	expect(t, u.audit(t, trusting(1)), verdict.Passed, "")

	u.replace(header.Name, "stray", "other")
	if r := expect(t, u.audit(t, trusting(1)), verdict.Failed, "corrupt"); *r.Findings[0].Object != stray.ID || r.Checked.Proved != 6 {
		t.Errorf("%d proved, with %+v", r.Checked.Proved, r.Findings)
	}
}
