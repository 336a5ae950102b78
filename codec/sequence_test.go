package codec_test

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

const (
	small  = 64 << 10
	medium = 4 << 20
)

var errBroken = errors.New("the stream broke")

// thenBreaks gives input and then fails, which shows who reads too far.
func thenBreaks(input string) io.Reader {
	return io.MultiReader(strings.NewReader(input), iotest.ErrReader(errBroken))
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestSequenceOfMixedSizes(t *testing.T) {
	var items [][]byte
	for _, size := range []int{100_000, medium + 1, medium, medium + 1} {
		items = append(items, filled(0x5a, size), filled(0x9a, size))
		for i := range 2000 {
			items = append(items, envelopeOf("t", tree{"n": i, "text": "some text"}))
		}
	}
	stream := slices.Concat(items...)
	wantOnly(t, codec.NewSequenceReader(bytes.NewReader(stream), nil), items...)
	wantOnly(t, codec.NewSequenceReader(iotest.DataErrReader(bytes.NewReader(stream)), nil), items...)
	wantOnly(t, codec.NewSequenceReader(strings.NewReader(""), nil))
}

func TestSequenceAsksBeforeItGrows(t *testing.T) {
	ofSmall := holding([]byte{0x59, 0xff, 0xe4}, make([]byte, 0xffe4))
	if len(ofSmall) != small {
		t.Fatalf("the item has %d bytes", len(ofSmall))
	}
	twoStrings := envelopeOf("t", tree{"a": make([]byte, 3<<20), "b": make([]byte, 3<<20), "c": 0})
	for _, c := range []struct {
		item []byte
		want []int
	}{
		{ofSmall, nil},
		{filled(0x5a, medium), []int{medium}},
		{filled(0x5a, 2*medium), []int{2*medium - 16 + 279}}, // the longest tail in place of its own
		{twoStrings, []int{medium, codec.MaxSize}},
	} {
		var asked []int
		grow := func(size int) error { asked = append(asked, size); return nil }
		wantOnly(t, codec.NewSequenceReader(bytes.NewReader(slices.Concat(c.item, c.item)), grow), c.item, c.item)
		if want := slices.Concat(c.want, c.want); !slices.Equal(asked, want) {
			t.Errorf("%d bytes: asked for %v, want %v", len(c.item), asked, want)
		}
	}
}

func TestBothReaders(t *testing.T) {
	for name, format := range map[string]struct {
		open  func(io.Reader, codec.GrowFunc) codec.Reader
		spell func([]byte) string
	}{
		"CBOR": {codec.NewSequenceReader, func(envelope []byte) string { return string(envelope) }},
		"JSON": {codec.NewJSONReader, func(envelope []byte) string { return strings.TrimSpace(viewOf(envelope)) }},
	} {
		t.Run(name+"/a large item stays valid", func(t *testing.T) {
			first, second := filled(0x5a, medium+1), filled(0x5a, medium+1)
			second[100] = 1
			r := format.open(strings.NewReader(format.spell(first)+format.spell(second)), nil)
			if a, b := must(r.Next()), must(r.Next()); !bytes.Equal(a, first) || !bytes.Equal(b, second) {
				t.Error("an item has changed")
			}
		})
		t.Run(name+"/a refusal to grow is passed on", func(t *testing.T) {
			r := format.open(strings.NewReader(format.spell(filled(0x5a, 100_000))), func(int) error { return errBroken })
			if _, err := r.Next(); !errors.Is(err, errBroken) {
				t.Error(err)
			}
		})
		t.Run(name+"/a stream that ends or breaks anywhere", func(t *testing.T) {
			item := format.spell(envelopeOf("t", tree{"v": list{1000, true, nil, "é\x00\n", []byte("abcd"), tree{"k": 0}}}))
			for n := range len(item) {
				items, err := readAll(format.open(thenBreaks(item+item[:n]), nil))
				if len(items) != 1 || !errors.Is(err, errBroken) || fault.CodeOf(err) != "" {
					t.Errorf("broken after %q: %d items, %v", item[:n], len(items), err)
				}
				r := format.open(strings.NewReader(item+item[:n]), nil)
				if _, err := readAll(r); errors.Is(err, fault.Invalid) != (n > 0) {
					t.Errorf("ended after %q: %v", item[:n], err)
				}
				if _, err := r.Next(); err == nil {
					t.Errorf("read on after %q", item[:n])
				}
			}
		})
		t.Run(name+"/other files are refused at their first byte", func(t *testing.T) {
			_, err := format.open(thenBreaks("h"), nil).Next()
			wantError(t, err, codec.ErrNotEnvelope, "not an envelope")
		})
	}
}

func TestSequenceSizeLimit(t *testing.T) {
	for _, head := range []byte{0x5a, 0x9a} {
		item := filled(head, codec.MaxSize)
		used := allocatedBy(func() {
			if got, err := codec.NewSequenceReader(bytes.NewReader(item), nil).Next(); err != nil || !bytes.Equal(got, item) {
				t.Errorf("at the limit: %v", err)
			}
		})
		if used > codec.MaxSize+medium {
			t.Errorf("allocated %d bytes", used)
		}
		_, err := codec.NewSequenceReader(bytes.NewReader(filled(head, codec.MaxSize+1)), nil).Next()
		wantError(t, err, fault.ErrTooLarge, "64 MiB")
	}
}

func TestSequenceTrustsNoDeclaredLength(t *testing.T) {
	const start = "\xa3\x64data\xa1\x61v"
	for input, class := range map[string]error{
		start + "\x5a\x04\x00\x00\x00":                 fault.ErrTooLarge,
		start + "\xba\x02\x00\x00\x00":                 fault.ErrTooLarge,
		start + "\xbb\x80\x00\x00\x00\x00\x00\x00\x00": fault.ErrTooLarge,
		start + "\x5a\x03\x00\x00\x00":                 errBroken,
		start + strings.Repeat("\x81", 63):             fault.ResourceLimit,
	} {
		used := allocatedBy(func() {
			if _, err := codec.NewSequenceReader(thenBreaks(input), nil).Next(); !errors.Is(err, class) {
				t.Errorf("%x: %v; want %v", input, err, class)
			}
		})
		if used > 2*small {
			t.Errorf("%x: allocated %d bytes", input, used)
		}
	}
}

func TestSequenceItemThatOutgrowsItsBuffer(t *testing.T) {
	// The version's head begins within the limit and ends past it.
	long := filled(0x9a, codec.MaxSize)
	long = append(long[:len(long)-1], 0x18, 0xff)
	_, err := codec.NewSequenceReader(bytes.NewReader(long), nil).Next()
	wantError(t, err, fault.ErrTooLarge, "64 MiB")

	// More follows the data than a type and a version can take.
	odd := must(treeEncoding.Marshal(tree{"data": tree{"v": make([]byte, medium)}, "type": make([]byte, 1000), "version": 1}))
	_, err = codec.NewSequenceReader(bytes.NewReader(odd), nil).Next()
	wantError(t, err, codec.ErrNotEnvelope, "not an envelope")
}
