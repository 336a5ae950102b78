package server

import (
	"bufio"
	"encoding/binary"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/store"
)

func (s *server) fetchObjects(c *call) error {
	request, err := decode[api.FetchRequest](s, c)
	if err != nil {
		return err
	}
	if request.IDs == nil {
		return errRequired("ids")
	}
	length, write := int64(unknownLength), writeFrame
	if !request.Framed {
		write = writeEnvelope
		if length, err = s.totalSize(c, request.IDs); err != nil {
			return err
		}
	}
	c.begin(http.StatusOK, api.MediaSequence, length)
	out := bufio.NewWriterSize(c, min(store.FreeSize, 4096*len(request.IDs)))
	err = s.repo.GetObjects(c.ctx, request.IDs, func(_ int, envelope []byte, err error) error {
		return write(out, envelope, err)
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

// totalSize adds up envelopes that must all be stored.
func (s *server) totalSize(c *call, ids []codec.ID) (size int64, err error) {
	var absent []codec.ID
	err = s.eachInfo(c.ctx, ids, func(info store.Info) {
		if size += int64(info.Size); !info.Stored {
			absent = append(absent, info.ID)
		}
	})
	if err != nil {
		return 0, err
	}
	return size, errAbsent(absent)
}

func writeEnvelope(out *bufio.Writer, envelope []byte, err error) error {
	if err == nil {
		_, err = out.Write(envelope)
	}
	return err
}

func writeFrame(out *bufio.Writer, envelope []byte, err error) error {
	kind, payload := byte(api.FrameEnvelope), envelope
	if err != nil {
		kind = api.FrameProblem
		if payload, err = json.Marshal(problemOf(err), lenientText); err != nil {
			return err
		}
	}
	head := binary.BigEndian.AppendUint32(append(out.AvailableBuffer(), kind), uint32(len(payload)))
	if _, err := out.Write(head); err != nil {
		return err
	}
	_, err = out.Write(payload)
	return err
}
