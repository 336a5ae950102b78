package oer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/codec/fault"
)

const (
	// MaxDepth is how deep a document may nest, itself included (§4).
	MaxDepth = 64
	// MaxReceiptSize and MaxReceiptValues limit one receipt, in bytes and in
	// JSON values. They are ours, and let a document of any length stream.
	MaxReceiptSize   = 16 << 20
	MaxReceiptValues = 500_000

	// receiptDepth is how many containers hold a receipt in a vector document.
	receiptDepth = 4
)

var (
	errTooDeep  = fault.Errorf(fault.Invalid, "nesting is deeper than %d arrays and objects, counting those of a document", MaxDepth)
	errOverflow = fault.Errorf(fault.Invalid, "a number overflows binary64")
	errTrailing = fault.Errorf(fault.Invalid, "text follows the end of the JSON")
	errCutShort = fault.Errorf(fault.Invalid, "the JSON ends too soon")
	errTooLarge = fault.Errorf(fault.ErrTooLarge, "a receipt may take at most %d MiB and %d values", MaxReceiptSize>>20, MaxReceiptValues)
)

// place is where some text starts in its document.
type place struct {
	offset int64
	lines  int64 // line ends before it
	depth  int   // containers around it
}

// after returns the place that lies past the given text.
func (p place) after(text []byte) place {
	p.offset += int64(len(text))
	p.lines += int64(bytes.Count(text, []byte{'\n'}))
	return p
}

// refuse gives a broken rule its position.
func (p place) refuse(rule error) error {
	return fmt.Errorf("unreadable at line %d, byte %d: %w", p.lines+1, p.offset+1, rule)
}

// syntaxRule turns the decoder's complaint into the rule that was broken.
func syntaxRule(err *jsontext.SyntacticError) error {
	switch {
	case strings.Count(string(err.JSONPointer), "/") > MaxDepth:
		return errTooDeep
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errCutShort
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fault.Errorf(fault.Invalid, "the member name %q is repeated in one object", Clip(err.JSONPointer.LastToken()))
	default:
		return fault.Errorf(fault.Invalid, "not valid JSON: %w", err.Err)
	}
}

// parser builds values under the document profile of §4.
type parser struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
	source  string
	open    []value // the items of the containers being read
	values  int
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// parse reads one value. Names need no second look if Read has seen them.
func parse(data []byte, at place, namesChecked bool) (value, error) {
	if len(data) > MaxReceiptSize {
		return value{}, at.refuse(errTooLarge)
	}
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.input, p.source, p.open, p.values = *bytes.NewBuffer(data), string(data), p.open[:0], 0
	p.decoder.Reset(&p.input, jsontext.AllowDuplicateNames(namesChecked))

	v, err := p.value(at.depth)
	end := p.decoder.InputOffset()
	if err == nil {
		rest := bytes.TrimLeft(data[end:], " \t\r\n")
		if len(rest) == 0 {
			return v, nil
		}
		end, err = int64(len(data)-len(rest)), errTrailing
	} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		end, err = syntax.ByteOffset, syntaxRule(syntax)
	} else if errors.Is(err, io.EOF) {
		err = errCutShort
	}
	return value{}, at.after(data[:min(end, int64(len(data)))]).refuse(err)
}

func (p *parser) value(depth int) (value, error) {
	if p.values++; p.values > MaxReceiptValues {
		return value{}, errTooLarge
	}
	switch p.decoder.PeekKind() {
	case '{':
		return p.container(object, '}', depth+1)
	case '[':
		return p.container(array, ']', depth+1)
	default:
		return p.scalar()
	}
}

func (p *parser) scalar() (value, error) {
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return value{}, err
	}
	end := int(p.decoder.InputOffset())
	written := p.source[end-len(raw) : end]
	switch written[0] {
	case '"':
		if strings.IndexByte(written, '\\') < 0 {
			return value{kind: text, text: written[1 : len(written)-1]}, nil
		}
		unquoted, err := jsontext.AppendUnquote(nil, raw)
		return value{kind: text, text: string(unquoted)}, err
	case 'n':
		return value{kind: null, text: written}, nil
	case 't', 'f':
		return value{kind: boolean, text: written}, nil
	default:
		return value{kind: number, text: written}, checkFinite(written)
	}
}

func (p *parser) container(kind valueKind, closing jsontext.Kind, depth int) (value, error) {
	if depth > MaxDepth {
		return value{}, errTooDeep
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return value{}, err
	}
	first := len(p.open)
	for p.decoder.PeekKind() != closing {
		var name value
		var err error
		if kind == object {
			if name, err = p.scalar(); err != nil {
				return value{}, err
			}
		}
		item, err := p.value(depth)
		if err != nil {
			return value{}, err
		}
		item.name = name.text
		p.open = append(p.open, item)
	}
	_, err := p.decoder.ReadToken()
	items := slices.Clone(p.open[first:])
	p.open = p.open[:first]
	return value{kind: kind, items: items}, err
}

func checkFinite(number string) error {
	plainlySmall := len(number) < 300 && !strings.ContainsAny(number, "eE")
	if !plainlySmall && math.IsInf(nearestFloat(number), 0) {
		return errOverflow
	}
	return nil
}

// nearestFloat rounds a JSON number to binary64. ParseFloat loses count of very
// long integer parts and exponents, so it is given the form 0.DIGITSeN.
func nearestFloat(number string) float64 {
	unsigned, negative := strings.CutPrefix(number, "-")
	var exponent int64
	if e := strings.IndexAny(unsigned, "eE"); e >= 0 {
		// Out of range, ParseInt returns the nearest bound, which is as good.
		exponent, _ = strconv.ParseInt(unsigned[e+1:], 10, 48)
		unsigned = unsigned[:e]
	}
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	exponent = max(-1000, min(1000, exponent+int64(len(digits)-len(fraction))))
	// Its only possible error is overflow, and then it returns infinity.
	f, _ := strconv.ParseFloat("0."+digits+"0e"+strconv.FormatInt(exponent, 10), 64)
	if negative {
		return -f
	}
	return f
}
