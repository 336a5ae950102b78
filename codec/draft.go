package codec

import (
	"bytes"
	"slices"

	"github.com/cairn/cairn/codec/fault"
)

const (
	// A container up to this size is put right where it lies. Doing so to a
	// larger one would copy its content again at every level above it.
	inPlaceLimit = 4 << 10
	// draftSlack is room for what is written and then taken back: a "$bytes" key.
	draftSlack = 16
	// largeDraftNeed is the draft, its final copy, and an index of map members.
	largeDraftNeed = 3 * MaxSize
)

// draft builds an envelope from values whose lengths are known only at their
// ends, and whose keys come in any order.
//
// Each value gets one byte for its head. A large container that needs a longer
// head or another order is only marked, and finish puts all of those right in
// a single copy.
type draft struct {
	grow GrowFunc

	buf       []byte
	admitted  int // the length that buf may reach without asking
	postponed map[int]postponed
	members   [MaxDepth + 1][]uint32 // where each member of the open maps starts
	scratch   []byte
}

// postponed is a container that finish has to put right.
type postponed struct {
	count, end uint32
	order      []uint32 // where each member starts, sorted by key; nil if in order
}

func (d *draft) reset() {
	// Half of each allowance is left for the final copy.
	d.buf, d.admitted, d.postponed = d.buf[:0], smallItem/2, nil
}

// reserve makes room for n more bytes. An error says that the envelope is too
// large, or is that of grow.
func (d *draft) reserve(n int) error {
	if need := len(d.buf) + n; need > min(d.admitted, cap(d.buf)) {
		return d.enlarge(need)
	}
	return nil
}

func (d *draft) enlarge(need int) error {
	var err error
	switch {
	case need > MaxSize+draftSlack:
		err = errTooLarge
	case need <= d.admitted:
	case need <= mediumItem/2:
		d.admitted, err = mediumItem/2, d.grow.admit(mediumItem)
	default:
		d.admitted, err = MaxSize+draftSlack, d.grow.admit(largeDraftNeed)
	}
	if err == nil && need > cap(d.buf) {
		size := max(need, 4*cap(d.buf), 1<<10)
		if size > MaxSize/2 {
			size = d.admitted
		}
		d.buf = append(make([]byte, 0, min(size, d.admitted)), d.buf...)
	}
	return err
}

func (d *draft) write(piece []byte) error {
	err := d.reserve(len(piece))
	if err == nil {
		d.buf = append(d.buf, piece...)
	}
	return err
}

func (d *draft) head(kind major, arg uint64) error {
	err := d.reserve(headSize(arg))
	if err == nil {
		d.buf = appendHead(d.buf, kind, arg)
	}
	return err
}

// open starts a string or a container, and returns where.
func (d *draft) open(kind major) (start int, err error) {
	return len(d.buf), d.head(kind, 0)
}

// setLength completes the head at start, moving what follows if it must.
func (d *draft) setLength(start, length int) error {
	if extra := headSize(uint64(length)) - 1; extra > 0 {
		if err := d.reserve(extra); err != nil {
			return err
		}
		d.buf = d.buf[:len(d.buf)+extra]
		copy(d.buf[start+1+extra:], d.buf[start+1:])
	}
	appendHead(d.buf[:start], major(d.buf[start]), uint64(length))
	return nil
}

func (d *draft) closeString(start int) error { return d.setLength(start, len(d.buf)-start-1) }

// closeContainer ends the container at start. order is as in postponed.
func (d *draft) closeContainer(start, count int, order []uint32) error {
	if len(d.buf)-start > inPlaceLimit && (count >= inlineLimit || order != nil) {
		if d.postponed == nil {
			d.postponed = map[int]postponed{}
		}
		d.postponed[start] = postponed{uint32(count), uint32(len(d.buf)), order}
		d.buf[start] |= indefinite
		return nil
	}
	if order != nil {
		d.scratch = d.appendMembers(d.scratch[:0], order)
		copy(d.buf[start+1:], d.scratch)
	}
	return d.setLength(start, count)
}

// addMember notes a member of the map at start. It reports false once the map is
// sure to repeat a key, which bounds the index: fewer than 2^15 keys are shorter
// than three bytes, and a member with any other takes five.
func (d *draft) addMember(start, member, depth int) bool {
	d.members[depth] = append(d.members[depth], uint32(member))
	return len(d.members[depth]) <= 1<<15+(member-start)/5
}

// closeMap ends the map at start, whose members are in d.members[depth].
func (d *draft) closeMap(start, depth int) error {
	members := d.members[depth]
	key := func(at uint32) []byte { return (&cursor{d.buf, int(at)}).text() }
	byKey := func(a, b uint32) int { return compareKeys(key(a), key(b)) }
	var order []uint32
	if !slices.IsSortedFunc(members, byKey) {
		slices.SortFunc(members, byKey)
		order = members
	}
	for i := 1; i < len(members); i++ {
		if name := key(members[i]); bytes.Equal(key(members[i-1]), name) {
			return fault.Errorf(fault.Invalid, "the name %s is repeated in this object", quote(name))
		}
	}
	if d.members[depth] = members[:0]; order != nil && len(d.buf)-start > inPlaceLimit {
		d.members[depth] = nil // the postponed map keeps it
	}
	return d.closeContainer(start, len(members), order)
}

// finish returns the envelope.
func (d *draft) finish() ([]byte, error) {
	size := len(d.buf)
	for _, container := range d.postponed {
		size += headSize(uint64(container.count)) - 1
	}
	if size > MaxSize {
		return nil, errTooLarge
	}
	envelope := d.buf[:len(d.buf):len(d.buf)]
	if d.postponed != nil {
		envelope = d.appendValues(make([]byte, 0, size), 0, 1)
	} else if d.admitted > mediumItem && size < cap(d.buf)/2 {
		envelope = bytes.Clone(envelope) // the caller may keep it, and counts only its length
	}
	return envelope, nil
}

// appendValues appends the final form of count values, the first at pos.
func (d *draft) appendValues(dst []byte, pos, count int) []byte {
	c, copied := cursor{d.buf, pos}, pos
	for ; count > 0; count-- {
		start := c.pos
		switch kind, arg := c.head(); {
		case d.buf[start]&^majorMask == indefinite:
			container := d.postponed[start]
			dst = appendHead(append(dst, d.buf[copied:start]...), kind, uint64(container.count))
			if container.order != nil {
				dst = d.appendMembers(dst, container.order)
			} else {
				dst = d.appendValues(dst, c.pos, children(kind, int(container.count)))
			}
			c.pos, copied = int(container.end), int(container.end)
		case kind == majorBytes || kind == majorText:
			c.take(arg)
		default:
			count += children(kind, int(arg))
		}
	}
	return append(dst, d.buf[copied:c.pos]...)
}

func (d *draft) appendMembers(dst []byte, order []uint32) []byte {
	for _, member := range order {
		dst = d.appendValues(dst, int(member), 2)
	}
	return dst
}
