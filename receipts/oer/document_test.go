package oer_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/receipts/oer/oertest"
)

func readAll(input io.Reader) (receipts []*oer.Receipt, err error) {
	for part, err := range oer.Read(input) {
		if err != nil {
			return nil, err
		}
		if part.Kind == oer.PartReceipt {
			r, err := part.Receipt()
			if err != nil {
				return nil, err
			}
			receipts = append(receipts, r)
		}
	}
	return receipts, nil
}

func TestUnreadableDocuments(t *testing.T) {
	for _, name := range oertest.Unreadable(t) {
		_, err := readAll(bytes.NewReader(oertest.File(t, name)))
		if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "at line ") || len(err.Error()) > 200 {
			t.Errorf("%s: %.300v", name, err)
		}
	}
}

func TestRefusalsNameThePlaceAndTheRule(t *testing.T) {
	const receipt = `{"oer":"2.0"}` + "\n"
	for _, c := range []struct{ input, want string }{
		{"", "no vector and no receipt"},
		{" \r\n", "no vector and no receipt"},
		{"[]", "no vector and no receipt"},
		{"{}", "no vector and no receipt"},
		{"42", "no vector and no receipt"},
		{`{"keys":{},"vectors":[]}`, "no vector and no receipt"},
		{`{"vectors":[{}]}`, "must have a list of receipts"},
		{"{\"vectors\":[{\"receipts\":\n7}]}", "line 2, byte 26: receipts must be a list"},
		{receipt + "\n" + `{"a":1,"a":2}`, `line 3, byte 23: the member name "a" is repeated`},
		{receipt + "{\n\"a\":1e999}", "line 3, byte 26: a number overflows"},
		{receipt + `{"oer":`, "line 2, byte 22: the JSON ends too soon"},
		{receipt + "oops", "line 2, byte 15: not valid JSON"},
		{receipt + ",", "line 2"},
		{"[1]\n\n[2]", "line 3, byte 6: text follows"},
		{"[1,]", "not valid JSON"},
		{strings.Repeat("[", 50000), "nesting is deeper than 64"},
		{strings.Repeat(`{"a":`, 50000), "nesting is deeper than 64"},
		{strings.Repeat(receipt, 9000) + "}", "line 9001"},
	} {
		for _, input := range []io.Reader{strings.NewReader(c.input), iotest.OneByteReader(strings.NewReader(c.input))} {
			if _, err := readAll(input); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%.40q: got %.200v, want %q", c.input, err, c.want)
			}
		}
	}
}

func TestSizeLimits(t *testing.T) {
	for _, input := range []string{
		`["` + strings.Repeat("a", oer.MaxReceiptSize) + `"]`,
		`{"oer":"` + strings.Repeat("a", 2*oer.MaxReceiptSize),
		`[[` + strings.Repeat("0,", oer.MaxReceiptValues) + `0]]`,
	} {
		if _, err := readAll(strings.NewReader(input)); !errors.Is(err, fault.ErrTooLarge) {
			t.Errorf("%.20s: %.200v", input, err)
		}
	}
}

func TestAFailedReadIsNoEnd(t *testing.T) {
	failure := errors.New("the disk failed")
	for _, start := range []string{"", `{"oer":"2.0"}`, `{"oer":"2.0"} {"oer":"2.0"} `, `[1]`, `{"vectors":[{"receipts":[]}]}`} {
		if _, err := readAll(io.MultiReader(strings.NewReader(start), iotest.ErrReader(failure))); !errors.Is(err, failure) {
			t.Errorf("after %s: %v", start, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	signer := oertest.Signer(f, "lab")
	f.Add(oertest.Lines(oertest.Chain(f, signer, oertest.Tasks(2)...)))
	for i, vector := range bytes.Split(oertest.File(f, "vectors.json"), []byte("\n")) {
		if i%10 == 2 {
			f.Add([]byte(`{"vectors":[` + strings.TrimSuffix(string(vector), ",") + `]}`))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		receipts, err := readAll(bytes.NewReader(data))
		if err != nil {
			if fault.CodeOf(err) == "" {
				t.Fatalf("an error with no code: %v", err)
			}
			return
		}
		for values := json.NewDecoder(bytes.NewReader(data)); ; {
			if err := values.Decode(new(json.RawMessage)); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("read what is not JSON: %v", err)
			}
		}
		for _, r := range receipts {
			r.Verify(oertest.Keys(signer))
			body, err := r.Canonical()
			if err != nil {
				continue
			}
			if again, err := readAll(bytes.NewReader(body)); err != nil || !bytes.Equal(again[0].JSON(), body) {
				t.Fatalf("the canonical form %s is not its own (%v)", body, err)
			}
		}
	})
}
