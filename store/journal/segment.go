package journal

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/cairn/cairn/codec/fault"
)

const (
	magic = "CAIRNJNL"
	// preambleSize covers the magic, the format and their checksum, which
	// keep their place in every format.
	preambleSize = 16
	headerSize   = 48
	namePattern  = "%08d-%d.seg"
)

var (
	order      = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// header starts a segment.
type header struct {
	repository [16]byte
	number     uint32
	generation uint32
	// salt is random, so that nobody can store content that passes for frames.
	salt uint32
}

func (h header) name() string { return fmt.Sprintf(namePattern, h.number, h.generation) }

func (h header) encode() []byte {
	b := order.AppendUint32([]byte(magic), Format)
	b = order.AppendUint32(b, checksum(b))
	b = append(b, h.repository[:]...)
	b = order.AppendUint32(b, h.number)
	b = order.AppendUint32(b, h.generation)
	b = order.AppendUint32(b, h.salt)
	return order.AppendUint32(b, checksum(b))
}

func endsInChecksum(b []byte) bool { return checksum(b[:len(b)-4]) == order.Uint32(b[len(b)-4:]) }

// segment is an open segment file.
type segment struct {
	header
	file File
	size int64 // when it was opened
}

// damaged reports damage at an offset of the segment.
func (h header) damaged(offset int64, what string) error {
	return fault.Errorf(fault.Corrupt, "journal segment %s is damaged at byte %d: %s", h.name(), offset, what)
}

func missingSegment(number uint32) error {
	return fault.Errorf(fault.Corrupt, "journal segment %d (journal/%08d-*.seg) is missing", number, number)
}

// listSegments returns the highest generation of each segment.
func listSegments(dir FS) ([]uint32, error) {
	names, err := dir.List()
	if err != nil {
		return nil, err
	}
	found := map[uint32]uint32{}
	for _, name := range names {
		var h header
		if _, err := fmt.Sscanf(name, "%d-%d.seg", &h.number, &h.generation); err == nil && h.name() == name {
			found[h.number] = max(found[h.number], h.generation)
		}
	}
	generations := make([]uint32, max(len(found), 1))
	for i := range generations {
		var ok bool
		if generations[i], ok = found[uint32(i+1)]; !ok {
			return nil, missingSegment(uint32(i + 1))
		}
	}
	return generations, nil
}

// createSegment makes an empty segment, which appears whole or not at all.
func createSegment(dir FS, repository [16]byte, number uint32) (header, error) {
	var salt [4]byte
	rand.Read(salt[:])
	h := header{repository: repository, number: number, salt: order.Uint32(salt[:])}

	const temporary = "segment.new"
	file, err := dir.Open(temporary, Replace)
	if err != nil {
		return h, err
	}
	defer file.Close()
	if _, err := file.WriteAt(h.encode(), 0); err != nil {
		return h, err
	}
	if err := file.Sync(); err != nil {
		return h, err
	}
	if err := dir.Rename(temporary, h.name()); err != nil {
		return h, err
	}
	return h, dir.Sync()
}

func (j *Journal) openSegment(number uint32, mode Mode) (*segment, error) {
	generations := j.Generations()
	if int(number) > len(generations) {
		return nil, missingSegment(number)
	}
	s := &segment{header: header{repository: j.id, number: number, generation: generations[number-1]}}
	var err error
	if s.file, err = j.fs.Open(s.name(), mode); err != nil {
		return nil, err
	}
	if err := s.readHeader(); err != nil {
		_ = s.file.Close()
		return nil, err
	}
	return s, nil
}

// readHeader checks the file against what s.header expects, and completes it.
func (s *segment) readHeader() (err error) {
	if s.size, err = s.file.Size(); err != nil {
		return err
	}
	b := make([]byte, headerSize)
	if _, err := s.file.ReadAt(b, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if string(b[:len(magic)]) != magic || !endsInChecksum(b[:preambleSize]) {
		return s.damaged(0, "it does not start as a segment does")
	}
	if format := order.Uint32(b[len(magic):]); format > Format {
		return fmt.Errorf("%w: it is format %d and this cairn reads format %d; upgrade cairn", ErrNewerFormat, format, Format)
	}
	if !endsInChecksum(b) {
		return s.damaged(preambleSize, "its header fails its checksum")
	}
	found := header{[16]byte(b[16:]), order.Uint32(b[32:]), order.Uint32(b[36:]), order.Uint32(b[40:])}
	if s.repository != [16]byte{} && s.repository != found.repository {
		return s.damaged(preambleSize, "it belongs to another repository than the last segment")
	}
	if found.name() != s.name() {
		return s.damaged(preambleSize, "its header says that it is "+found.name())
	}
	s.header = found
	return nil
}
