package client

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/cairn/cairn/api"
)

// Import stores an archive's objects, chains and runs, once it has checked all of
// them. The archive is read from its start for each try.
func (c *Client) Import(ctx context.Context, archive io.ReadSeeker) (api.Transferred, error) {
	return call[api.Transferred](ctx, c, request{method: http.MethodPost, path: "/v1/import", contentType: api.MediaTar, stream: archive})
}

// ImportBackup is Import for a backup of the repository that wrote the archive. It
// also takes the refs, pins, event numbers, idempotency keys and trusted keys.
func (c *Client) ImportBackup(ctx context.Context, archive io.ReadSeeker) (api.Transferred, error) {
	return call[api.Transferred](ctx, c, request{method: http.MethodPost, path: "/v1/import/backup", contentType: api.MediaTar, stream: archive})
}

// Inventory writes what the repository has, for another's ExportMissing. With
// backup, it asks that one for a backup. Once it has written to w, it is not retried.
func (c *Client) Inventory(ctx context.Context, backup bool, w io.Writer) error {
	req := request{method: http.MethodGet, path: "/v1/inventory?backup=" + strconv.FormatBool(backup)}
	return c.download(ctx, req, &countingWriter{to: w}, func(body io.Reader) error {
		_, err := io.Copy(io.Discard, body)
		return err
	})
}

// ExportMissing is Export of all that an Inventory lacks.
func (c *Client) ExportMissing(ctx context.Context, inventory io.ReadSeeker, w io.Writer, progress func(objects, bytes int64)) error {
	req := request{method: http.MethodPost, path: "/v1/export/missing", contentType: api.MediaLines, stream: inventory}
	out := &countingWriter{to: w}
	return c.download(ctx, req, out, func(body io.Reader) error {
		_, err := followArchive(body, func(objects int64) {
			if progress != nil {
				progress(objects, out.written)
			}
		})
		return err
	})
}

// download copies to out what read takes of an answer, and retries only until out has something.
func (c *Client) download(ctx context.Context, req request, out *countingWriter, read func(io.Reader) error) error {
	var failure error
	err := c.do(ctx, req, func(answer *answer) error {
		err := read(io.TeeReader(answer, out))
		if err != nil && out.written > 0 {
			failure, err = err, errFinal
		}
		return err
	})
	return cmp.Or(failure, err)
}
