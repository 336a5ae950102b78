package server

import (
	"encoding/hex"
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

const spoolMemory = 2 << 20

// idSpool builds the answer to a bulk put, which can only be sent when the
// request has ended. A long one waits in a nameless file.
type idSpool struct {
	dir   string
	text  []byte
	file  *os.File
	begun bool
}

func (s *idSpool) add(objects []codec.Object) error {
	for i := range objects {
		if s.begun {
			s.text = append(s.text, ',')
		}
		s.text = append(hex.AppendEncode(append(s.text, '"'), objects[i].ID[:]), '"')
		s.begun = true
	}
	if len(s.text) < spoolMemory {
		return nil
	}
	err := s.spill()
	if errors.Is(err, syscall.ENOSPC) {
		return fault.Errorf(fault.NoSpace, "%w", err)
	}
	return err
}

func (s *idSpool) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, "spool-"); err != nil {
			return err
		}
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
	}
	_, err = s.file.Write(s.text)
	s.text = s.text[:0]
	return err
}

// writeJSON writes an api.IDs.
func (s *idSpool) writeJSON(w io.Writer) error {
	if _, err := io.WriteString(w, `{"ids":[`); err != nil {
		return err
	}
	if s.file != nil {
		if _, err := s.file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		if _, err := io.Copy(w, s.file); err != nil {
			return err
		}
	}
	_, err := w.Write(append(s.text, "]}\n"...))
	return err
}

func (s *idSpool) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}
