package codec

import (
	"bufio"
	"encoding/base64"
	"encoding/hex"
	"io"
	"strconv"
	"sync"
	"unicode"
	"unicode/utf8"
)

// bytesKey is the one key of the JSON object that stands for bytes.
const bytesKey = "$bytes"

var viewBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 32<<10) }}

// WriteJSON writes an envelope's JSON view as one line, newline included. It
// writes nothing of an envelope that Parse would refuse. Control characters are
// escaped, so the view is safe on a terminal.
func WriteJSON(w io.Writer, envelope []byte) error {
	if _, _, err := scan(envelope, false); err != nil {
		return err
	}
	out := viewBuffers.Get().(*bufio.Writer)
	out.Reset(w)
	view := viewWriter{cursor: cursor{buf: envelope}, out: out}
	view.value()
	view.put("\n")
	err := out.Flush()
	out.Reset(nil)
	viewBuffers.Put(out)
	return err
}

// viewWriter leaves write errors to out, which keeps the first for Flush.
type viewWriter struct {
	cursor
	out *bufio.Writer
}

func (v *viewWriter) put(text string)      { _, _ = v.out.WriteString(text) }
func (v *viewWriter) putBytes(text []byte) { _, _ = v.out.Write(text) }

func (v *viewWriter) value() {
	first := v.buf[v.pos]
	switch kind, arg := v.head(); {
	case kind == majorUint:
		v.putBytes(strconv.AppendUint(v.out.AvailableBuffer(), arg, 10))
	case kind == majorBytes:
		v.put(`{"` + bytesKey + `":"`)
		v.base64(v.take(arg))
		v.put(`"}`)
	case kind == majorText:
		v.put(`"`)
		v.escaped(v.take(arg))
		v.put(`"`)
	case kind == majorArray:
		v.put("[")
		for i := range arg {
			if i > 0 {
				v.put(",")
			}
			v.value()
		}
		v.put("]")
	case kind == majorMap:
		v.put("{")
		for i := range arg {
			if i > 0 {
				v.put(",")
			}
			v.key(v.text())
			v.value()
		}
		v.put("}")
	case first == encodedNull:
		v.put("null")
	default:
		v.put(strconv.FormatBool(first == encodedTrue))
	}
}

func (v *viewWriter) key(key []byte) {
	v.put(`"`)
	if len(key) > 0 && key[0] == '$' {
		v.put("$")
	}
	v.escaped(key)
	v.put(`":`)
}

func (v *viewWriter) base64(content []byte) {
	for len(content) > 0 {
		if v.out.Available() < 4 && v.out.Flush() != nil {
			return
		}
		n := min(len(content), v.out.Available()/4*3)
		if _, err := v.out.Write(base64.StdEncoding.AppendEncode(v.out.AvailableBuffer(), content[:n])); err != nil {
			return
		}
		content = content[n:]
	}
}

var shortEscapes = [utf8.RuneSelf]string{'"': `\"`, '\\': `\\`, '\b': `\b`, '\f': `\f`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

func (v *viewWriter) escaped(text []byte) {
	written := 0
	for i := 0; i < len(text); {
		if b := text[i]; b >= ' ' && b <= '~' && b != '"' && b != '\\' {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		// Some tools that split lines also split at U+2028 and U+2029.
		if r < utf8.RuneSelf || unicode.IsControl(r) || r == '\u2028' || r == '\u2029' {
			v.putBytes(text[written:i])
			written = i + size
			if r < utf8.RuneSelf && shortEscapes[r] != "" {
				v.put(shortEscapes[r])
			} else {
				v.putBytes(hex.AppendEncode(append(v.out.AvailableBuffer(), `\u`...), []byte{byte(r >> 8), byte(r)}))
			}
		}
		i += size
	}
	v.putBytes(text[written:])
}
