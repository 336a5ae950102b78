package api

import "github.com/cairn/cairn/repo/archive/view"

// MediaTar is the media type of an archive.
const MediaTar = "application/x-tar"

// Exported says what an archive holds, as its manifest and its end.json do.
type Exported struct {
	view.Summary
	Size   int64        `json:"size"` // of the tar
	Ranges []view.Chain `json:"ranges"`
}
