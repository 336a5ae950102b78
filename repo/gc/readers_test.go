package gc_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/repo/archive"
	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/repo/audit"
	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store"
)

// interrupted calls first before it first reads an object.
type interrupted struct {
	store.Repository
	at    codec.ID
	first func()
}

func (r interrupted) GetObjects(ctx context.Context, ids []codec.ID, visit func(int, []byte, error) error) error {
	if slices.Contains(ids, r.at) {
		r.first()
	}
	return r.Repository.GetObjects(ctx, ids, visit)
}

var errAuditFailed = fault.Errorf(fault.Corrupt, "the audit failed")

// readers give fault.Corrupt for what they take to be damage.
var readers = map[string]func(*fixture, store.Repository, view.Selection) error{
	"export": func(f *fixture, from store.Repository, selection view.Selection) error {
		selected, err := archive.Select(f.Context(), from, selection, archive.Options{})
		f.Must(err)
		_, err = selected.Write(f.Context(), io.Discard, archive.WriteOptions{})
		return err
	},
	"audit": func(f *fixture, from store.Repository, selection view.Selection) error {
		report, err := audit.Repository(f.Context(), from, f.Repo.Receipts, selection, audit.Options{})
		if err == nil && report.Verdict == verdict.Failed {
			return errAuditFailed
		}
		return err
	},
}

func TestACollectionUnderAReaderIsNoDamage(t *testing.T) {
	holds := map[string]func(f *fixture, root codec.ID) (selection view.Selection, release func()){
		"pin": func(f *fixture, root codec.ID) (view.Selection, func()) {
			f.Pin(root)
			return view.Selection{}, func() { f.Unpin(root) }
		},
		"ID": func(_ *fixture, root codec.ID) (view.Selection, func()) {
			return view.Selection{IDs: []codec.ID{root}}, func() {}
		},
		"running run": func(f *fixture, root codec.ID) (view.Selection, func()) {
			key := f.Run("r", root).Key()
			return view.Selection{Context: key.Context}, func() {
				_, err := f.Repo.Runs.Save(f.Context(), key, run.Header{})
				f.Must(err)
			}
		},
	}
	for reader, read := range readers {
		for holder, hold := range holds {
			for level, moment := range []string{"before the root", "below the root"} {
				t.Run(reader+"/"+holder+"/"+moment, func(t *testing.T) {
					f := newFixture(t)
					leaf := f.File("leaf")
					root := f.state("f", codec.KindFile, leaf)
					selection, release := hold(f, root)
					from := interrupted{f.Repo, []codec.ID{root, leaf}[level], sync.OnceFunc(func() {
						release()
						f.prune(nil)
					})}
					if err := read(f, from, selection); fault.CodeOf(err) != fault.Unavailable {
						t.Errorf("got %v, want unavailable", err)
					}
					f.expectObjects(0)
				})
			}
		}
	}
}

func TestALostRootIsStillDamage(t *testing.T) {
	for holder, hold := range map[string]func(*fixture, codec.ID){
		"ref":         func(f *fixture, id codec.ID) { f.Ref("kept", id) },
		"running run": func(f *fixture, id codec.ID) { f.Run("r", id) },
	} {
		f := newFixture(t)
		lost := f.File("soon to be lost")
		hold(f, lost)
		f.damage("soon to be lost", true)
		for reader, read := range readers {
			if err := read(f, f.Repo, view.Selection{}); !errors.Is(err, fault.Corrupt) {
				t.Errorf("%s of a %s: got %v, want corrupt", reader, holder, err)
			}
		}
	}
}
