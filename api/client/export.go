package client

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/repo/archive/view"
)

// Export writes the archive of a selection to w. After an error, what w has is no
// archive; once it has written to w, it is not retried. progress may be nil, and
// is called with running totals.
func (c *Client) Export(ctx context.Context, selection view.Selection, w io.Writer, progress func(objects, bytes int64)) (exported api.Exported, _ error) {
	req, err := jsonRequest(http.MethodPost, "/v1/export", selection)
	if err != nil {
		return exported, err
	}
	var failure error
	err = c.do(ctx, req, func(answer *answer) (err error) {
		out := &countingWriter{to: w}
		exported, err = followArchive(io.TeeReader(answer, out), func(objects int64) {
			if progress != nil {
				progress(objects, out.written)
			}
		})
		if exported.Size = out.written; err != nil && out.written > 0 {
			failure, err = err, errFinal
		}
		return err
	})
	return exported, cmp.Or(failure, err)
}

type countingWriter struct {
	to      io.Writer
	written int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	n, err := w.to.Write(p)
	w.written += int64(n)
	return n, err
}

// followArchive reads an archive to its end, for what it says of itself.
func followArchive(stream io.Reader, progress func(objects int64)) (exported api.Exported, _ error) {
	buffered := bufio.NewReaderSize(stream, 256<<10)
	entries := tar.NewReader(buffered)
	for objects := int64(0); ; progress(objects) {
		header, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF):
			err = unreachable(io.ErrUnexpectedEOF)
		case err != nil:
		case strings.HasPrefix(header.Name, view.ObjectsPrefix):
			objects++
		case header.Name == view.ManifestName:
			var manifest struct {
				Chains []view.Chain `json:"chains"`
			}
			err = json.UnmarshalRead(entries, &manifest)
			exported.Ranges = manifest.Chains
		case header.Name == view.FailureName:
			var failure view.Failure
			if err = json.UnmarshalRead(entries, &failure); err == nil {
				return exported, api.NewProblem(fault.Errorf(failure.Code, "%s", failure.Detail))
			}
		case header.Name == view.EndName:
			if err = json.UnmarshalRead(entries, &exported.Summary); err == nil {
				_, err = io.Copy(io.Discard, buffered)
				return exported, err
			}
		}
		if err != nil {
			return exported, fmt.Errorf("export: %w", err)
		}
	}
}
