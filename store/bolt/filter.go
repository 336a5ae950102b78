package bolt

import (
	"hash/maphash"
	"sync/atomic"
)

// filter is a Bloom filter of a tail's keys. Most lookups are for keys that a
// tail lacks, and it answers those with one memory access, not a search.
//
// Bits are only ever set, so all the clones of a tail can share one filter.
type filter [1 << 16]atomic.Uint64 // about ten bits for each key of a full tail

var filterSeed = maphash.MakeSeed()

// place returns a key's word, and its four bits in it.
func (f *filter) place(key string) (*atomic.Uint64, uint64) {
	h := maphash.String(filterSeed, key)
	return &f[h>>48], 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63)
}

func (f *filter) add(key string) {
	word, bits := f.place(key)
	word.Or(bits)
}

func (f *filter) mayHold(key string) bool {
	word, bits := f.place(key)
	return word.Load()&bits == bits
}
