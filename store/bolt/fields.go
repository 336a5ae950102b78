package bolt

import (
	"encoding/binary"
	"math"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

// encoder appends the fields that changes and catalogue values are made of.
type encoder []byte

func (e encoder) uint(n uint64) encoder    { return binary.AppendUvarint(e, n) }
func (e encoder) time(nanos int64) encoder { return binary.LittleEndian.AppendUint64(e, uint64(nanos)) }
func (e encoder) id(id codec.ID) encoder   { return append(e, id[:]...) }
func (e encoder) text(s string) encoder    { return append(e.uint(uint64(len(s))), s...) }
func (e encoder) bytes(b []byte) encoder   { return append(e.uint(uint64(len(b))), b...) }

func (e encoder) bool(b bool) encoder {
	if b {
		return append(e, 1)
	}
	return append(e, 0)
}

// decoder reads what an encoder wrote. After a bad field all read as zero.
type decoder struct {
	rest   string
	failed bool
}

func (d *decoder) fail() { d.rest, d.failed = "", true }

func (d *decoder) err() error {
	if d.failed {
		return fault.Errorf(fault.Corrupt, "stored data passes its checksum but cannot be read")
	}
	return nil
}

func (d *decoder) take(n uint64) string {
	if n > uint64(len(d.rest)) {
		d.fail()
		return ""
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) uint() uint64 {
	value, n := binary.Uvarint([]byte(d.rest[:min(len(d.rest), binary.MaxVarintLen64)]))
	if n <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[n:]
	return value
}

func (d *decoder) uint32() uint32 {
	value := d.uint()
	if value > math.MaxUint32 {
		d.fail()
		return 0
	}
	return uint32(value)
}

func (d *decoder) bool() bool   { return d.uint() != 0 }
func (d *decoder) text() string { return d.take(d.uint()) }

func (d *decoder) time() int64 {
	var b [8]byte
	copy(b[:], d.take(uint64(len(b))))
	return int64(binary.LittleEndian.Uint64(b[:]))
}

func (d *decoder) id() (id codec.ID) {
	copy(id[:], d.take(uint64(len(id))))
	return id
}
