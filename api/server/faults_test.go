package server_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/server"
	"github.com/cairn/cairn/api/server/servertest"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

const shortStall = 400 * time.Millisecond

func startImpatient(t *testing.T) *servertest.Daemon {
	return servertest.Start(t, server.Config{StallTime: shortStall})
}

// admitted begins a put and returns once the daemon has memory for its body.
func admitted(t *testing.T, d *servertest.Daemon, id codec.ID, size int) *wire {
	t.Helper()
	w := dial(t, d).head("PUT /v1/objects/"+id.String(), size, "Expect: 100-continue")
	w.answer().is(t, 100)
	return w
}

func TestBrokenBodiesLeaveNothing(t *testing.T) {
	d, object := startImpatient(t), artifact(t, noise(1, 200<<10))
	var stalled []*wire
	for _, line := range []string{"PUT /v1/objects/" + object.ID.String(), "POST /v1/objects", "POST /v1/artifacts", "POST /v1/verify"} {
		half := object.Bytes[:100<<10]
		check(t, dial(t, d).head(line, len(object.Bytes)).send(half).Close())
		check(t, dial(t, d).head(line, -1).send(fmt.Appendf(nil, "%x\r\n%s\r\n", len(half), half)).Close())
		stalled = append(stalled, dial(t, d).head(line, len(object.Bytes)).send(half))
	}
	for _, w := range stalled {
		answer := w.answer()
		if answer.problem(t, 503, fault.Unavailable); answer.header.Get("Retry-After") == "" {
			t.Error("no Retry-After")
		}
	}
	expectCount(t, d, 0)
}

func TestTricklingAndSilentClientsAreDropped(t *testing.T) {
	d := startImpatient(t)
	silent := dial(t, d).send([]byte("GET /v1/sta"))
	trickling := admitted(t, d, codec.ID{}, 1<<20)
	go func() {
		for err := error(nil); err == nil; time.Sleep(shortStall / 20) {
			_, err = trickling.Write([]byte{0})
		}
	}()
	trickling.answer().problem(t, 503, fault.Unavailable)
	if _, err := silent.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("half a header: %v", err)
	}
}

func TestSmallRequestsPassStalledLargeOnes(t *testing.T) {
	d := servertest.Start(t, server.Config{StallTime: time.Hour})
	admitted(t, d, codec.ID{}, codec.MaxSize)
	admitted(t, d, codec.ID{}, codec.MaxSize)
	for range 12 {
		admitted(t, d, codec.ID{}, 4<<20)
	}
	object := artifact(t, noise(1, 1024))
	for line, body := range map[string][]byte{
		"PUT /v1/objects/" + object.ID.String(): object.Bytes, "POST /v1/objects": object.Bytes,
		"POST /v1/artifacts": noise(1, 1024), "POST /v1/objects/missing": idsBody(object.ID),
	} {
		if first, second := ask(t, d, line, body), askChunked(t, d, line, body); first.status > 201 || second.status > 201 {
			t.Errorf("%s: %s %s", line, first.body, second.body)
		}
	}
	ask(t, d, "GET /v1/objects/"+object.ID.String(), nil).is(t, 200)
}

// Each stalled reader holds memory that the put needs, and the put waits for
// longer than a stall may last.
func TestStalledReadersGiveWayToAWaitingPut(t *testing.T) {
	d := startImpatient(t)
	held, waiting := artifact(t, make([]byte, 48<<20)), artifact(t, make([]byte, 49<<20))
	check(t, d.Client.PutObjects(t.Context(), []codec.Object{held}, true))
	var readers []*wire
	for range 5 {
		readers = append(readers, dial(t, d).head("GET /v1/objects/"+held.ID.String(), 0))
	}
	_, err := readers[0].in.Peek(1)
	check(t, err)
	ask(t, d, "PUT /v1/objects/"+waiting.ID.String(), waiting.Bytes).is(t, 201)
	if !slices.ContainsFunc(readers, func(w *wire) bool { return w.answer().err != nil }) {
		t.Error("no reader was dropped")
	}
}

func flipBitIn(t *testing.T, dir string, content []byte) {
	t.Helper()
	segments, err := filepath.Glob(filepath.Join(dir, "journal", "*"))
	check(t, err)
	for _, segment := range segments {
		stored, err := os.ReadFile(segment)
		check(t, err)
		if at := bytes.Index(stored, content); at >= 0 {
			stored[at] ^= 1
			check(t, os.WriteFile(segment, stored, 0o600))
			return
		}
	}
	t.Fatal("the content is not in the journal")
}

func TestDamageIsNeverServedAndAPutHealsIt(t *testing.T) {
	d, ctx := start(t), t.Context()
	sound, damaged := artifact(t, noise(1, 200<<10)), artifact(t, noise(2, 1000))
	file, err := codec.Parts{Parts: []codec.Part{{ID: sound.ID, Size: 200 << 10}, {ID: damaged.ID, Size: 1000}}}.Encode()
	check(t, err)
	check(t, d.Client.PutObjects(ctx, []codec.Object{sound, damaged, file}, true))
	check(t, d.Stop())
	flipBitIn(t, d.Dir, noise(2, 1000)[500:600])
	d = servertest.Start(t, server.Config{Dir: d.Dir})

	ask(t, d, "GET /v1/objects/"+damaged.ID.String(), nil).problem(t, 500, fault.Corrupt)
	ask(t, d, "GET /v1/artifacts/"+damaged.ID.String(), nil).problem(t, 500, fault.Corrupt)
	ask(t, d, "POST /v1/objects/fetch", idsBody(damaged.ID, sound.ID)).problem(t, 500, fault.Corrupt)
	for _, late := range []answer{
		ask(t, d, "POST /v1/objects/fetch", idsBody(sound.ID, damaged.ID)),
		ask(t, d, "GET /v1/artifacts/"+file.ID.String(), nil),
	} {
		if late.err == nil {
			t.Errorf("a failed stream looks complete: %d with %d bytes", late.status, len(late.body))
		}
	}
	var codes []fault.Code
	check(t, d.Client.GetObjects(ctx, []codec.ID{damaged.ID, {}, sound.ID}, func(_ int, _ []byte, err error) error {
		codes = append(codes, fault.CodeOf(err))
		return nil
	}))
	if !slices.Equal(codes, []fault.Code{fault.Corrupt, fault.NotFound, ""}) {
		t.Errorf("fetched with the codes %q", codes)
	}
	report, err := d.Client.Verify(ctx, api.VerifyRequest{Roots: []codec.ID{file.ID}})
	if err != nil || report.OK || report.Findings[0].Code != "corrupt" || report.Findings[0].ID != damaged.ID {
		t.Errorf("verify: %+v, %v", report, err)
	}
	if missing, err := d.Client.Missing(ctx, []codec.ID{sound.ID, damaged.ID}); err != nil || !slices.Equal(missing, []codec.ID{damaged.ID}) {
		t.Errorf("missing: %v, %v", missing, err)
	}

	_, err = d.Client.Put(ctx, damaged.Bytes)
	check(t, err)
	ask(t, d, "GET /v1/artifacts/"+file.ID.String(), nil).is(t, 200)
}
