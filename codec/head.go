package codec

import (
	"encoding/binary"
	"math"
)

// major is a CBOR major type, in the top three bits as it is encoded.
type major byte

const (
	majorUint major = iota << 5
	majorNegative
	majorBytes
	majorText
	majorArray
	majorMap
	majorTag
	majorSimple
)

const (
	encodedFalse = 0xf4
	encodedTrue  = 0xf5
	encodedNull  = 0xf6

	majorMask   = 0xe0
	inlineLimit = 24 // a smaller argument is part of the first byte
	indefinite  = 31
	maxHeadSize = 9
)

// headProblem says why a head is outside the AIP encoding.
type headProblem uint8

const (
	headOK headProblem = iota
	headCutShort
	headNegative
	headTag
	headFloat
	headSimple
	headIndefinite
	headReserved
	headOverlong
)

func (p headProblem) String() string {
	return [...]string{
		headCutShort:   "the object is cut short",
		headNegative:   "negative integers are not allowed",
		headTag:        "tags are not allowed",
		headFloat:      "floating-point numbers are not allowed",
		headSimple:     "the only simple values allowed are false, true and null",
		headIndefinite: "indefinite lengths are not allowed",
		headReserved:   "the byte is reserved in CBOR",
		headOverlong:   "the integer or length is not in its shortest form",
	}[p]
}

// readHead reads the head of the value at pos: its type, its argument (the
// number, or the length) and where the head ends.
func readHead(buf []byte, pos int) (kind major, arg uint64, end int, problem headProblem) {
	if pos >= len(buf) {
		return 0, 0, pos, headCutShort
	}
	first := buf[pos]
	kind, arg = major(first&majorMask), uint64(first&^majorMask)
	if problem := firstByteProblems[first]; problem != headOK || arg < inlineLimit {
		return kind, arg, pos + 1, problem
	}
	end = pos + 1 + 1<<(arg-inlineLimit)
	if end > len(buf) {
		return 0, 0, pos, headCutShort
	}
	arg = 0
	for _, b := range buf[pos+1 : end] {
		arg = arg<<8 | uint64(b)
	}
	if headSize(arg) != end-pos {
		problem = headOverlong
	}
	return kind, arg, end, problem
}

var firstByteProblems = func() (problems [256]headProblem) {
	for first := range problems {
		kind, arg := major(first&majorMask), first&^majorMask
		switch {
		case first == encodedFalse || first == encodedTrue || first == encodedNull:
		case kind == majorNegative:
			problems[first] = headNegative
		case kind == majorTag:
			problems[first] = headTag
		case kind == majorSimple && arg >= 25 && arg <= 27:
			problems[first] = headFloat
		case kind == majorSimple:
			problems[first] = headSimple
		case arg == indefinite && kind != majorUint:
			problems[first] = headIndefinite
		case arg > 27:
			problems[first] = headReserved
		}
	}
	return problems
}()

// headSize is the size of the shortest head that holds arg.
func headSize(arg uint64) int {
	switch {
	case arg < inlineLimit:
		return 1
	case arg <= math.MaxUint8:
		return 2
	case arg <= math.MaxUint16:
		return 3
	case arg <= math.MaxUint32:
		return 5
	}
	return maxHeadSize
}

func appendHead(dst []byte, kind major, arg uint64) []byte {
	switch headSize(arg) {
	case 1:
		return append(dst, byte(kind)|byte(arg))
	case 2:
		return append(dst, byte(kind)|24, byte(arg))
	case 3:
		return binary.BigEndian.AppendUint16(append(dst, byte(kind)|25), uint16(arg))
	case 5:
		return binary.BigEndian.AppendUint32(append(dst, byte(kind)|26), uint32(arg))
	}
	return binary.BigEndian.AppendUint64(append(dst, byte(kind)|27), arg)
}

func appendText(dst []byte, text string) []byte {
	return append(appendHead(dst, majorText, uint64(len(text))), text...)
}

// children is the number of values, keys too, that follow a head.
func children(kind major, length int) int {
	switch kind {
	case majorArray:
		return length
	case majorMap:
		return 2 * length
	}
	return 0
}

// smallIntegers counts the one-byte integers that start buf, up to limit. They
// are the most values that a byte of input can ask for, so it takes eight at a
// time.
func smallIntegers(buf []byte, limit int) int {
	const eachByte = 0x0101010101010101
	buf = buf[:min(limit, len(buf))]
	n := 0
	for ; n+8 <= len(buf); n += 8 {
		word := binary.LittleEndian.Uint64(buf[n:])
		if (word|(word+(32-inlineLimit)*eachByte))&(majorMask*eachByte) != 0 {
			break
		}
	}
	for n < len(buf) && buf[n] < inlineLimit {
		n++
	}
	return n
}

// cursor steps through bytes that are known to be well formed.
type cursor struct {
	buf []byte
	pos int
}

func (c *cursor) head() (kind major, arg uint64) {
	kind, arg, c.pos, _ = readHead(c.buf, c.pos)
	return kind, arg
}

func (c *cursor) take(n uint64) []byte {
	c.pos += int(n)
	return c.buf[c.pos-int(n) : c.pos]
}

func (c *cursor) text() []byte {
	_, n := c.head()
	return c.take(n)
}
