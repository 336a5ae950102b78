package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/cairn/cairn/receipts/check"
	"github.com/cairn/cairn/receipts/oer"
)

// heldVerdicts keeps the output back until the whole input has proved readable.
type heldVerdicts struct {
	json          bool
	text          heldText
	unknownSigner bool

	unmetered, failures heldText // the elements of the present vector's JSON lists
}

func (h *heldVerdicts) Failure(failure check.Failure) error {
	if !h.json {
		return nil
	}
	return holdElement(&h.failures, failure)
}

func (h *heldVerdicts) Unmetered(id string) error {
	if !h.json {
		return nil
	}
	return holdElement(&h.unmetered, id)
}

func holdElement[T string | check.Failure](list *heldText, element T) error {
	if list.Len() > 0 || list.file != nil {
		list.WriteByte(',')
	}
	if err := json.MarshalWrite(&list.Buffer, element); err != nil {
		return err
	}
	return list.spill()
}

func (h *heldVerdicts) Vector(vector check.Vector) error {
	h.unknownSigner = h.unknownSigner || slices.Contains(vector.Reasons, oer.SignerUnknown)
	if !h.json {
		printVector(&h.text.Buffer, vector)
		return h.text.spill()
	}
	summary, err := json.Marshal(vector.Summary)
	if err != nil {
		return err
	}
	// This is a check.Vector whose lists are complete.
	fmt.Fprintf(&h.text.Buffer, `%s,"unmetered":[`, bytes.TrimSuffix(summary, []byte("}")))
	if err := h.unmetered.moveTo(spilling{&h.text}); err != nil {
		return err
	}
	h.text.WriteString(`],"failures":[`)
	if err := h.failures.moveTo(spilling{&h.text}); err != nil {
		return err
	}
	h.text.WriteString("]}\n")
	return h.text.spill()
}

func (h *heldVerdicts) discard() {
	h.text.discard()
	h.unmetered.discard()
	h.failures.discard()
}

// heldInMemory is how much text is held before it goes to a temporary file.
const heldInMemory = 4 << 20

// heldText is text of any length: its start in a nameless file, the rest in memory.
type heldText struct {
	bytes.Buffer
	file *os.File
}

func (t *heldText) spill() (err error) {
	if t.Len() < heldInMemory {
		return nil
	}
	if t.file == nil {
		if t.file, err = os.CreateTemp("", "cairn-verdicts-"); err == nil {
			err = os.Remove(t.file.Name())
		}
	}
	if err == nil {
		_, err = t.WriteTo(t.file)
	}
	if err != nil {
		return fmt.Errorf("cannot hold a long report; set TMPDIR to a directory with room: %w", err)
	}
	return nil
}

// moveTo writes all the text out, and leaves t empty.
func (t *heldText) moveTo(out io.Writer) error {
	defer t.discard()
	if t.file != nil {
		if _, err := t.file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		if _, err := io.Copy(out, t.file); err != nil {
			return err
		}
	}
	_, err := t.WriteTo(out)
	return err
}

func (t *heldText) discard() {
	if t.file != nil {
		_ = t.file.Close() // nothing in it is wanted
		t.file = nil
	}
	t.Reset()
}

// spilling writes to a heldText without letting it fill memory.
type spilling struct{ text *heldText }

func (s spilling) Write(p []byte) (int, error) {
	s.text.Write(p)
	return len(p), s.text.spill()
}
