package postgres

import (
	"fmt"
	"path"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/postgres/sharedtest"
	"github.com/cairn/cairn/store/storetest"
)

func (f *bucketFixture) compactAfter(hours, wantFreed int) {
	f.Helper()
	f.sql(fmt.Sprintf("UPDATE cairn.orphans SET since = since - interval '%d hours'", hours))
	freed, err := f.repo.Compact(f.Context())
	if f.check(err); freed != uint64(wantFreed) {
		f.Fatalf("%d hours on, %d bytes were freed, want %d", hours, freed, wantFreed)
	}
}

func TestReapingTakesOnlyWhatNoRowHasNamedForADay(t *testing.T) {
	f := newBucketFixture(t)
	kept, deleted, late := f.large(1, 0), f.large(2, 0), f.large(3, 0)
	storetest.Put(t, f.repo, true, kept, deleted)
	uploaded, err := f.repo.Prepare(t.Context(), []codec.Object{late})
	f.check(err)

	const strays = 1100 // a page of a listing has at most 1,000
	name := kept.ID.String() + ".AAAA"
	foreign := []string{f.folder + "notes.txt", f.folder + "below/" + name, path.Clean(f.folder) + "0/" + name, path.Join(f.folder, "..", name)}
	keys := slices.Clone(foreign)
	for i := range strays {
		keys = append(keys, f.folder+codec.Sum(fmt.Append(nil, i)).String()+".AAAA")
	}
	var uploads errgroup.Group
	uploads.SetLimit(8)
	for _, key := range keys {
		uploads.Go(func() error { return f.upload(key, []byte{1}) })
	}
	f.check(uploads.Wait())

	f.compactAfter(0, 0)
	storetest.Update(t, f.repo, func(tx store.Tx) error { // its key has been noted as unnamed
		_, err := tx.PutObjects(uploaded, true)
		return err
	})
	f.compactAfter(23, 0)
	storetest.Update(t, f.repo, func(tx store.Tx) error { return tx.DeleteObject(deleted.ID) })
	f.compactAfter(2, strays)
	f.compactAfter(23, len(deleted.Bytes))
	f.wantRead(late, nil)

	// Its day starts when its row goes, not when it was first noted.
	storetest.Update(t, f.repo, func(tx store.Tx) error { return tx.DeleteObject(late.ID) })
	f.compactAfter(0, 0)
	f.sql("UPDATE cairn.home SET place = 'the database that this is a copy of'")
	f.compactAfter(25, 0)
	f.sql(claimBucket)
	f.compactAfter(0, len(late.Bytes))
	f.compactAfter(25, 0)
	f.wantRead(kept, nil)
	for _, key := range foreign {
		_, err := f.download(key)
		f.check(err)
	}

	f.sql("DROP SCHEMA cairn CASCADE")
	newFixture(t, f.database, "")
	_, err = f.repo.Compact(t.Context())
	f.want(err, errReplaced)
}

func TestAPhysicalCopyDeletesNothingFromTheBucket(t *testing.T) {
	t.Parallel()
	bucketURL, server := sharedtest.Bucket(t), sharedtest.OwnPostgres(t)
	original := &bucketFixture{fixture: newFixture(t, server.URL("postgres"), bucketURL)}
	clone, err := server.Clone()
	original.check(err)
	t.Cleanup(func() { original.check(clone.Close()) })
	copied := &bucketFixture{fixture: newFixture(t, clone.URL("postgres"), "")}

	later := original.large(1, 0)
	storetest.Put(t, original.repo, true, later)
	copied.compactAfter(0, 0)
	copied.compactAfter(25, 0)
	original.wantRead(later, nil)
	original.wantDamage()
	copied.wantDamage("cairn.home lost=false")
	for f, want := range map[*bucketFixture]string{original: "", copied: copyNotice} {
		if stats, err := f.repo.Stats(t.Context()); err != nil || stats.Withheld != want {
			t.Errorf("the statistics say %q and %v, want %q", stats.Withheld, err, want)
		}
	}

	copied.sql(claimBucket)
	copied.wantDamage()
	copied.compactAfter(0, 0)
	copied.compactAfter(25, len(later.Bytes))
}

func (f *fixture) wantDamage(want ...string) {
	f.Helper()
	var found []string
	f.check(f.repo.Check(f.Context(), func(d store.Damage) { found = append(found, fmt.Sprint(d.Place, " lost=", d.Lost)) }))
	if !slices.Equal(found, want) {
		f.Fatalf("found %q, want %q", found, want)
	}
}

func TestCheckFindsDamageAndRepairMendsWhatItCan(t *testing.T) {
	f := plainFixture(t)
	f.wantDamage()
	leaf := storetest.Artifact(t, "leaf")
	linker := storetest.Linker(t, leaf.ID)
	storetest.Put(t, f.repo, true, leaf, linker)
	f.check(f.appendOnce(f.repo, "first"))
	f.check(f.appendOnce(f.repo, "second"))
	f.wantDamage()

	f.sql("UPDATE cairn.totals SET bytes = bytes + 1; INSERT INTO cairn.links VALUES ('a', 'b')")
	f.wantDamage("cairn.totals lost=false", "cairn.links lost=false")
	f.check(f.repo.Repair(t.Context()))
	f.wantDamage()

	f.sql("DELETE FROM cairn.links")
	f.wantDamage("cairn.links lost=false")
	storetest.Put(t, f.repo, true, linker)
	f.wantDamage()

	f.sql("DELETE FROM cairn.entries WHERE number = 1")
	f.check(f.repo.Repair(t.Context()))
	f.wantDamage("cairn.entries lost=true")
}
