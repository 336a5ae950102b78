package runs

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/run"
)

func TestListOrderAndBounds(t *testing.T) {
	f := newFixture(t)
	for name, started := range map[string]run.Time{
		"first": run.At(time.Time{}), "last": run.At(time.Date(9999, 12, 31, 23, 59, 59, 999_999_999, time.UTC)),
		"b": second(1), "a": second(1), "ab": second(1), "😀": second(1), "～": second(1),
		"early": run.At(second(1).UTC().Add(-time.Nanosecond)), "late": run.At(second(1).UTC().Add(time.Nanosecond)),
	} {
		f.save(named(name), run.Header{StartedAt: started})
	}
	f.lists(Query{Context: "c"}, "last late a ab b 😀 ～ early first")
	f.lists(Query{Context: "c", Since: second(1)}, "last late a ab b 😀 ～")
	f.lists(Query{Context: "c", Until: second(1)}, "early first")
	for _, bad := range []Query{{}, {Context: "c", Status: "DONE"}, {Context: "c", After: "AA"}, {Context: "c", Parent: "a", Root: "a"}} {
		_ = f.refused(fault.Invalid, func() (err error) {
			for _, err = range f.List(t.Context(), bad) {
				break
			}
			return err
		})
	}
}

func TestListsAgreeWithFilteringEverything(t *testing.T) {
	f, random := newFixture(t), rand.New(rand.NewPCG(1, 2))
	var all []*run.Run
	for i := range 300 {
		key, header := named(fmt.Sprint([]string{"a", "～", "😀"}[i%3], i)), run.Header{StartedAt: second(-random.IntN(20))}
		if i >= 2 {
			header.Lineage.Parent = all[random.IntN(min(i, 4))].Run
		}
		saved := f.save(key, header)
		if status := run.Statuses[random.IntN(4)]; status.Terminal() {
			saved = f.finish(key, run.Terminal{Status: status}, unsigned, run.Applied)
		}
		all = append(all, saved)
	}
	queries := []Query{{}, {Parent: all[0].Run}, {Parent: all[2].Run}, {Root: all[0].Run}, {Root: all[1].Run}, {Root: all[2].Run}}
	slices.SortFunc(all, func(a, b *run.Run) int {
		return cmp.Or(b.StartedAt.Compare(a.StartedAt), slices.Compare(utf16.Encode([]rune(a.Run)), utf16.Encode([]rune(b.Run))))
	})
	for i := range 120 {
		q, skip := queries[i%len(queries)], random.IntN(100)
		q.Context, q.Status = "c", append([]run.Status{""}, run.Statuses...)[i%5]
		q.Since, q.Until, q.After = second(-8-random.IntN(20)), second(8-random.IntN(16)), positionOf(all[skip]).cursor()
		var want []string
		for _, r := range all[skip+1:] {
			if cmp.Or(q.Status, r.Status) == r.Status && !r.StartedAt.Before(q.Since) && r.StartedAt.Before(q.Until) &&
				cmp.Or(q.Parent, r.Lineage.Parent) == r.Lineage.Parent && cmp.Or(q.Root, r.Lineage.Root) == r.Lineage.Root {
				want = append(want, r.Run)
			}
		}
		f.lists(q, strings.Join(want, " "))
	}
}

func TestLineage(t *testing.T) {
	f := newFixture(t)
	for i, family := range [][3]string{{"root"}, {"a", "root"}, {"b", "root"}, {"aa", "a"}, {"orphan", "lost", "gone"}, {"x", "y", "z"}, {"y", "x"}, {"w", "x"}} {
		f.save(named(family[0]), run.Header{StartedAt: second(i), Lineage: run.Lineage{Parent: family[1], Root: family[2]}})
	}
	f.save(named("redo"), run.Header{Lineage: run.Lineage{Supersedes: "root"}})
	equal(t, f.find(named("aa")).Lineage, run.Lineage{Parent: "a", Root: "root", PassIndex: new(int64(2))})
	f.lists(Query{Context: "c", Parent: "root"}, "b a")
	f.lists(Query{Context: "c", Root: "root"}, "aa b a root")
	f.lists(Query{Context: "c", Root: "root", Since: second(2)}, "aa b")
	f.lists(Query{Context: "c", Root: "gone"}, "orphan")
	for name, want := range map[string]string{"aa": "a root", "root": "", "orphan": "", "absent": "", "redo": "", "x": "y", "w": "x y"} {
		equal(t, namesOf(t, f.ancestors(named(name))), want)
	}
}

func TestContextsNeverMix(t *testing.T) {
	f := newFixture(t)
	// Joined without their lengths, some of these would be the same.
	contexts := []string{"a", "a\x00", "a/", "aR", "ab"}
	for _, context := range contexts {
		for i, name := range []string{"b", "bb", "b#", "bi"} {
			header := run.Header{StartedAt: second(-i), Runtime: run.Runtime{Extractor: context}}
			if i > 0 {
				header.Lineage.Parent = "b"
			}
			f.save(run.Key{Context: context, Run: name}, header)
		}
	}
	mine := run.Key{Context: "a", Run: "b"}
	f.record(mine, try(0, 1, ""))
	f.finish(mine, completed, nil, run.Applied)
	equal(t, collect(t, f.Contexts(t.Context(), "")), contexts)
	for _, context := range contexts[1:] {
		found := slices.Concat(
			collect(t, f.List(t.Context(), Query{Context: context})), collect(t, f.List(t.Context(), Query{Context: context, Parent: "b"})),
			collect(t, f.List(t.Context(), Query{Context: context, Root: "b"})), collect(t, f.ancestors(run.Key{Context: context, Run: "bb"})))
		equal(t, len(found), 4+3+4+1)
		for _, stored := range found {
			if r := stored.Run; r.Runtime.Extractor != context || r.Ended() || len(r.Invocations) > 0 {
				t.Errorf("%q sees %s", context, asJSON(t, r))
			}
		}
		equal(t, f.events(0, run.Key{Context: context}), nil)
	}
	_ = f.refused(fault.Invalid, f.saving(one, run.Header{Lineage: run.Lineage{Parent: "b"}}))
}

func TestEventsAreDurableAndResume(t *testing.T) {
	f := newFixture(t)
	for _, key := range []run.Key{named("z"), {Context: "d", Run: "z"}, named("a")} {
		f.save(key, run.Header{})
		f.finish(key, completed, unsigned, run.Applied)
	}
	f.save(one, run.Header{})
	f.record(one, try(0, 1, ""))
	f.reopen()
	all := []string{"1 c/z COMPLETED", "2 d/z COMPLETED", "3 c/a COMPLETED"}
	equal(t, f.events(0, run.Key{}), all)
	equal(t, f.events(1, run.Key{}), all[1:])
	equal(t, f.events(1, run.Key{Context: "c"}), all[2:])
	equal(t, f.events(0, run.Key{Run: "z"}), all[:2])
	equal(t, f.events(0, named("a")), all[2:])
	equal(t, slices.Concat(f.events(3, named("a")), f.events(0, one), f.events(9, run.Key{})), nil)
}
