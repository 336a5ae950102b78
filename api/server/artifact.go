package server

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/store"
)

func (s *server) putArtifact(c *call) error {
	pin, err := c.flag("pin", true)
	if err != nil {
		return err
	}
	if strings.HasPrefix(c.request.Header.Get("Content-Type"), "multipart/") {
		return fault.Errorf(fault.Invalid, "the body is a form, which would be stored with its wrapping: send the file's bytes alone, as curl --data-binary @FILE does")
	}
	content, size := io.Reader(c), c.request.ContentLength
	if size == unknownLength {
		// Look before waiting for memory: most such bodies are small.
		start := make([]byte, store.FreeSize)
		n, err := c.fill(start)
		if err != nil {
			return err
		}
		content, size = io.MultiReader(bytes.NewReader(start[:n]), c), codec.PartSize
		if c.bodyEnded {
			size = int64(n)
		}
	}
	grant, err := s.repo.Memory().Admit(c.ctx, int(min(size, codec.PartSize)))
	if err != nil {
		return err
	}
	defer grant.Release()
	root, err := new(graph.Cutter).Cut(content, min(size, codec.PartSize), func(part codec.Object) error {
		_, err := s.storeOne(c.ctx, part, false)
		return err
	})
	if err != nil {
		return err
	}
	if _, err := s.storeOne(c.ctx, root, pin); err != nil {
		return err
	}
	return reply(c, api.Stored{ID: root.ID})
}

func (s *server) getArtifact(c *call) error {
	id, err := codec.ParseID(c.param("{id}"))
	if err != nil {
		return err
	}
	size, err := s.contentSize(c.ctx, id)
	if err != nil {
		return err
	}
	c.begin(http.StatusOK, api.MediaBytes, size)
	if c.request.Method == http.MethodHead && size != unknownLength {
		return nil
	}
	return graph.ReadContent(c.ctx, s.repo, id, c)
}

// contentSize is unknownLength for an object that has no content, or is absent.
func (s *server) contentSize(ctx context.Context, id codec.ID) (int64, error) {
	var root store.Info
	if err := s.eachInfo(ctx, []codec.ID{id}, func(info store.Info) { root = info }); err != nil {
		return 0, err
	}
	if root.Type == codec.TypeArtifact {
		return int64(codec.ArtifactContentSize(root.Size)), nil
	}
	if root.Type != codec.TypeParts {
		return unknownLength, nil
	}
	var size int64
	err := s.repo.GetObjects(ctx, []codec.ID{id}, func(_ int, envelope []byte, err error) error {
		if err != nil {
			return err
		}
		file, err := codec.DecodeParts(envelope)
		for _, part := range file.Parts {
			size += int64(part.Size)
		}
		return err
	})
	return size, err
}
