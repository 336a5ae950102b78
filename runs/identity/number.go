package identity

import (
	"cmp"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/cairn/cairn/codec/fault"
)

// MaxRadixLength is the most characters in a binary, octal or hex integer,
// since no way to turn one into decimal takes linear time. Decimal numbers are
// worked on as text, and may have any length.
const MaxRadixLength = 1 << 16

// exactInteger returns an integer, without underscores, in plain decimal.
func exactInteger(text string) (string, error) {
	minus, digits := cutSign(text)
	if isDigits(digits) && digits[0] != '0' {
		return minus + digits, nil
	}
	if strings.HasPrefix(digits, "0") {
		if len(digits) > MaxRadixLength {
			return "", fault.Errorf(fault.ErrTooLarge, "a binary, octal or hex integer may have at most %d characters; write it in decimal", MaxRadixLength)
		}
		if n, ok := new(big.Int).SetString(text, 0); ok {
			return n.String(), nil
		}
	}
	return "", fault.Errorf(fault.Invalid, "%.80q is not an integer", text)
}

// exactDecimal reads a decimal number as a coefficient with no zero at either
// end, and a power of ten. Zero is 0 or -0, to the power 0.
func exactDecimal(text string) (coefficient, exponent string, ok bool) {
	minus, mantissa := cutSign(text)
	exponent = "0"
	if at := strings.IndexAny(mantissa, "eE"); at >= 0 {
		mantissa, exponent = mantissa[:at], mantissa[at+1:]
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := whole + fraction
	if _, power := cutSign(exponent); !isDigits(digits) || !isDigits(power) {
		return "", "", false
	}
	trimmed := strings.TrimRight(digits, "0")
	if trimmed == "" {
		return minus + "0", "0", true
	}
	return minus + strings.TrimLeft(trimmed, "0"), addSmall(exponent, int64(len(digits)-len(trimmed)-len(fraction))), true
}

// addSmall adds a number of under 18 digits to a decimal integer of any length.
func addSmall(integer string, small int64) string {
	const lowDigits, lowLimit = 18, 1e18
	minus, digits := cutSign(integer)
	digits = strings.TrimLeft(digits, "0")
	split := max(0, len(digits)-lowDigits)
	low, _ := strconv.ParseInt(cmp.Or(digits[split:], "0"), 10, 64) // 18 digits always fit
	if split == 0 {
		if minus != "" {
			low = -low
		}
		return strconv.FormatInt(low+small, 10)
	}
	// The sum keeps the sign of so long an integer. The extra 0 takes a last carry.
	high := []byte("0" + digits[:split])
	if minus != "" {
		small = -small
	}
	at := len(high) - 1
	switch low += small; {
	case low >= lowLimit:
		for low -= lowLimit; high[at] == '9'; at-- {
			high[at] = '0'
		}
		high[at]++
	case low < 0:
		for low += lowLimit; high[at] == '0'; at-- {
			high[at] = '9'
		}
		high[at]--
	}
	return minus + strings.TrimLeft(fmt.Sprintf("%s%0*d", high, lowDigits, low), "0")
}

// cutSign takes off a sign, and returns it if it is a minus.
func cutSign(text string) (minus, rest string) {
	if rest, found := strings.CutPrefix(text, "-"); found {
		return "-", rest
	}
	return "", strings.TrimPrefix(text, "+")
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
