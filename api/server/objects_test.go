package server_test

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/codectest"
	"github.com/cairn/cairn/codec/fault"
)

func TestVectors(t *testing.T) {
	d, vectors := start(t), codectest.Vectors(t)
	for _, v := range vectors.Invalid {
		problem := decoded[api.Problem](t, ask(t, d, "PUT /v1/objects/"+codec.Sum(v.Bytes).String(), v.Bytes))
		if !v.RefusedBy(&problem) {
			t.Errorf("%s: got %+v, want %s", v.Name, problem, v.Code)
		}
	}
	expectCount(t, d, 0)

	var views []byte
	var ids []codec.ID
	for _, v := range vectors.Valid {
		path := "/v1/objects/" + v.ID.String()
		ask(t, d, "PUT "+path, v.Bytes).is(t, 201)
		askChunked(t, d, "PUT "+path, v.Bytes).is(t, 200)
		if got := ask(t, d, "GET "+path, nil).is(t, 200).body; !bytes.Equal(got, v.Bytes) {
			t.Errorf("%s came back as %x", v.Name, got)
		}
		views = append(views, ask(t, d, "GET "+path, nil, "Accept: application/json").is(t, 200).body...)
		ids = append(ids, v.ID)
	}
	fromViews := ask(t, start(t), "POST /v1/objects", views, "Content-Type: application/x-ndjson").is(t, 200)
	if got := decoded[api.IDs](t, fromViews).IDs; !slices.Equal(got, ids) {
		t.Errorf("the JSON views gave %v", got)
	}

	for _, v := range vectors.Graphs {
		_, err := d.Client.Put(t.Context(), v.Bytes)
		if got := cmp.Or(string(fault.CodeOf(err)), "ok"); got != v.Put {
			t.Errorf("%s: put gave %v, want %s", v.Name, err, v.Put)
		}
		if err != nil {
			continue
		}
		report, err := d.Client.Verify(t.Context(), api.VerifyRequest{Roots: []codec.ID{v.ID}})
		check(t, err)
		if report.OK != (v.Finding == "") || !report.OK && report.Findings[0].Code != v.Finding {
			t.Errorf("%s: got %+v, want %q", v.Name, report, v.Finding)
		}
	}
}

func TestListByPin(t *testing.T) {
	d, pinned, loose := start(t), artifact(t, []byte("pinned")), artifact(t, []byte("loose"))
	ask(t, d, "POST /v1/objects", pinned.Bytes).is(t, 200)
	ask(t, d, "POST /v1/objects?pin=false", loose.Bytes).is(t, 200)
	for query, want := range map[string]codec.ID{"pinned=true": pinned.ID, "pinned=false": loose.ID} {
		got := decoded[api.Objects](t, ask(t, d, "GET /v1/objects?"+query, nil).is(t, 200)).Objects
		if len(got) != 1 || got[0].ID != want {
			t.Errorf("%s: got %+v, want only %s", query, got, want)
		}
	}
}

func TestBadRequests(t *testing.T) {
	d, object := start(t), artifact(t, []byte("x"))
	absent := strings.Repeat("0", 64)
	for _, c := range []struct {
		line, body string
		status     int
		code       fault.Code
	}{
		{"GET /", "", 404, fault.NotFound},
		{"GET /v1/objects/../status", "", 404, fault.NotFound},
		{"GET //v1/status", "", 404, fault.NotFound},
		{"DELETE /v1/status", "", 405, fault.Invalid},
		{"GET /v1/status", "body", 400, fault.Invalid},
		{"GET /v1/status?verbose=1", "", 400, fault.Invalid},
		{"GET /v1/objects/abc", "", 400, fault.Invalid},
		{"GET /v1/objects/" + absent, "", 404, fault.NotFound},
		{"GET /v1/artifacts/" + absent, "", 404, fault.NotFound},
		{"PUT /v1/objects/" + absent, string(object.Bytes), 400, fault.Invalid},
		{"POST /v1/objects?pin=maybe", string(object.Bytes), 400, fault.Invalid},
		{"POST /v1/objects?pin=true&pin=false", string(object.Bytes), 400, fault.Invalid},
		{"POST /v1/objects", string(object.Bytes[:9]), 400, fault.Invalid},
		{"GET /v1/objects?limit=0", "", 400, fault.Invalid},
		{"GET /v1/objects?limit=10001", "", 400, fault.Invalid},
		{"GET /v1/objects?prefix=xyz", "", 400, fault.Invalid},
		{"GET /v1/objects?after=12", "", 400, fault.Invalid},
		{"POST /v1/objects/missing", "", 400, fault.Invalid},
		{"POST /v1/objects/missing", `{}`, 400, fault.Invalid},
		{"POST /v1/objects/missing", `{"ids":[null]}`, 400, fault.Invalid},
		{"POST /v1/objects/missing", `{"ids":[],"ids":[]}`, 400, fault.Invalid},
		{"POST /v1/objects/missing", `{"ids":[],"more":1}`, 400, fault.Invalid},
		{"POST /v1/objects/missing", `{"ids":[]}{}`, 400, fault.Invalid},
		{"POST /v1/objects/missing", "{\"\xff\":1}", 400, fault.Invalid},
		{"POST /v1/objects/fetch", `{"ids":["` + absent + `"]}`, 404, fault.NotFound},
		{"POST /v1/verify", `{"roots":[]}`, 400, fault.Invalid},
		{"POST /v1/verify", `{"roots":["` + absent + `"],"max_path":-1}`, 400, fault.Invalid},
		{"POST /v1/verify", `{"roots":["` + absent + `"],"not_links":["x"]}`, 400, fault.Invalid},
		{"POST /v1/verify", `{"roots":["` + absent + `"]}`, 404, fault.NotFound},
	} {
		t.Run(fmt.Sprintf("%.40s", c.line), func(t *testing.T) {
			t.Log(ask(t, d, c.line, []byte(c.body)).problem(t, c.status, c.code).Detail)
		})
	}
	expectCount(t, d, 0)
}

func TestBulkPutKeepsOrderAcrossBatches(t *testing.T) {
	d := start(t)
	var objects []codec.Object
	var ids []codec.ID
	sizes := map[int]int{5: 100 << 10, 6: 3 << 20, 7: 5 << 20, 8: 5 << 20, 9000: 70 << 10}
	for i := range 35_000 { // enough for the answer to spill to disk
		objects = append(objects, artifact(t, noise(i, cmp.Or(sizes[i], 16))))
		ids = append(ids, objects[i].ID)
	}
	body := sequence(objects...)
	if got := decoded[api.IDs](t, askChunked(t, d, "POST /v1/objects", body).is(t, 200)).IDs; !slices.Equal(got, ids) {
		t.Fatalf("got %d IDs that differ from the %d sent", len(got), len(ids))
	}
	if got := ask(t, d, "POST /v1/objects/fetch", idsBody(ids...)).is(t, 200).body; !bytes.Equal(got, body) {
		t.Fatal("fetch gave other bytes")
	}
}

func TestBulkPutStopsAtTheFirstRefusal(t *testing.T) {
	absent := artifact(t, []byte("absent")).ID
	dangling, err := codec.State{Entries: []codec.Entry{{Name: "f", Kind: codec.KindFile, ID: absent}}}.Encode()
	check(t, err)
	var good []codec.Object
	for i := range 1000 {
		good = append(good, artifact(t, noise(i, 8<<10)))
	}
	for _, before := range []int{0, 3, 500} {
		d := start(t)
		body := slices.Concat(sequence(good[:before]...), dangling.Bytes, sequence(good[before:]...), []byte{0xff})
		problem := ask(t, d, "POST /v1/objects", body).problem(t, 422, fault.MissingLinks)
		if *problem.Stored != before || !slices.Equal(problem.Missing, []codec.ID{absent}) {
			t.Errorf("after %d objects: stored %d, missing %v", before, *problem.Stored, problem.Missing)
		}
		expectCount(t, d, before)

		body = slices.Concat(sequence(good[:before+1]...), []byte{0x01}, sequence(good...))
		if problem := ask(t, d, "POST /v1/objects", body).problem(t, 400, fault.Invalid); *problem.Stored != before+1 {
			t.Errorf("after %d objects: stored %d", before+1, *problem.Stored)
		}
		expectCount(t, d, before+1)
	}
}

func TestArtifactsPinOnlyTheirRoot(t *testing.T) {
	d := start(t)
	var roots []codec.ID
	for _, size := range []int{0, 1, 64 << 10, codec.PartSize, codec.PartSize + 1} {
		content := noise(size+size%7<<8, size)
		id := decoded[api.Stored](t, askChunked(t, d, "POST /v1/artifacts", content).is(t, 200)).ID
		again := decoded[api.Stored](t, ask(t, d, "POST /v1/artifacts?pin=false", content).is(t, 200)).ID
		got := ask(t, d, "GET /v1/artifacts/"+id.String(), nil).is(t, 200)
		if id != again || !bytes.Equal(got.body, content) || got.header.Get("Content-Length") != fmt.Sprint(size) {
			t.Errorf("%d bytes: IDs %s and %s, %d bytes back", size, id, again, len(got.body))
		}
		roots = append(roots, id)
	}
	for info, err := range d.Client.List(t.Context(), api.ListQuery{}) {
		if check(t, err); info.Pinned != slices.Contains(roots, info.ID) {
			t.Errorf("wrong pin: %+v", info)
		}
	}
	state, err := codec.State{}.Encode()
	check(t, err)
	ask(t, d, "PUT /v1/objects/"+state.ID.String(), state.Bytes).is(t, 201)
	ask(t, d, "GET /v1/artifacts/"+state.ID.String(), nil).problem(t, 400, fault.Invalid)
}

func TestCurl(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	d := start(t)
	curl := func(input []byte, path string, args ...string) string {
		command := exec.Command("curl", append(args, "-fsS", "--noproxy", "*", "--unix-socket", d.Socket, "http://localhost"+path)...)
		command.Stdin = bytes.NewReader(input)
		output, err := command.Output()
		check(t, err)
		return string(output)
	}
	content := noise(1, 2<<20) // large enough for Expect: 100-continue
	object := artifact(t, content)
	id := object.ID.String()
	for got, want := range map[*string]string{
		new(curl(content, "/v1/artifacts", "--data-binary", "@-")):       id,
		new(curl(object.Bytes, "/v1/objects/"+id, "-T", "-")):            id,
		new(curl(object.Bytes, "/v1/objects", "--data-binary", "@-")):    id,
		new(curl(nil, "/v1/artifacts/"+id)):                              string(content),
		new(curl(nil, "/v1/objects/"+id, "-I")):                          fmt.Sprint("Content-Length: ", len(object.Bytes)),
		new(curl(nil, "/v1/artifacts/"+id, "-I")):                        fmt.Sprint("Content-Length: ", len(content)),
		new(curl(nil, "/v1/verify", "-d", `{"roots":["`+id+`"]}`)):       `"ok":true`,
		new(curl(idsBody(object.ID), "/v1/objects/missing", "-d", "@-")): `{"missing":[]}`,
	} {
		if !strings.Contains(*got, want) {
			t.Errorf("got %.200q, want %.80q", *got, want)
		}
	}
}

func TestCommonCurlMistakesAreNamed(t *testing.T) {
	d := start(t)
	for _, mistake := range []struct{ line, contentType, body, hint string }{
		{"POST /v1/artifacts", "multipart/form-data; boundary=x", "--x--", "--data-binary"},
		{"POST /v1/objects", "application/x-www-form-urlencoded", `{"type":"a","version":1,"data":{}}`, "application/json"},
	} {
		refusal := ask(t, d, mistake.line, []byte(mistake.body), "Content-Type: "+mistake.contentType)
		if detail := refusal.problem(t, http.StatusBadRequest, fault.Invalid).Detail; !strings.Contains(detail, mistake.hint) {
			t.Errorf("%s: %s", mistake.line, detail)
		}
	}
}
