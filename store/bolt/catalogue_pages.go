package bolt

import (
	"encoding/binary"
	"io"

	"go.etcd.io/bbolt"
)

// The parts of bbolt's file format that hold page numbers.
const (
	pageHeaderSize    = 16 // number (8), flags (2), count (2), overflow pages (4)
	branchPage        = 0x01
	leafPage          = 0x02
	freelistPage      = 0x10
	branchElementSize = 16 // position (4), key size (4), child (8)
	metaRootAt        = 16 // after the header
	metaFreelistAt    = 32
	countInFirstID    = 0xffff
)

var (
	native      = binary.NativeEndian
	errBadPages = catalogueDamage("its pages do not form a tree")
)

// checkPages makes sure that no page is reached twice, or is both in use and
// free. The entries' sums cannot show either: a loop overflows bbolt's stack,
// which nothing recovers from, and a free page may hold intact old values.
// bbolt's own check reads every page; this one reads no leaves but one.
func checkPages(tx *bbolt.Tx, file io.ReaderAt) error {
	size := int64(tx.DB().Info().PageSize)
	p := pages{file: file, size: size, claimed: make([]bool, tx.Size()/size)}
	meta, err := p.read(uint64(tx.ID() % 2))
	if err != nil {
		return err
	}
	if err := p.claimFree(native.Uint64(meta.body[metaFreelistAt:])); err != nil {
		return err
	}
	if top, err := p.read(native.Uint64(meta.body[metaRootAt:])); err != nil || top.flags != leafPage {
		return errBadPages
	}
	bucket := tx.Bucket(bucketName)
	if bucket == nil {
		return errBadPages
	}
	if bucket.Root() == 0 {
		return nil // small enough to lie within the top page
	}
	for level := []uint64{uint64(bucket.Root())}; len(level) > 0 && err == nil; {
		level, err = p.claimLevel(level)
	}
	return err
}

type pages struct {
	file    io.ReaderAt
	size    int64
	claimed []bool
}

type page struct {
	flags uint16
	count int
	body  []byte
}

func (p *pages) claim(number uint64) bool {
	if number < 2 || number >= uint64(len(p.claimed)) || p.claimed[number] {
		return false
	}
	p.claimed[number] = true
	return true
}

func (p *pages) read(number uint64) (page, error) {
	var header [pageHeaderSize]byte
	if _, err := p.file.ReadAt(header[:], int64(number)*p.size); err != nil {
		return page{}, err
	}
	span := 1 + uint64(native.Uint32(header[12:]))
	if number+span > uint64(len(p.claimed)) {
		return page{}, errBadPages
	}
	read := page{native.Uint16(header[8:]), int(native.Uint16(header[10:])), make([]byte, int64(span)*p.size-pageHeaderSize)}
	_, err := p.file.ReadAt(read.body, int64(number)*p.size+pageHeaderSize)
	return read, err
}

func (p *pages) claimFree(number uint64) error {
	list, err := p.read(number)
	if err != nil {
		return err
	}
	count, ids := uint64(list.count), list.body
	if count == countInFirstID {
		count, ids = native.Uint64(ids), ids[8:]
	}
	if list.flags != freelistPage || count > uint64(len(ids)/8) || !p.claim(number) {
		return errBadPages
	}
	for i := range count {
		if !p.claim(native.Uint64(ids[8*i:])) {
			return errBadPages
		}
	}
	return nil
}

// claimLevel returns the children of one level of the tree. All leaves are on
// the same level.
func (p *pages) claimLevel(level []uint64) (children []uint64, err error) {
	for _, number := range level {
		if !p.claim(number) {
			return nil, errBadPages
		}
	}
	for i, number := range level {
		branch, err := p.read(number)
		if err != nil || i == 0 && branch.flags == leafPage {
			return nil, err
		}
		if branch.flags != branchPage || branch.count == 0 || branch.count > len(branch.body)/branchElementSize {
			return nil, errBadPages
		}
		for element := range branch.count {
			children = append(children, native.Uint64(branch.body[element*branchElementSize+8:]))
		}
	}
	return children, nil
}
