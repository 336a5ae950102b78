package identity_test

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs/identity"
)

func framed(kind, text string) string { return fmt.Sprintf("%s%d:%s", kind, len(text), text) }
func str(text string) string          { return framed("s", text) }
func integer(text string) string      { return framed("i", text) }
func float(text string) string        { return framed("f", text) }

func wantCanonical(t *testing.T, source, want string) {
	t.Helper()
	if got, err := identity.Canonical(source); err != nil || string(got) != want {
		t.Errorf("%.80q: got %.80q, %v; want %.80q", source, got, err, want)
	}
}

func wantRefusal(t *testing.T, source string, code fault.Code, words string) {
	t.Helper()
	if _, err := identity.Canonical(source); !errors.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Errorf("%.80q: got %v; want %s with %q", source, err, code, words)
	}
}

func TestValues(t *testing.T) {
	for rule, cases := range map[string]map[string]string{
		"quoted and block scalars are strings unless tagged": {
			`"1"`: str("1"), `'true'`: str("true"), "|-\n  1": str("1"), ">-\n  null": str("null"), `""`: str(""),
			`!!int "255"`: integer("255"), "!!int |-\n  7": integer("7"), "!!str 1": str("1"), `"<<"`: str("<<"), `"2026-1-2"`: str("2026-1-2"),
		},
		"a bare tag is ignored": {"! 1": integer("1"), `! "1"`: str("1"), "! []": "a0:"},
		"integers": {
			"010": integer("8"), "1__0": integer("10"), "-0": integer("0"), "+5": integer("5"), "0xfF": integer("255"), "0XFF": integer("255"),
			"-0o17": integer("-15"), "0O17": integer("15"), "0b11": integer("3"), "0B1_1": integer("3"), "00": integer("0"),
			"!!int 0x1_0000000000000000": integer("18446744073709551616"), "!!int -18446744073709551616": integer("-18446744073709551616"),
		},
		"untagged numbers have native ranges": {
			"18446744073709551615": integer("18446744073709551615"), "-9223372036854775808": integer("-9223372036854775808"),
			"18446744073709551616": float("18446744073709551616e0"), "+9223372036854775808": float("9223372036854775808e0"),
			"-9223372036854775809": float("-9223372036854775809e0"), "0x10000000000000000": str("0x10000000000000000"),
			"08": float("8e0"), "090": float("9e1"), "07777777777777777777777": float("7777777777777777777777e0"),
			"1e999": str("1e999"), "1e-999": float("1e-999"),
		},
		"words that stay strings": {
			"yes": str("yes"), "no": str("no"), "on": str("on"), "off": str("off"), "tRUE": str("tRUE"), "1:30": str("1:30"),
			"_1": str("_1"), "inf": str("inf"), "0x1p3": str("0x1p3"), "2026-02-30": str("2026-02-30"),
		},
		"floats": {
			"5.": float("5e0"), ".5": float("5e-1"), "1_000.0": float("1e3"), "!!float 3": float("3e0"), "!!float 010": float("1e1"),
			"12.50e-1": float("125e-2"), "+1.25": float("125e-2"), "-1.5E+003": float("-15e2"), "0.10000000000000000001": float("10000000000000000001e-20"),
			"0.0": float("0e0"), "-0.0": float("-0e0"), "-0.00e17": float("-0e0"), "!!float 1e999": float("1e999"), "1e-0": float("1e0"),
		},
		"booleans and null": {
			"true": "b1", "True": "b1", "TRUE": "b1", "false": "b0", "False": "b0", "FALSE": "b0", `!!bool "true"`: "b1",
			"null": "n", "Null": "n", "NULL": "n", "~": "n", "": "n", `!!null ""`: "n",
		},
		"line breaks and escapes": {
			"|\r\n  a\r\n  b\r\n": str("a\nb\n"), "|\r  a\r  b\r": str("a\nb\n"), "|\n  a\u0085  b\n": str("a\nb\n"), "|\n  a\u2028  b\n": str("a\u2028b\n"),
			`"\r\n"`: str("\r\n"), `"\uFEFF"`: str("\uFEFF"), `"\0"`: str("\x00"), "e\u0301": "s3:e\u0301", "\u00e9": "s2:\u00e9",
		},
		"collections": {
			"[2, 1]": "a2:i1:2i1:1", "!!seq []": "a0:", "!!map {}": "m0:", `{"<<": 1}`: "m1:s2:<<i1:1",
			"{b: 1, aa: 2}": "m2:s2:aai1:2s1:bi1:1", "{\U0001F600: 1, \uFF5E: 2}": "m2:s3:\uFF5Ei1:2s4:\U0001F600i1:1",
		},
	} {
		t.Run(rule, func(t *testing.T) {
			for value, want := range cases {
				wantCanonical(t, "v: "+value, "m1:s1:v"+want)
			}
		})
	}
}

func TestPresentationDoesNotCount(t *testing.T) {
	for _, source := range []string{
		"a: 1\nww: x", "\uFEFFa: 1\nww: x", "---\na: 1\nww: x\n...\n", "# note\r\nww: 'x' # more\r\na: 0x1\r\n", `{"ww": "x", a: 1}`,
		"%YAML 1.1\n%TAG !y! tag:yaml.org,2002:\n---\na: !y!int '1'\nww: x",
	} {
		wantCanonical(t, source, "m2:s1:ai1:1s2:wws1:x")
	}
}

func TestRefusedSources(t *testing.T) {
	for words, sources := range map[string][]string{
		"empty":             {"", "\n", "# only a comment\n", "\uFEFF"},
		"must be a mapping": {"[1]", "text", "---\n", "~"},
		"second document":   {"a: 1\n---\nb: 2", "a: 1\n---\n"},
		"anchors":           {"a: &x 1", "&x a: 1", "a: &x [1]\nb: *x", "&x {a: 1}", "b: &x 1\na: *x"},
		"merge key":         {"<<: {a: 1}", "a: <<"},
		"must be a string":  {"1: a", "true: a", "~: a", "[a]: b", "{a: b}: c", "1.5: a"},
		"is repeated":       {"a: 1\nb: 2\na: 1", "a: 1\n\"\\x61\": 2", "v: {a: 1, 'a': 2}"},
		"the tag":           {"v: !!binary aGk=", "v: !!set {a}", "v: !mine 1", "v: !!map []", "v: !!seq {}", "v: !!str []", "v: !!map a", "!mine {a: 1}", "!!str {a: 1}: b"},
		"timestamp":         {"v: 2026-1-2", "v: 2026-01-02T03:04:05Z", "2026-01-02: v"},
		"not an integer":    {"v: !!int 08", "v: !!int 1.0", "v: 0b-1", "v: !!int 0x", `v: !!int ""`, "v: !!int --1", "v: !!int -+1"},
		"not a finite":      {"v: .inf", "v: -.Inf", "v: .nan", "v: !!float 0x10", "v: !!float .", "v: !!float 1e", "v: !!float e1", "v: !!float 1.2.3", "v: !!float 1e+-1"},
		"not true or false": {"v: !!bool yes"},
		"not null":          {"v: !!null nope"},
		"U+FEFF":            {"\uFEFF\uFEFFa: 1\nww: 2", "a: \"\uFEFF\"", "a: 1\n\uFEFFb: 2"},
		"UTF-8":             {"a: \xff", "\xff\xfea\x00:\x00"},
		"bad YAML":          {`v: "\uD83D\uDE00"`, `v: "\uD800"`, "v: \x01", `v: "\/"`, "%YAML 1.2\n---\nv: 1", "v: [", "v: *x", "a: 1\n...\n]"},
	} {
		for _, source := range sources {
			wantRefusal(t, source, fault.Invalid, words)
		}
	}
	wantRefusal(t, "a: 1\nb:\n  c: .nan", fault.Invalid, "line 3")
}

func TestDepth(t *testing.T) {
	nested := func(levels int, inside string) string {
		return "v: " + strings.Repeat("[", levels) + inside + strings.Repeat("]", levels)
	}
	wantCanonical(t, nested(63, "0"), "m1:s1:v"+strings.Repeat("a1:", 63)+"i1:0")
	wantCanonical(t, nested(64, ""), "m1:s1:v"+strings.Repeat("a1:", 63)+"a0:")
	for _, source := range []string{
		nested(64, "0"), nested(65, ""), nested(1<<20, ""), "v:\n" + strings.Repeat("- ", 1<<20),
		strings.Repeat("{k: ", 65) + strings.Repeat("}", 65),
	} {
		wantRefusal(t, source, fault.ResourceLimit, "64 levels")
	}
}

// Each of these would take minutes if its cost were quadratic.
func TestLongNumbers(t *testing.T) {
	const n = 4_000_000
	nines, zeros := strings.Repeat("9", n), strings.Repeat("0", n)
	wantCanonical(t, "v: !!int "+nines, "m1:s1:v"+integer(nines))
	wantCanonical(t, "v: !!float 10e"+nines, "m1:s1:v"+float("1e1"+zeros))
	wantCanonical(t, "v: !!float 0.1e1"+zeros, "m1:s1:v"+float("1e"+nines))
	wantCanonical(t, "v: !!float 1"+zeros, "m1:s1:v"+float("1e4000000"))

	longest := "v: !!int 0x" + zeros[:identity.MaxRadixLength-3] + "f"
	wantCanonical(t, longest, "m1:s1:vi2:15")
	wantRefusal(t, longest+"f", fault.ResourceLimit, "write it in decimal")
}

func TestTagDirectivesAreBounded(t *testing.T) {
	wantRefusal(t, "%TAG !a! "+strings.Repeat("x", identity.MaxTagDirectives)+"\n---\nv: 1", fault.ResourceLimit, "%TAG")
	wantRefusal(t, strings.Repeat("%TAG !a! x\r", 1000)+"---\nv: 1", fault.ResourceLimit, "%TAG")
}

func TestExponentsAgreeWithBigIntegers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		exponent := rapid.StringMatching(`[-+]?0{0,2}[0-9]{0,2}(0{16,22}|9{16,22})?[0-9]`).Draw(t, "exponent")
		shift := rapid.IntRange(-12, 12).Draw(t, "shift")
		mantissa := "7" + strings.Repeat("0", max(shift, 0))
		if shift < 0 {
			mantissa = "." + strings.Repeat("0", -shift-1) + "7"
		}
		sum, _ := new(big.Int).SetString(exponent, 10)
		want := "m1:s1:v" + float("7e"+sum.Add(sum, big.NewInt(int64(shift))).String())
		if got, err := identity.Canonical("v: !!float " + mantissa + "e" + exponent); err != nil || string(got) != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}
