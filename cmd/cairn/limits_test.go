package main

import (
	"bytes"
	endian "encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/codec"
)

// envelopeWith returns the bytes of {data: {v: value}, type: "t", version: 1}.
func envelopeWith(value []byte) []byte {
	return slices.Concat([]byte("\xa3\x64data\xa1\x61v"), value, []byte("\x64type\x61t\x67version\x01"))
}

func TestSizeLimit(t *testing.T) {
	u := newUser(t)
	ofSize := func(size int) []byte {
		length := size - len(envelopeWith(nil)) - 5
		return envelopeWith(append(endian.BigEndian.AppendUint32([]byte{0x5a}, uint32(length)), make([]byte, length)...))
	}
	over := u.write("over", ofSize(67_108_865))
	u.expect(u.run(nil, "put", over), 5, "over, item 1")
	u.expect(u.run(nil, "hash", over), 5)
	if stored := u.ok("list"); stored != "" {
		t.Fatalf("a refused put stored %s", stored)
	}
	largest := ofSize(67_108_864)
	id := u.ok("put", u.write("largest", largest))
	if got := u.run(nil, "get", id); got.stdout != string(largest) {
		t.Fatalf("got back %d other bytes: %s", len(got.stdout), got.stderr)
	}
}

func TestDepthLimit(t *testing.T) {
	u := newUser(t)
	for depth, status := range map[int]int{64: 0, 65: 5} {
		arrays := depth - 2 // the envelope is at depth 0, and v at 2
		cbor := envelopeWith(append(bytes.Repeat([]byte{0x81}, arrays), 0))
		view := `{"type":"t","version":1,"data":{"v":` + strings.Repeat("[", arrays) + "0" + strings.Repeat("]", arrays) + "}}"
		fromCBOR := u.expect(u.run(cbor, "put", "-"), status)
		fromJSON := u.expect(u.run([]byte(view), "put", "--format", "json", "-"), status)
		if fromCBOR.stdout != fromJSON.stdout {
			t.Errorf("depth %d: CBOR gave %q and JSON %q", depth, fromCBOR.stdout, fromJSON.stdout)
		}
	}
	if objects := u.status().Objects; objects != 1 {
		t.Errorf("%d objects are stored, want 1", objects)
	}
}

// chain returns directories, each inside the next.
func (u *user) chain(edges int) []codec.Object {
	states := []codec.Object{u.must(codec.State{}.Encode())}
	for i := range edges {
		entry := codec.Entry{Name: "d", Kind: codec.KindDir, ID: states[i].ID}
		states = append(states, u.must(codec.State{Entries: []codec.Entry{entry}}.Encode()))
	}
	return states
}

func TestPathLimit(t *testing.T) {
	u := newUser(t)
	states := u.chain(4097)
	u.put(states...)
	u.contains(u.ok("verify", states[4096].ID.String()), "ok: 4,097 objects")
	u.expect(u.run(nil, "verify", states[4097].ID.String()), 5, "4096")
	u.ok("verify", "--max-path", "4097", states[4097].ID.String())
}

func TestFileLargerThanAnObject(t *testing.T) {
	u := newUser(t)
	content := bytes.Repeat(noise(1, 1000), 70_000)
	id := u.ok("add", u.write("large", content))
	if piped := u.expect(u.run(content, "add", "-"), 0); piped.stdout != id+"\n" {
		t.Errorf("stdin gave %s, and the file %s", piped.stdout, id)
	}
	if got := u.run(nil, "cat", id); got.stdout != string(content) {
		t.Errorf("got back %d other bytes: %s", len(got.stdout), got.stderr)
	}
}
