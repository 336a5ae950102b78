package oer

import (
	"math"
	"slices"
)

// Class says how a figure was acquired (§3.1). Each label takes exactly its own evidence.
type Class struct {
	Label          string `json:"label"`
	RelativePPM    int64  `json:"relative_ppm,omitzero"`
	WindowUS       int64  `json:"window_us,omitzero"`
	Filtering      string `json:"filtering,omitzero"`
	CalibrationRef string `json:"calibration_ref,omitzero"`
}

type evidence struct {
	name, form string
	valid      func(*value) bool
}

func upTo(most int64) func(*value) bool {
	return func(v *value) bool {
		n, ok := v.integer()
		return ok && 1 <= n && n <= most
	}
}

var (
	uncertainty = evidence{"relative_ppm", "an integer from 1 to 2^32-1", upTo(math.MaxUint32)}
	window      = evidence{"window_us", "an integer from 1 to 2^53-1", upTo(maxInteger)}
	filtering   = evidence{"filtering", "Unknown, Off or On", func(v *value) bool { return v.is("Unknown") || v.is("Off") || v.is("On") }}
	certificate = evidence{"calibration_ref", "a string that is not empty", func(v *value) bool { return v.asString() != "" }}
)

var classes = map[string]struct {
	supports Grade
	evidence []evidence
}{
	"CalibratedInstrument": {Measured, []evidence{uncertainty, window, certificate}},
	"OnChipCounter":        {Measured, []evidence{uncertainty, window, filtering}},
	"ModelBased":           {Derived, nil},
	"Estimator":            {Projected, nil},
}

func (j *judge) checkClass() {
	class := j.root.get("energy").get("class")
	if !class.present() {
		return
	}
	label := class.get("label")
	rule, known := classes[label.asString()]
	if !known {
		j.reportf(ClassInvalid, "energy.class.label is %v, not CalibratedInstrument, OnChipCounter, ModelBased or Estimator", label)
		return
	}
	for _, e := range rule.evidence {
		if stated := class.get(e.name); !e.valid(stated) {
			j.reportf(ClassInvalid, "energy.class.%s is %v, and must be %s", e.name, stated, e.form)
			return
		}
	}
	if len(class.items) > 1+len(rule.evidence) {
		j.reportf(ClassInvalid, "energy.class has evidence that %s does not take", label.text)
	} else if grade := j.Grade(); grade != rule.supports && slices.Contains(Grades, grade) {
		j.reportf(ClassGradeMismatch, "the class %s supports the grade %s, not %s", label.text, rule.supports, grade)
	}
}

func (c *Class) value() value {
	if c == nil {
		return value{}
	}
	stated := func(name string, n int64) value {
		if n == 0 {
			return value{}
		}
		return integerMember(name, n)
	}
	return objectMember("class", stringMember("label", c.Label),
		stated(uncertainty.name, c.RelativePPM), stated(window.name, c.WindowUS),
		optionalMember(filtering.name, c.Filtering), optionalMember(certificate.name, c.CalibrationRef))
}
