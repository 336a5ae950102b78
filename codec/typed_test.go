package codec_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/codectest"
	"github.com/cairn/cairn/codec/fault"
)

type encoder interface{ Encode() (codec.Object, error) }

func TestConstructorsReproduceVectors(t *testing.T) {
	set := codectest.Vectors(t)
	id := func(name string) codec.ID { return set.Named(t, name).ID }
	text, empty, parts := id("artifact/text"), id("artifact/empty"), id("parts/order-and-repeats-kept")
	tree, changed, intent := id("state/every-kind"), id("state/changed"), id("intent/first")
	first, second := id("operation/from-empty-root"), id("operation/kinds-change")
	at := time.Date(2027, 1, 2, 4, 4, 5, 0, time.FixedZone("", 3600))

	for name, value := range map[string]encoder{
		"parts/order-and-repeats-kept": codec.Parts{Parts: []codec.Part{
			{ID: text, Size: 6}, {ID: id("artifact/every-byte"), Size: 256}, {ID: text, Size: 6},
		}},
		"state/empty-root": codec.State{},
		"state/every-kind": codec.State{Entries: []codec.Entry{
			{Name: "z", Kind: codec.KindExec, ID: empty},
			{Name: "hello.txt", Kind: codec.KindFile, ID: text},
			{Name: "a", Kind: codec.KindDir, ID: id("state/symlink")},
			{Name: "empty", Kind: codec.KindDir, ID: id("state/empty-root")},
			{Name: "a.bin", Kind: codec.KindFile, ID: parts},
		}},
		"intent/first": codec.Intent{Goal: "Extract the invoices", Author: "pipeline", CreatedAt: at},
		"operation/from-empty-root": codec.Operation{Intent: intent, Before: id("state/empty-root"), After: tree, Effects: []codec.Effect{
			{Path: "z", After: &codec.Side{Kind: codec.KindExec, ID: empty}},
			{Path: "a/link", After: &codec.Side{Kind: codec.KindSymlink, ID: id("artifact/link-target")}},
			{Path: "hello.txt", After: &codec.Side{Kind: codec.KindFile, ID: text}},
			{Path: "empty", After: &codec.Side{Kind: codec.KindDir, ID: id("state/empty-root")}},
			{Path: "a.bin", After: &codec.Side{Kind: codec.KindFile, ID: parts}},
		}},
		"operation/merge-without-effects": codec.Operation{Intent: intent, Before: changed, After: changed, Parents: []codec.ID{second, first, second}},
		"evidence/reported": codec.ReportedEvidence{
			Subject: second, Claim: "totals match", Result: codec.ResultPass, Reporter: "checker", CreatedAt: at, Attachments: []codec.ID{parts, text},
		},
		"evidence/executed": codec.ExecutedEvidence{
			Subject: changed, Argv: []string{"sh", "-c", "make test"}, StartedAt: at, DurationMS: 65536, OutputLimitBytes: 1 << 32,
			ExitCode: new(uint64), Stdout: text, Stderr: empty,
		},
		"outcome/fingerprint-is-no-link": codec.Outcome{
			Context: "default", Run: "run-1", Status: "COMPLETED", FinishedAt: time.Date(2026, 8, 31, 10, 15, 47, 0, time.UTC),
			Fingerprint: "b32bd0dd33ff0fe21397e0601f91b9f149250af9822d5fce633ad621baa44611", RunJSON: []byte(`{"status":"COMPLETED"}`),
			Inputs: []codec.ID{tree}, Outputs: []codec.ID{changed, id("evidence/executed")},
		},
	} {
		before := fmt.Sprint(value)
		if object, err := value.Encode(); err != nil || !bytes.Equal(object.Bytes, set.Named(t, name).Bytes) {
			t.Errorf("%s = %x, %v", name, object.Bytes, err)
		}
		if fmt.Sprint(value) != before {
			t.Errorf("%s: Encode changed its caller's slices", name)
		}
	}
}

func TestConstructorsRefuse(t *testing.T) {
	file := func(name string) codec.Entry { return codec.Entry{Name: name, Kind: codec.KindFile} }
	for want, value := range map[string]encoder{
		`"caf\xe9" is not UTF-8`:  codec.State{Entries: []codec.Entry{file("caf\xe9")}},
		`"a" is repeated`:         codec.State{Entries: []codec.Entry{file("a"), file("b"), file("a")}},
		"data.created_at":         codec.Intent{CreatedAt: time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)},
		"want 1 or more elements": codec.ExecutedEvidence{},
		"not 4294967302":          codec.Parts{Parts: []codec.Part{{Size: 6}, {Size: 1<<32 + 6}}},
		`"a//b" is not a path`:    codec.Operation{Effects: []codec.Effect{{Path: "a//b", After: &codec.Side{Kind: codec.KindDir}}}},
	} {
		_, err := value.Encode()
		wantError(t, err, fault.Invalid, want)
	}
	_, err := codec.DecodeExecutedEvidence(codectest.Vectors(t).Named(t, "evidence/reported").Bytes)
	wantError(t, err, fault.Invalid, "want a cairn.evidence of version 2")
}

func TestTimesKeepTheirNanoseconds(t *testing.T) {
	at := time.Date(9999, 12, 31, 23, 59, 59, 999_999_999, time.UTC)
	if got := must(codec.DecodeIntent(must(codec.Intent{CreatedAt: at}.Encode()).Bytes)).CreatedAt; !got.Equal(at) {
		t.Errorf("got %v, want %v", got, at)
	}
}

func wideState(entries int) codec.State {
	var state codec.State
	for i := range entries {
		state.Entries = append(state.Entries, codec.Entry{Name: fmt.Sprintf("file-%06d.txt", i), Kind: codec.KindFile, ID: idOf(i)})
	}
	return state
}

func TestStatePastTheLibrarysDefaultLimit(t *testing.T) {
	state := wideState(1<<17 + 1)
	if got := must(codec.DecodeState(must(state.Encode()).Bytes)); !slices.Equal(got.Entries, state.Entries) {
		t.Error("the entries came back changed")
	}
}

func TestArtifactsAtEachLengthBoundary(t *testing.T) {
	for _, n := range []int{0, 23, 24, 255, 256, 65535, 65536} {
		content := bytes.Repeat([]byte{'x'}, n)
		want := envelopeOf(codec.TypeArtifact, tree{"content": content})
		if object := must(codec.NewArtifact(content)); !bytes.Equal(object.Bytes, want) || object.ID != codec.Sum(want) {
			t.Errorf("%d bytes: wrong envelope or ID", n)
		}
		if codec.ArtifactContentSize(len(want)) != n || !bytes.Equal(must(codec.ArtifactContent(want)), content) {
			t.Errorf("%d bytes: wrong content", n)
		}
	}
}

func TestLargestArtifactInPlace(t *testing.T) {
	buf := make([]byte, codec.MaxSize+1)
	object := must(codec.ArtifactInPlace(buf, codec.MaxContentSize))
	if content := must(codec.ArtifactContent(object.Bytes)); len(object.Bytes) != codec.MaxSize || &content[0] != &buf[codec.ArtifactHeadroom] {
		t.Errorf("the envelope has %d bytes, or its content has moved", len(object.Bytes))
	}
	_, err := codec.ArtifactInPlace(buf, codec.MaxContentSize+1)
	wantError(t, err, fault.ErrTooLarge, "64 MiB")
	_, err = codec.ArtifactInPlace(make([]byte, 50), 2)
	wantError(t, err, fault.Invalid, "cannot hold")
}
