package codec

import (
	"encoding/base64"
	"io"
	"unicode/utf8"

	"github.com/cairn/cairn/codec/fault"
)

// NewJSONReader reads JSON views, in strict UTF-8, and returns their envelopes.
// The views follow one another, in any layout, or are the elements of one array.
// An error in the text gives its line and column.
func NewJSONReader(r io.Reader, grow GrowFunc) Reader {
	return &jsonReader{lexer: lexer{source: r, buf: make([]byte, 0, 32<<10)}, draft: draft{grow: grow}}
}

type jsonReader struct {
	lexer
	draft            draft
	started, inArray bool
	undecoded        []byte // base64
	err              error
}

func (r *jsonReader) Next() (envelope []byte, err error) {
	if r.err == nil {
		r.draft.reset()
		envelope, r.err = r.next()
	}
	if r.err != nil || r.draft.admitted > smallItem {
		r.draft = draft{grow: r.draft.grow}
	}
	return envelope, r.err
}

func (r *jsonReader) next() ([]byte, error) {
	if err := r.findView(); err != nil {
		return nil, err
	}
	if err := r.value(0); err != nil {
		return nil, err
	}
	envelope, err := r.draft.finish()
	return envelope, r.placed(err)
}

// findView moves to the start of the next view, or returns io.EOF.
func (r *jsonReader) findView() error {
	first := !r.started
	if first {
		r.started, r.inArray = true, r.accept('[')
	}
	switch {
	case r.inArray && r.accept(']'):
		if r.token(); !r.atCleanEnd() {
			return r.unexpected("nothing after the array of envelopes")
		}
		return io.EOF
	case r.inArray && !first && !r.accept(','):
		return r.unexpected("',' or ']'")
	case r.token() == '{':
		return nil
	case !r.inArray && r.atCleanEnd():
		return io.EOF
	}
	err := r.unexpected("a JSON object of data, type and version")
	if r.peek() == endOfInput {
		return err
	}
	return fault.Errorf(ErrNotEnvelope, "not an envelope: %w", err)
}

// placed gives the present position to an error of the draft.
func (r *jsonReader) placed(err error) error {
	if err == nil {
		return nil
	}
	return r.position().wrap(err)
}

func (r *jsonReader) value(depth int) error {
	next := r.token()
	if depth > MaxDepth && next != endOfInput {
		return r.placed(errTooDeep)
	}
	switch {
	case next == '{':
		return r.object(depth)
	case next == '[':
		return r.array(depth)
	case next == '"':
		start, err := r.openText()
		if err != nil {
			return err
		}
		return r.placed(r.draft.closeString(start))
	case next >= '0' && next <= '9' || next == '-':
		number, err := r.number()
		if err != nil {
			return err
		}
		return r.placed(r.draft.head(majorUint, number))
	case next == 't':
		return r.simple("true", encodedTrue)
	case next == 'f':
		return r.simple("false", encodedFalse)
	case next == 'n':
		return r.simple("null", encodedNull)
	}
	return r.unexpected("a value")
}

func (r *jsonReader) simple(word string, encoded byte) error {
	if err := r.literal(word); err != nil {
		return err
	}
	return r.placed(r.draft.write([]byte{encoded}))
}

// openText reads a string into the draft, and leaves it to be closed.
func (r *jsonReader) openText() (start int, err error) {
	at := r.position()
	r.pos++
	start, err = r.draft.open(majorText)
	for last := false; err == nil && !last; {
		var piece []byte
		if piece, last, err = r.stringPiece(); err != nil {
			return 0, err
		}
		err = r.draft.write(piece)
	}
	if err != nil {
		return 0, at.wrap(err)
	}
	if !utf8.Valid(r.draft.buf[start+1:]) {
		return 0, at.invalid("the string is not UTF-8")
	}
	return start, nil
}

func (r *jsonReader) array(depth int) error {
	r.pos++
	start, err := r.draft.open(majorArray)
	if err != nil {
		return r.placed(err)
	}
	count := 0
	for ; !r.accept(']'); count++ {
		if count > 0 && !r.accept(',') {
			return r.unexpected("',' or ']'")
		}
		if err := r.value(depth + 1); err != nil {
			return err
		}
	}
	return r.placed(r.draft.closeContainer(start, count, nil))
}

func (r *jsonReader) object(depth int) error {
	at := r.position()
	r.pos++
	start, err := r.draft.open(majorMap)
	if err != nil {
		return r.placed(err)
	}
	for first := true; r.token() != '}'; first = false {
		if !first && !r.accept(',') {
			return r.unexpected("',' or '}'")
		}
		member := len(r.draft.buf)
		isBytes, err := r.key(first)
		if err != nil {
			return err
		}
		if isBytes {
			r.draft.buf = r.draft.buf[:start]
			return r.bytes()
		}
		if !r.draft.addMember(start, member, depth) {
			break // for closeMap to name the key
		}
		if err := r.value(depth + 1); err != nil {
			return err
		}
	}
	if err := r.draft.closeMap(start, depth); err != nil {
		return at.wrap(err)
	}
	r.pos++
	return nil
}

// key reads a name and its colon. isBytes says that the object stands for bytes.
func (r *jsonReader) key(first bool) (isBytes bool, err error) {
	if r.token() != '"' {
		return false, r.unexpected("a name in double quotes")
	}
	at := r.position()
	start, err := r.openText()
	if err != nil {
		return false, err
	}
	switch name := r.draft.buf[start+1:]; {
	case len(name) == 0 || name[0] != '$':
	case len(name) > 1 && name[1] == '$':
		r.draft.buf = append(r.draft.buf[:start+1], name[1:]...)
	case string(name) != bytesKey:
		return false, at.invalid(`a name that starts with "$" needs another in front: write %s`, quote(append([]byte("$"), name[:min(len(name), quoteLimit)]...)))
	case !first:
		return false, at.invalid(`"$bytes" must be the only name in its object; for a key of that name, write "$$bytes"`)
	default:
		isBytes = true
	}
	if !r.accept(':') {
		return false, r.unexpected("':'")
	}
	return isBytes, r.placed(r.draft.closeString(start))
}

var (
	strictBase64 = base64.StdEncoding.Strict()
	errNotBase64 = fault.Errorf(fault.Invalid, `"$bytes" must hold standard base64, padded and without line breaks`)
)

// bytes reads the rest of an object that stands for bytes.
func (r *jsonReader) bytes() error {
	if r.token() != '"' {
		return r.unexpected(`a string of base64 after "$bytes"`)
	}
	at := r.position()
	r.pos++
	start, err := r.draft.open(majorBytes)
	r.undecoded = r.undecoded[:0]
	for last := false; err == nil && !last; {
		var piece []byte
		if piece, last, err = r.stringPiece(); err != nil {
			return err
		}
		err = r.decodeBase64(piece, last)
	}
	if err == nil {
		err = r.draft.closeString(start)
	}
	if err != nil {
		return at.wrap(err)
	}
	if !r.accept('}') {
		return r.unexpected(`'}', as "$bytes" must be the only name in its object`)
	}
	return nil
}

// decodeBase64 adds a piece of base64 to the draft. Until the last piece it
// holds back what may be the final, padded group.
func (r *jsonReader) decodeBase64(piece []byte, last bool) error {
	r.undecoded = append(r.undecoded, piece...)
	ready := len(r.undecoded)
	if !last {
		ready = max(ready-1, 0) &^ 3
	}
	most := ready / 4 * 3
	if err := r.draft.reserve(most); err != nil {
		return err
	}
	if ready%4 != 0 {
		return errNotBase64
	}
	buf := r.draft.buf
	n, err := strictBase64.Decode(buf[len(buf):len(buf)+most], r.undecoded[:ready])
	// The decoder skips line breaks, which shows in the length.
	if err != nil || strictBase64.EncodedLen(n) != ready || !last && n != most {
		return errNotBase64
	}
	r.draft.buf = buf[:len(buf)+n]
	r.undecoded = append(r.undecoded[:0], r.undecoded[ready:]...)
	return nil
}
