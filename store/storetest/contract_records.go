package storetest

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store"
)

func keys(s store.Snapshot, prefix, from string) (all []string, _ error) {
	records, err := collect(s.Records(prefix, from))
	for _, record := range records {
		all = append(all, record.Key)
	}
	return all, err
}

func setAll(t *testing.T, s *subject, value string, keys ...string) {
	Update(t, s, func(tx store.Tx) (err error) {
		for _, key := range keys {
			err = errors.Join(err, tx.SetRecord(key, []byte(value)))
		}
		return err
	})
}

func appendTo(t *testing.T, s *subject, name, value string) (number uint64) {
	Update(t, s, func(tx store.Tx) (err error) {
		number, err = tx.Append(name, []byte(value))
		return err
	})
	return number
}

func testRecords(t *testing.T, s *subject) {
	setAll(t, s, "old", "b", "a/2", "a/gone", "\xff\xff")
	s.reopen()
	setAll(t, s, "", "a/1", "a/2", "a", "a\x00", "\x00")
	Update(t, s, func(tx store.Tx) error { return errors.Join(tx.DeleteRecord("a/gone"), tx.DeleteRecord("never")) })
	s.nowAndReopened(func() {
		for bounds, want := range map[[2]string][]string{
			{"", ""}:      {"\x00", "a", "a\x00", "a/1", "a/2", "b", "\xff\xff"},
			{"a/", ""}:    {"a/1", "a/2"},
			{"a/", "a/2"}: {"a/2"},
			{"a/", "b"}:   nil,
			{"\xff", ""}:  {"\xff\xff"},
			{"c", ""}:     nil,
		} {
			got := view(t, s, func(s store.Snapshot) ([]string, error) { return keys(s, bounds[0], bounds[1]) })
			expect(t, "the keys", got, want)
		}
		for key, want := range map[string]bool{"a/2": true, "a/gone": false, "a/": false} {
			check(t, s.View(t.Context(), func(s store.Snapshot) error {
				value, found, err := s.Record(key)
				expect(t, key+" is found", found, want)
				expect(t, "the value of "+key, string(value), "")
				return err
			}))
		}
	})
}

func testLimits(t *testing.T, s *subject) {
	longest := Noise(store.MaxKeySize)
	setAll(t, s, Noise(1<<20), longest)
	appendTo(t, s, longest, "entry")
	s.nowAndReopened(func() {
		got := view(t, s, func(s store.Snapshot) ([]string, error) { return keys(s, "", "") })
		expect(t, "the longest key", got, []string{longest})
	})
	Update(t, s, func(tx store.Tx) error {
		expectError(t, tx.SetRecord("", nil), fault.Invalid)
		expectError(t, tx.SetRecord(longest+"x", nil), fault.ResourceLimit)
		expectError(t, tx.SetRecord("key", make([]byte, store.MaxValueSize+1)), fault.ResourceLimit)
		_, err := tx.Append(strings.Repeat("n", store.MaxKeySize+1), nil)
		expectError(t, err, fault.ResourceLimit)
		return nil
	})
}

func testLogs(t *testing.T, s *subject) {
	expect(t, "the first number", appendTo(t, s, "log", "one"), 1)
	expect(t, "another log's first number", appendTo(t, s, "log2", "other"), 1)
	s.reopen()
	expect(t, "the second number", appendTo(t, s, "log", "two"), 2)
	all := []store.Entry{{Number: 1, Value: []byte("one")}, {Number: 2, Value: []byte("two")}}
	s.nowAndReopened(func() {
		for after, want := range map[uint64][]store.Entry{0: all, 1: all[1:], 2: nil, math.MaxUint64: nil} {
			got := view(t, s, func(s store.Snapshot) ([]store.Entry, error) { return collect(s.Entries("log", after)) })
			expect(t, "the entries", got, want)
		}
		expect(t, "an unknown log's length", view(t, s, func(s store.Snapshot) (uint64, error) { return s.LogLength("lo") }), 0)
	})
}

func testWaitLog(t *testing.T, s *subject) {
	appendTo(t, s, "log", "one")
	check(t, s.WaitLog(t.Context(), "log", 0))

	ctx, cancel := context.WithCancel(t.Context())
	woken, cancelled, closed := make(chan error), make(chan error), make(chan error)
	go func() { woken <- s.WaitLog(t.Context(), "log", 1) }()
	go func() { cancelled <- s.WaitLog(ctx, "log", 2) }()
	go func() { closed <- s.WaitLog(t.Context(), "log", 2) }()
	appendTo(t, s, "other", "one")
	appendTo(t, s, "log", "two")
	check(t, <-woken)
	cancel()
	expectError(t, <-cancelled, context.Canceled)
	check(t, s.Close())
	expectError(t, <-closed, fault.Unavailable)
}
