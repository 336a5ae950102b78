package run

import (
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Failure is something that went wrong. It has no free text, so that nothing
// from a prompt or a source can leak into the record.
type Failure struct {
	At             Time          `json:"at,omitzero"`
	Code           FailureCode   `json:"code"`
	Invocation     *InvocationID `json:"invocation,omitzero"` // one recorded on the run
	Measure        *Measure      `json:"measure,omitzero"`
	ProviderStatus *int64        `json:"provider_status,omitzero"`
	Stage          Stage         `json:"stage,omitzero"`
}

// Measure is a number that explains a failure.
type Measure struct {
	Quantity Quantity `json:"quantity"`
	Value    int64    `json:"value"`
}

// UnmarshalJSONFrom refuses a measure with no value, which would be read as 0.
func (m *Measure) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	type plain Measure
	m.Value = unread
	return requireRead(json.UnmarshalDecode(decoder, (*plain)(m)), "value", m.Value)
}

func (c *checker) failures(failures []Failure) {
	c.atMost("failures", len(failures), MaxFailures)
	each(c, "failures", failures, func(f Failure) {
		oneOf(c, "code", f.Code, FailureCodes)
		c.require(!f.At.IsZero(), "at", "is required")
		c.time("at", f.At)
		if f.Stage != "" {
			oneOf(c, "stage", f.Stage, Stages)
		}
		c.optionalInteger("provider_status", f.ProviderStatus, 100, 599)
		if f.Measure != nil {
			oneOf(c, "measure.quantity", f.Measure.Quantity, Quantities)
			c.integer("measure.value", f.Measure.Value, 0, math.MaxInt64)
		}
	})
}

// checkCitations refuses a failure that names an invocation the run lacks.
func (r *Run) checkCitations() error {
	var c checker
	each(&c, "failures", r.Failures, func(f Failure) {
		if f.Invocation == nil {
			return
		}
		if _, found := r.findInvocation(*f.Invocation); !found {
			c.fail("invocation", "%s is not recorded on this run; record it first", *f.Invocation)
		}
	})
	return c.err()
}
