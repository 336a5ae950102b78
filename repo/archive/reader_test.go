package archive_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/repo/archive"
	"github.com/cairn/cairn/repo/archive/view"
)

func TestABrokenContainerIsRefusedInLittleMemory(t *testing.T) {
	good := sample(t).export(view.Selection{})
	files := unpack(good)
	n := len(files) // it ends with two chains, the runs and end.json
	with := func(at int, f file) []byte { return pack(slices.Insert(slices.Clone(files), at, f)...) }
	swapped := func(i, j int) []byte {
		changed := slices.Clone(files)
		changed[i], changed[j] = changed[j], changed[i]
		return pack(changed...)
	}
	manifest := func(old, replacement string) []byte {
		changed := slices.Clone(files)
		changed[0].content = bytes.Replace(files[0].content, []byte(old), []byte(replacement), 1)
		return pack(changed...)
	}
	header := func(h tar.Header) []byte {
		start := pack(files[0])
		out := bytes.NewBuffer(start[:len(start)-1024])
		must(0, tar.NewWriter(out).WriteHeader(&h))
		return append(out.Bytes(), make([]byte, 1024)...)
	}
	flipped := func(at int) []byte {
		changed := bytes.Clone(good)
		changed[at] ^= 1
		return changed
	}
	for name, c := range map[string]struct {
		data []byte
		says string
	}{
		"empty":              {nil, "not a Cairn archive"},
		"text":               {bytes.Repeat([]byte("text\n"), 1000), "not a Cairn archive"},
		"zeros":              {make([]byte, 10240), "not a Cairn archive"},
		"another tar":        {pack(file{"README", nil}), "not a Cairn archive"},
		"another manifest":   {pack(file{"manifest.json", []byte(`{"name":"x"}`)}), "not a Cairn archive"},
		"newer":              {manifest(`"version": 1`, `"version": 2, "more": 1`), "version 2"},
		"unknown member":     {manifest(`"version": 1`, `"version": 1, "more": 1`), "manifest.json cannot be read"},
		"chain outside":      {manifest(`chains/000001.json`, `../x`), "not the name of a chain's file"},
		"chain listed twice": {manifest(`chains/000002.json`, `chains/000001.json`), "listed twice"},
		"null root":          {manifest(`"roots": [`, `"roots": [null,`), "is not an ID"},
		"no end":             {pack(files[:n-1]...), "has no end.json"},
		"padded with zeros":  {append(bytes.Clone(good), make([]byte, 512)...), "padded with 512 bytes"},
		"two archives":       {slices.Concat(good, good), "padded"},
		"padding not zero":   {flipped(512 + len(files[0].content)), "padding"},
		"end not zero":       {flipped(len(good) - 1), "padded"},
		"damaged header":     {flipped(bytes.Index(good, []byte("objects/"))), "no plain tar header"},
		"manifest second":    {swapped(0, 1), "out of order"},
		"runs first":         {swapped(1, n-2), "out of order"},
		"chains swapped":     {swapped(n-4, n-3), "out of order"},
		"after the end":      {swapped(n-2, n-1), "out of order"},
		"parent directory":   {with(1, file{"../x", nil}), `"../x"`},
		"through objects":    {with(1, file{"objects/../../x", nil}), "which no archive has"},
		"through backup":     {with(n-1, file{"backup/../x", nil}), "which no archive has"},
		"no backup":          {with(n-1, file{"backup/x", nil}), "is no backup"},
		"object twice":       {with(3, files[1]), "listed twice"},
		"manifest twice":     {with(1, files[0]), "listed twice"},
		"runs twice":         {with(n-1, files[n-2]), "listed twice"},
		"symlink":            {header(tar.Header{Name: files[1].name, Typeflag: tar.TypeSymlink, Linkname: "x"}), "not a regular file"},
		"extended header":    {header(tar.Header{Name: files[1].name, PAXRecords: map[string]string{"comment": "x"}}), "no plain tar header"},
		"huge object":        {header(tar.Header{Name: files[1].name, Size: 1 << 40, Format: tar.FormatGNU}), "declares a size"},
		"huge chain":         {header(tar.Header{Name: files[n-3].name, Size: math.MaxInt64, Format: tar.FormatGNU}), "declares a size"},
		"large runs":         {header(tar.Header{Name: files[n-2].name, Size: archive.MaxEntrySize}), "declares a size"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := read(t, c.data)
		runtime.ReadMemStats(&after)
		if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), c.says) || after.TotalAlloc-before.TotalAlloc > 8<<20 {
			t.Errorf("%s: %v, after allocating %d bytes", name, err, after.TotalAlloc-before.TotalAlloc)
		}
	}
	for size := 512; size < len(good); size += 128 {
		if _, err := read(t, good[:size]); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("cut at %d: %v", size, err)
		}
	}
}

func TestChangedContentIsHandedOn(t *testing.T) {
	files := unpack(sample(t).export(view.Selection{}))
	n := len(files)
	for name, changed := range map[string][]file{
		"objects swapped": slices.Concat(files[:1], files[2:3], files[1:2], files[3:]),
		"object dropped":  slices.Concat(files[:1], files[2:]),
		"runs dropped":    slices.Concat(files[:n-2], files[n-1:]),
		"stray chain":     slices.Concat(files[:n-2], []file{{"chains/000009.json", nil}}, files[n-2:]),
		"end unreadable":  slices.Concat(files[:n-1], []file{{"end.json", []byte("{")}}),
	} {
		if len(must(read(t, pack(changed...))).Flaws()) == 0 {
			t.Errorf("%s: no flaw", name)
		}
	}

	files[1].content[5] ^= 1
	crowded := `{"invocations":[` + strings.Repeat("{},", 1<<19) + "{}]}\n"
	files[n-2].content = append([]byte("{\n{}\nnull\n{\"run\":\"x\",\"more\":1}\n"+crowded), files[n-2].content...)
	reader := must(read(t, pack(slices.Delete(slices.Clone(files), n-3, n-2)...)))
	ids := []codec.ID{must(codec.ParseID(strings.TrimPrefix(files[1].name, "objects/"))), {}, codec.Sum(files[2].content)}
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			var codes []fault.Code
			must(0, reader.GetObjects(t.Context(), ids, func(_ int, _ []byte, err error) error {
				codes = append(codes, fault.CodeOf(err))
				return nil
			}))
			var lines []int
			sound := 0
			for _, err := range reader.Runs(t.Context()) {
				if bad, ok := errors.AsType[*view.UnreadableRun](err); ok {
					lines = append(lines, bad.Line)
				} else if err == nil {
					sound++
				}
			}
			if !slices.Equal(codes, []fault.Code{fault.Corrupt, fault.NotFound, ""}) || !slices.Equal(lines, []int{1, 2, 3, 4, 5}) || sound != 8 {
				t.Errorf("objects gave %q; lines %v are unreadable, and %d sound", codes, lines, sound)
			}
		})
	}
	readers.Wait()
	if _, err := reader.OpenChain(t.Context(), reader.Manifest().Chains[1]); !errors.Is(err, fault.NotFound) {
		t.Errorf("a dropped chain gave %v", err)
	}
}

func FuzzRead(f *testing.F) {
	s := sample(f)
	f.Add(s.export(view.Selection{Run: "r7"}))
	f.Add(s.export(view.Selection{Run: "r8"}))
	f.Fuzz(func(t *testing.T, data []byte) {
		reader, err := read(t, data)
		if err != nil {
			if !errors.Is(err, fault.Invalid) {
				t.Fatal(err)
			}
			return
		}
		contents := map[string][]byte{}
		for _, f := range unpack(data) {
			contents[f.name] = f.content
		}
		for id := range reader.Objects() {
			must(0, reader.GetObjects(t.Context(), []codec.ID{id}, func(_ int, _ []byte, err error) error {
				if sound := codec.Sum(contents["objects/"+id.String()]) == id; sound != (err == nil) {
					t.Errorf("object %s: %v", id, err)
				}
				return nil
			}))
		}
		for _, chain := range reader.Manifest().Chains {
			if document, err := reader.OpenChain(t.Context(), chain); err == nil && !bytes.Equal(must(io.ReadAll(document)), contents[chain.File]) {
				t.Errorf("tar reads another %s", chain.File)
			}
		}
		var lines uint64
		for r, err := range reader.Runs(t.Context()) {
			if lines++; (err == nil) != (r.Run != nil) {
				t.Errorf("a run of %v with the error %v", r, err)
			}
		}
		if lines != reader.Summary().Runs {
			t.Errorf("%d runs were counted as %d", lines, reader.Summary().Runs)
		}
	})
}
