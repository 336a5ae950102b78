package run

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/codec/fault"
)

// Time is an instant, or absent, which is the zero value. Unlike with
// time.Time, year 1 is a time like any other, and == compares instants.
type Time struct {
	seconds int64
	nanos   int32
	present bool
}

// The Unix seconds that start year 1 and end year 9999.
const firstSecond, lastSecond = -62135596800, 253402300799

// At returns the instant of t.
func At(t time.Time) Time { return Time{t.Unix(), int32(t.Nanosecond()), true} }

// ParseTime reads RFC 3339 with any offset and up to nine fraction digits. The
// instant must lie in the years 1 to 9999, in UTC.
func ParseTime(text string) (Time, error) {
	upper := strings.ToUpper(text)
	parsed, err := time.Parse(time.RFC3339, upper)
	// Parse also takes a one-digit hour, a comma, and offsets of 24 hours or 60 minutes.
	if err != nil || upper[13] != ':' || upper[19] == ',' || !offsetInRange(upper) {
		return Time{}, fault.Errorf(fault.Invalid, "%.80q is not a time: want RFC 3339, as in 2027-01-02T03:04:05Z", text)
	}
	if fraction := upper[19:strings.LastIndexAny(upper, "Z+-")]; len(fraction) > len(".999999999") {
		return Time{}, fault.Errorf(fault.Invalid, "%.80q has more than nine fraction digits", text)
	}
	t := At(parsed)
	if !t.inRange() {
		return Time{}, fault.Errorf(fault.Invalid, "%q is outside the years 1 to 9999 in UTC", text)
	}
	return t, nil
}

func offsetInRange(text string) bool {
	offset := text[len(text)-len("00:00"):]
	return offset[4] == 'Z' || offset[:2] < "24" && offset[3:] < "60"
}

func (t Time) inRange() bool { return firstSecond <= t.seconds && t.seconds <= lastSecond }

// IsZero reports whether the time is absent.
func (t Time) IsZero() bool { return !t.present }

// UTC returns the instant of a time that is not absent.
func (t Time) UTC() time.Time { return time.Unix(t.seconds, int64(t.nanos)).UTC() }

// Compare orders two times that are not absent.
func (t Time) Compare(other Time) int {
	return cmp.Or(cmp.Compare(t.seconds, other.seconds), cmp.Compare(t.nanos, other.nanos))
}

func (t Time) Before(other Time) bool { return t.Compare(other) < 0 }

// String spells the time as JSON does, and an absent one as "".
func (t Time) String() string {
	text, _ := t.AppendText(nil)
	return string(text)
}

// AppendText writes UTC with nine fraction digits, and nothing for an absent time.
func (t Time) AppendText(dst []byte) ([]byte, error) {
	if t.IsZero() {
		return dst, nil
	}
	// This is codec.TimeLayout, by way of the one layout that package time makes fast.
	dst = t.UTC().AppendFormat(dst, time.RFC3339)
	point := len(dst) - len("Z")
	dst = strconv.AppendInt(dst[:point], 1e9+int64(t.nanos), 10)
	dst[point] = '.'
	return append(dst, 'Z'), nil
}

func (t Time) MarshalText() ([]byte, error) { return t.AppendText(nil) }

// UnmarshalText is ParseTime. On an error t is unchanged.
func (t *Time) UnmarshalText(text []byte) error {
	parsed, err := ParseTime(string(text))
	if err == nil {
		*t = parsed
	}
	return err
}
