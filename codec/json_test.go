package codec_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

const (
	viewStart = `{"data":{"v":`
	viewEnd   = `},"type":"t","version":1}`
)

func readJSON(text string) ([][]byte, error) {
	return readAll(codec.NewJSONReader(strings.NewReader(text), nil))
}

func TestJSONLayouts(t *testing.T) {
	one, two := viewStart+"1"+viewEnd, viewStart+"2"+viewEnd
	for _, text := range []string{one + two, "\r\n" + one + "\r\n\r\n" + two + "\r\n", "[" + one + "," + two + "]", " [\n" + one + " ,\n" + two + "\n]\n"} {
		wantOnly(t, codec.NewJSONReader(strings.NewReader(text), nil), holding([]byte{1}), holding([]byte{2}))
	}
	for _, text := range []string{"", " \n", "[ ]"} {
		wantOnly(t, codec.NewJSONReader(strings.NewReader(text), nil))
	}
	for _, text := range []string{"[", "[" + one, "[" + one + ",]", "[" + one + two + "]", "[]" + one, one + "," + two, one + "[]", "[[]]", "\ufeff" + one} {
		if _, err := readJSON(text); !errors.Is(err, fault.Invalid) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestJSONRefusals(t *testing.T) {
	for value, want := range map[string]string{
		"\n\n  -1":                      "line 3, column 3: a number must be an integer from 0",
		"-0":                            "no sign",
		"1.0":                           "fraction",
		"1e3":                           "exponent",
		"18446744073709551616":          "line 1, column 14: a number",
		"01":                            "leading zero",
		"nul":                           "want null",
		"NaN":                           "want a value, found 'N'",
		"[1,]":                          "want a value",
		"[1 2]":                         "want ',' or ']'",
		`{"a":1,}`:                      "want a name",
		`{"a" 1}`:                       "want ':'",
		`{"a":1,"b":2,"\u0061":1}`:      `column 14: the name "a" is repeated`,
		`"\ud800"`:                      "column 15: half of a surrogate pair",
		`"\udc00\ud800"`:                "half of a surrogate pair",
		`"\ud800\n"`:                    "half of a surrogate pair",
		`"\x41"`:                        "after a backslash",
		`"\u00g0"`:                      "want a hex digit",
		"\"a\tb\"":                      "must be escaped",
		"\"\xed\xa0\x80\"":              "not UTF-8",
		`{"$ref":1}`:                    `write "$$ref"`,
		`{"$bytes":1}`:                  "want a string of base64",
		`{"$bytes":"","a":1}`:           "the only name",
		`{"a":1,"$bytes":""}`:           "the only name",
		`{"$bytes":"aGk"}`:              "base64",
		`{"$bytes":"aGl="}`:             "base64",
		`{"$bytes":"-_-_"}`:             "base64",
		`{"$bytes":"aGk=\u0061Gk="}`:    "base64",
		`{"$bytes":"aGVs\r\n\r\n"}`:     "base64",
		`{"$bytes":"\r\n\r\naGVsbG8K"}`: "base64",
	} {
		_, err := readJSON(viewStart + value + viewEnd)
		wantError(t, err, fault.Invalid, want)
	}
}

func TestJSONDepthLimit(t *testing.T) {
	for _, innermost := range []string{"0", "[]", "{}", `{"$bytes":"AA=="}`} {
		at := func(depth int) string {
			return viewStart + strings.Repeat("[", depth-2) + innermost + strings.Repeat("]", depth-2) + viewEnd
		}
		must(codec.Parse(must(readJSON(at(64)))[0]))
		_, err := readJSON(at(65))
		wantError(t, err, fault.ResourceLimit, "64 levels")
	}
}

func TestJSONSizeLimit(t *testing.T) {
	// Of the two, only this order of keys makes the reader copy the envelope.
	view := func(size int, shuffled bool) io.Reader {
		text := strings.NewReader(strings.Repeat("x", size-len(holding())-5))
		if shuffled {
			return io.MultiReader(strings.NewReader(`{"version":1,"type":"t","data":{"v":"`), text, strings.NewReader(`"}}`))
		}
		return io.MultiReader(strings.NewReader(viewStart+`"`), text, strings.NewReader(`"`+viewEnd))
	}
	r := codec.NewJSONReader(view(codec.MaxSize, true), nil)
	used := allocatedBy(func() {
		if envelope := must(r.Next()); len(must(codec.Parse(envelope)).Bytes) != codec.MaxSize {
			t.Errorf("the envelope has %d bytes", len(envelope))
		}
	})
	if used > 3*codec.MaxSize {
		t.Errorf("allocated %d bytes", used)
	}
	_, err := codec.NewJSONReader(view(codec.MaxSize+1, false), nil).Next()
	wantError(t, err, fault.ErrTooLarge, "64 MiB")
}

// endless repeats its text for ever.
type endless struct {
	text string
	pos  int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.pos:])
	e.pos = (e.pos + n) % len(e.text)
	return n, nil
}

func TestEndlessJSONIsRefused(t *testing.T) {
	for _, c := range []struct {
		start, repeated string
		class           error
	}{
		{`"`, "x", fault.ErrTooLarge},
		{``, " ", fault.ErrTooLarge},
		{``, "[", fault.ResourceLimit},
		{``, "1", fault.Invalid},
		{`{`, `"a":0,"b":0,`, fault.Invalid},
	} {
		input := io.MultiReader(strings.NewReader(viewStart+c.start), &endless{text: strings.Repeat(c.repeated, 4096)})
		if _, err := codec.NewJSONReader(input, nil).Next(); !errors.Is(err, c.class) {
			t.Errorf("endless %q: %v", c.repeated, err)
		}
	}
}

func TestWideMapInReverse(t *testing.T) {
	members, parts := tree{}, []string{}
	for i := 70_000; i > 0; i-- {
		members[fmt.Sprint(i)] = i
		parts = append(parts, fmt.Sprintf(`"%d":%[1]d`, i))
	}
	var asked []int
	grow := func(size int) error { asked = append(asked, size); return nil }
	text := viewStart + "{" + strings.Join(parts, ",") + "}" + viewEnd
	wantOnly(t, codec.NewJSONReader(strings.NewReader(text+viewStart+"1"+viewEnd), grow), envelopeOf("t", tree{"v": members}), holding([]byte{1}))
	if !slices.Equal(asked, []int{medium}) {
		t.Errorf("asked for %v", asked)
	}
}

func TestViewIsOneLineAndSafeOnATerminal(t *testing.T) {
	got := viewOf(envelopeOf("t", tree{"v": "\x1b[2J\x7f\u009b\u2028\n\"\\<é>"}))
	if want := viewStart + `"\u001b[2J\u007f\u009b\u2028\n\"\\<é>"` + viewEnd + "\n"; got != want {
		t.Errorf("got %s want %s", got, want)
	}
}

func TestWriteJSONReportsAFailedWrite(t *testing.T) {
	r, w := io.Pipe()
	r.CloseWithError(errBroken)
	if err := codec.WriteJSON(w, filled(0x5a, 100_000)); !errors.Is(err, errBroken) {
		t.Error(err)
	}
	var view bytes.Buffer
	if err := codec.WriteJSON(&view, holding([]byte{1})); err != nil || view.String() != viewStart+"1"+viewEnd+"\n" {
		t.Errorf("the next view is %q, %v", &view, err)
	}
}
