package storetest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store"
)

var errGiveUp = errors.New("the transaction gives up")

func testReadOwnWrites(t *testing.T, s *subject) {
	object := Linker(t, codec.ID{1})
	prepared, err := s.Prepare(t.Context(), []codec.Object{object})
	check(t, err)
	Update(t, s, func(tx store.Tx) error {
		_, putErr := tx.PutObjects(prepared, false)
		envelope, getErr := tx.Get(object.ID)
		expect(t, "the object", envelope, object.Bytes)
		referrers, referrersErr := collect(tx.Referrers(codec.ID{1}, codec.ID{}))
		expect(t, "the referrers", referrers, []codec.ID{object.ID})

		value := []byte("value")
		err := errors.Join(putErr, getErr, referrersErr, tx.SetRecord("a", value), tx.SetRecord("b", value))
		value[0] = 'X'
		seen := 0
		for record, scanErr := range tx.Records("", "") {
			seen++
			expect(t, "the value", string(record.Value), "value")
			err = errors.Join(err, scanErr, tx.DeleteRecord("b"), tx.SetRecord("c", nil))
		}
		expect(t, "the records seen while writing", seen, 2)
		after, keysErr := keys(tx, "", "")
		expect(t, "the keys afterwards", after, []string{"a", "c"})
		return errors.Join(err, keysErr)
	})
}

func testPanicRollsBack(t *testing.T, s *subject) {
	err := s.Update(t.Context(), func(tx store.Tx) error { panic(tx.SetRecord("lost", nil)) })
	expect(t, "a panic is an error", err != nil, true)
	setAll(t, s, "", "kept")
	expect(t, "the keys", view(t, s, func(s store.Snapshot) ([]string, error) { return keys(s, "", "") }), []string{"kept"})
}

func testSnapshotStandsStill(t *testing.T, s *subject) {
	workload := NewWorkload(t, 1)
	model := workload.NewModel()
	for range 30 {
		tx := workload.Next()
		check(t, tx.Run(s, nil))
		model.Apply(tx)
	}
	stats, err := s.Stats(t.Context())
	check(t, err)
	check(t, s.View(t.Context(), func(old store.Snapshot) error {
		for range 100 {
			check(t, workload.Next().Run(s, nil))
		}
		return errors.Join(model.compareObjects(old, stats), model.compareRecords(old), model.compareLogs(old))
	}))
}

// Writers keep a record equal to a log's length, and readers never see the two
// apart. Every third transaction gives up among others of its group.
func testSerial(t *testing.T, s *subject) {
	const writers, rounds = 16, 30
	inStep := func(s store.Snapshot) error {
		length, lengthErr := s.LogLength("log")
		value, _, err := s.Record("count")
		return agree("the count", uint64(len(value)), errors.Join(lengthErr, err), length)
	}
	var all sync.WaitGroup
	for range writers {
		all.Go(func() {
			for round := range rounds {
				outcome := []error{nil, nil, errGiveUp}[round%3]
				expectError(t, s.Update(t.Context(), func(tx store.Tx) error {
					value, _, readErr := tx.Record("count")
					_, appendErr := tx.Append("log", fmt.Append(nil, len(value)+1))
					return errors.Join(readErr, appendErr, tx.SetRecord("count", append(value, 'x')), outcome)
				}), outcome)
				expectError(t, s.View(t.Context(), inStep), nil)
			}
		})
	}
	all.Wait()
	s.nowAndReopened(func() {
		entries := view(t, s, func(s store.Snapshot) ([]store.Entry, error) { return collect(s.Entries("log", 0)) })
		expect(t, "the number of entries", len(entries), writers*rounds*2/3)
		for i, entry := range entries {
			expect(t, "an entry", entry, store.Entry{Number: uint64(i + 1), Value: fmt.Append(nil, i+1)})
		}
	})
}

func testCancelledAndClosed(t *testing.T, s *subject) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	expectError(t, s.Update(ctx, func(store.Tx) error { return errGiveUp }), context.Canceled)
	check(t, s.Close())
	expectError(t, s.Update(t.Context(), func(store.Tx) error { return errGiveUp }), fault.Unavailable)
	expectError(t, s.View(t.Context(), func(store.Snapshot) error { return errGiveUp }), fault.Unavailable)
}

func testRandomWork(t *testing.T, s *subject) {
	workload := NewWorkload(t, 2)
	model := workload.NewModel()
	for i := range 200 {
		tx := workload.Next()
		if i%4 == 3 {
			expectError(t, tx.Run(s, errGiveUp), errGiveUp)
		} else {
			check(t, tx.Run(s, nil))
			model.Apply(tx)
		}
		if i%50 == 49 {
			s.reopen()
		}
		check(t, model.Compare(s))
	}
}
