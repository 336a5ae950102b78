package transfer

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/refs"
	"github.com/cairn/cairn/receipts"
	"github.com/cairn/cairn/repo/archive"
	"github.com/cairn/cairn/store"
)

// The entries of backup/. docs/backup.md has their format.
const (
	totalsName  = archive.BackupPrefix + "totals.json"
	itemsName   = archive.BackupPrefix + "items-%06d.jsonl"
	itemsPrefix = archive.BackupPrefix + "items-"

	itemsFileSize = 4 << 20
	maxLineSize   = 1 << 20
)

// totals counts what the source has, sent or not. A target that would end up
// with more has something of its own.
type totals struct {
	Events     uint64 `json:"events"`
	Keys       uint64 `json:"keys"`
	Requests   uint64 `json:"idempotency_keys"`
	RefChanges uint64 `json:"ref_changes"`
}

func (t *totals) count(it item) {
	switch {
	case it.Key != nil:
		t.Keys++
	case it.Request != nil:
		t.Requests++
	case it.Change != nil:
		t.RefChanges++
	}
}

// item is something that only a backup carries. One member is set.
type item struct {
	Key     *receipts.Binding `json:"key,omitzero"`
	Request *receipts.Request `json:"idempotency_key,omitzero"`
	Change  *refs.Logged      `json:"ref_change,omitzero"`
	Pin     *codec.ID         `json:"pin,omitzero"`
	Unpin   *codec.ID         `json:"unpin,omitzero"`
}

// fact is something that a repository lacks until it is restored, and then has for ever.
type fact interface {
	Lacking(store.Snapshot) (bool, error)
	Restore(store.Tx) error
}

// fact is nil for a pin or an unpin.
func (it item) fact() fact {
	switch {
	case it.Key != nil:
		return it.Key
	case it.Request != nil:
		return it.Request
	case it.Change != nil:
		return it.Change
	}
	return nil
}

func (it item) digest() (digest, error) {
	text, err := json.Marshal(&it)
	return sha256.Sum256(text), err
}

// itemWriter gathers items into the entries of an archive.
type itemWriter struct {
	add   func(name string, content []byte) error
	lines bytes.Buffer
	files int
}

func (w *itemWriter) write(it item) error {
	if err := json.MarshalWrite(&w.lines, &it); err != nil {
		return err
	}
	if w.lines.WriteByte('\n'); w.lines.Len() < itemsFileSize {
		return nil
	}
	return w.flush()
}

func (w *itemWriter) flush() error {
	if w.lines.Len() == 0 {
		return nil
	}
	defer w.lines.Reset()
	w.files++
	return w.add(fmt.Sprintf(itemsName, w.files), w.lines.Bytes())
}

// readItems yields the items of a backup in order.
func readItems(from *archive.Reader) iter.Seq2[item, error] {
	return func(yield func(item, error) bool) {
		for _, name := range from.BackupFiles() {
			if !strings.HasPrefix(name, itemsPrefix) {
				continue
			}
			file, err := from.File(name)
			if err != nil {
				yield(item{}, err)
				return
			}
			for it, err := range readLines[item](file) {
				if err == nil && it.fact() == nil && it.Pin == nil && it.Unpin == nil {
					err = errors.New("a line is empty")
				}
				if err != nil {
					yield(it, errUnsound("%s: %s", name, err.Error()))
					return
				}
				if !yield(it, nil) {
					return
				}
			}
		}
	}
}

// readLines reads JSON Lines in bounded memory.
func readLines[T any](from io.Reader) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		lines := bufio.NewScanner(from)
		lines.Buffer(nil, maxLineSize)
		for lines.Scan() {
			var value T
			err := json.Unmarshal(lines.Bytes(), &value, json.RejectUnknownMembers(true))
			if !yield(value, err) || err != nil {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(*new(T), err)
		}
	}
}
