package oer

import (
	"encoding/json"
	"math"
	"math/big"
	"os"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFixtures(t *testing.T) {
	data, err := os.ReadFile("../../testdata/oer/fixtures.json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Fixtures []struct {
			Name, Of, Canonical, SHA256, BLAKE3 string
			Input                               json.RawMessage
		}
	}
	if err := json.Unmarshal(data, &file); err != nil || len(file.Fixtures) == 0 {
		t.Fatal("no fixtures: ", err)
	}
	for _, fixture := range file.Fixtures {
		r, err := Parse(fixture.Input)
		if err != nil {
			t.Fatal(err)
		}
		got := canonicalStages(&r.root)
		if fixture.Of == "receipt" {
			got, err = r.Canonical()
		}
		if string(got) != fixture.Canonical || SHA256.Sum(got) != fixture.SHA256 || BLAKE3.Sum(got) != fixture.BLAKE3 {
			t.Errorf("%s: got %s (%v)", fixture.Name, got, err)
		}
		if r.minor1() {
			r.root.get("oer").text = "2.0"
			if _, err := r.Canonical(); err == nil {
				t.Errorf("%s has a canonical form under 2.0", fixture.Name)
			}
		}
	}
}

func TestArithmeticAgreesWithFractions(t *testing.T) {
	decimals := rapid.StringMatching(`-?(0|[1-9][0-9]{0,16})(\.[0-9]{1,17})?([eE][+-]?[0-9]{1,3})?`)
	rapid.Check(t, func(t *rapid.T) {
		var sum Sum
		want := new(big.Rat)
		for _, s := range rapid.SliceOf(decimals).Draw(t, "terms") {
			d, err := ParseDecimal(s)
			if err != nil {
				t.Fatal(err)
			}
			term, _ := new(big.Rat).SetString(s)
			want.Add(want, term)
			sum.Add(d)
			float, _ := term.Float64()
			if got := nearestFloat(s); got != float {
				t.Fatalf("%s rounds to %v, want %v", s, got, float)
			}
		}
		if got, _ := new(big.Rat).SetString(sum.Total().String()); got.Cmp(want) != 0 {
			t.Fatalf("the sum is %v, want %v", sum.Total(), want)
		}
	})
}

func TestLongSpellingsRoundRightly(t *testing.T) {
	zeros := strings.Repeat("0", 20000)
	for number, want := range map[string]float64{
		"1" + zeros + "e-19691":   math.Inf(1),
		"1" + zeros + "e-20000":   1,
		"-0." + zeros + "1e20002": -10,
		"1e" + zeros + "2":        100,
		"1e9" + zeros:             math.Inf(1),
		"1e-9" + zeros:            0,
		"0e9" + zeros:             0,
	} {
		if got := nearestFloat(number); got != want {
			t.Errorf("%s became %v, want %v", Clip(number), got, want)
		}
	}
}

func BenchmarkSumOfFarExponents(b *testing.B) {
	var terms []Decimal
	for exponent := -999; exponent <= 999; exponent += 37 {
		d, _ := parseDecimal("7e" + strconv.Itoa(exponent))
		terms = append(terms, d)
	}
	var sum Sum
	for i := 0; b.Loop(); i++ {
		sum.Add(terms[i%len(terms)])
	}
}
