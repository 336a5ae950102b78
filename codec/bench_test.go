package codec_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/cairn/cairn/codec"
)

func measure(b *testing.B, name string, size int, work func()) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(size))
		b.ReportAllocs()
		for b.Loop() {
			work()
		}
	})
}

// BenchmarkScan sets the scanner, without the hash, beside the hash alone.
func BenchmarkScan(b *testing.B) {
	links := make([]string, 500_000)
	for i := range links {
		links[i] = idOf(i).String()
	}
	for _, c := range []struct {
		name     string
		envelope []byte
	}{
		{"artifact", must(codec.NewArtifact(make([]byte, 1<<10))).Bytes},
		{"record", envelopeOf("example.row", tree{"n": 123456, "name": "an invoice", "tags": list{"a", "b"}, "text": strings.Repeat("x", 440)})},
		{"zeros", filled(0x9a, codec.MaxSize)},
		{"state", must(wideState(200_000).Encode()).Bytes},
		{"links", envelopeOf("t", tree{"v": links})},
	} {
		measure(b, c.name+"/scan", len(c.envelope), func() { must(codec.Inspect(codec.ID{}, c.envelope)) })
		measure(b, c.name+"/hash", len(c.envelope), func() { codec.Sum(c.envelope) })
	}
}

func BenchmarkState(b *testing.B) {
	state := wideState(200_000)
	envelope := must(state.Encode()).Bytes
	measure(b, "encode", len(envelope), func() { must(state.Encode()) })
	measure(b, "decode", len(envelope), func() { must(codec.DecodeState(envelope)) })
}

func drain(r codec.Reader) {
	for {
		if _, err := r.Next(); err == io.EOF { //nolint:errorlint // the clean end is never wrapped
			return
		} else if err != nil {
			panic(err)
		}
	}
}

func BenchmarkStreams(b *testing.B) {
	item := must(codec.NewArtifact(make([]byte, 512))).Bytes
	sequence := bytes.Repeat(item, 500_000)
	measure(b, "sequence", len(sequence), func() { drain(codec.NewSequenceReader(bytes.NewReader(sequence), nil)) })
	measure(b, "write view", len(item), func() { must(0, codec.WriteJSON(io.Discard, item)) })

	text := `"` + strings.Repeat("x", 32<<20) + `"`
	var wide strings.Builder
	for i := range 1_000_000 {
		fmt.Fprintf(&wide, `"%.12s":0,`, idOf(i))
	}
	for name, views := range map[string]string{
		"lines":   strings.Repeat(viewOf(item), 100_000),
		"zeros":   viewStart + "[" + strings.Repeat("0,", 16<<20) + "0]" + viewEnd,
		"shallow": viewStart + `{"b":` + text + `,"a":0}` + viewEnd,
		"deep":    viewStart + strings.Repeat(`{"b":`, 62) + text + strings.Repeat(`,"a":0}`, 62) + viewEnd,
		"wide":    viewStart + "{" + wide.String() + `"":0}` + viewEnd,
	} {
		measure(b, "read views/"+name, len(views), func() { drain(codec.NewJSONReader(strings.NewReader(views), nil)) })
	}
}
