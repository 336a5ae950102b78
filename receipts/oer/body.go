package oer

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/cockroachdb/apd/v3"

	"github.com/cairn/cairn/codec/fault"
)

// Abstain is the outcome of a decision that was not earned. It claims no answer.
const Abstain = "abstain"

// Body describes one unit of work. Figures are decimal strings, and empty
// members are left out. ParseDraft takes the rarer members too.
type Body struct {
	Kind       Kind // a task if empty
	Capability string
	Intent     string
	Inputs     []string
	Output     string // for a job, an OutputCommitment
	Wasted     bool
	Outcome    string
	LatencyS   string

	Joules       string     // empty if nobody measured: the unmetered marker
	Boundary     string     // always needed
	Breakdown    *Breakdown // if nil, all of Joules is compute_j
	Method       string
	TemperatureK string
	Class        *Class
	Grade        Grade // needed with Joules
	Device       string
	WeakestInput *WeakestInput

	Settlement *Settlement
	Floor      *Floor  // needs TemperatureK
	Stages     []Stage // of a bundle; see Bundle
	HashAlg    HashAlg // SHA-256 if empty
}

// Breakdown splits a figure into terms.
type Breakdown struct {
	Compute     string `json:"compute_j,omitempty"`
	Movement    string `json:"movement_j,omitempty"`
	IdleAlloc   string `json:"idle_alloc_j,omitempty"`
	SharedAlloc string `json:"shared_alloc_j,omitempty"`
	Upstream    string `json:"upstream_j,omitempty"`
}

// WeakestInput is the lowest-graded input that a figure rests on.
type WeakestInput struct {
	Grade Grade
	Input string
}

// Settlement ties a decision to the record that it stores or was served from.
type Settlement struct {
	Record     Record // its key is the question_key
	RecordID   string // empty if there is no record, as for an abstention
	Served     bool
	ReuseCount int64
}

// Floor is the information that a decision committed. Its floor_j is computed.
type Floor struct{ BitsCommitted, BitsDelivered int64 }

// Stage is one receipt of a bundle.
type Stage struct {
	Kind        Kind
	ReceiptHash string
	Joules      string
	Wasted      bool
}

// Bundle returns the body that sums metered receipts. Its grade is the weakest
// of theirs, and no better than derived, since a sum is arithmetic.
func Bundle(capability, boundary string, receipts ...*Receipt) (Body, error) {
	body := Body{Kind: KindBundle, Capability: capability, Boundary: boundary, Grade: Derived}
	var sum Sum
	for i, r := range receipts {
		joules, metered := r.Joules()
		rank := slices.Index(Grades, r.Grade())
		if !metered || rank < 0 || r.Hash() == "" {
			return Body{}, fault.Errorf(fault.Invalid, "stage %d needs a figure, a grade and a hash; an unmetered receipt cannot be bundled", i+1)
		}
		sum.Add(joules)
		body.Grade = Grades[min(rank, slices.Index(Grades, body.Grade))]
		body.Stages = append(body.Stages, Stage{r.Kind(), r.Hash(), r.total().text, r.Wasted()})
	}
	body.Joules = asQuantity(sum.Total(), maxDigits)
	return body, nil
}

// asQuantity rounds d to so many digits, for a figure that has a tolerance.
func asQuantity(d Decimal, digits uint32) string {
	var rounded Decimal
	mustBeExact(apd.BaseContext.WithPrecision(digits).Round(&rounded.n, &d.n))
	if s := rounded.String(); isDecimal(s) {
		return s
	}
	return rounded.n.Text('e')
}

// Draft checks the body. If it would not verify, the error wraps Findings.
func (b *Body) Draft() (*Draft, error) {
	grade, status := b.Grade, int64(1)
	if b.Joules == "" {
		grade = cmp.Or(grade, Projected)
	}
	if b.Wasted {
		status = -1
	}
	if len(b.Stages) > 0 && b.Kind != KindBundle {
		return nil, fault.Errorf(fault.Invalid, "only a bundle has stages")
	}
	inputs := value{kind: array, name: "inputs", items: make([]value, len(b.Inputs))}
	for i, input := range b.Inputs {
		inputs.items[i] = stringMember("", input)
	}
	floor, err := b.floor()
	if err != nil {
		return nil, err
	}
	if b.LatencyS != "" {
		if _, err := ParseDecimal(b.LatencyS); err != nil {
			return nil, fault.Errorf(fault.Invalid, "work.latency_s: %w", err)
		}
	}
	bundle, efficiency := b.bundle()
	return newDraft(Receipt{size: 640, root: objectMember("",
		stringMember("kind", string(cmp.Or(b.Kind, KindTask))),
		optionalMember("capability", b.Capability),
		optionalMember("intent", b.Intent),
		objectMember("subject", inputs, stringMember("output", b.Output)),
		objectMember("work", integerMember("status", status), optionalMember("outcome", b.Outcome), optionalMember("latency_s", b.LatencyS)),
		b.energy(),
		objectMember("provenance", optionalMember("how", string(grade)), optionalMember("device", b.Device), b.WeakestInput.value()),
		b.Settlement.value(), floor, efficiency, bundle,
		optionalMember("hash_alg", string(b.HashAlg)),
	)})
}

func (b *Body) energy() value {
	total, terms := stringMember("joules_total", b.Joules), Breakdown{Compute: b.Joules}
	if b.Breakdown != nil {
		terms = *b.Breakdown
	}
	breakdown := objectMember("breakdown",
		optionalMember("compute_j", terms.Compute), optionalMember("movement_j", terms.Movement),
		optionalMember("idle_alloc_j", terms.IdleAlloc), optionalMember("shared_alloc_j", terms.SharedAlloc),
		optionalMember("upstream_j", terms.Upstream))
	if b.Joules == "" {
		total = nullMember(total.name)
		for _, term := range breakdownShape {
			if !breakdown.get(term.name).present() {
				breakdown.items = append(breakdown.items, nullMember(term.name))
			}
		}
	}
	return objectMember("energy", total, optionalMember("boundary", b.Boundary), breakdown,
		optionalMember("method", b.Method), optionalMember("temperature_k", b.TemperatureK), b.Class.value())
}

func (b *Body) floor() (value, error) {
	if b.Floor == nil && b.TemperatureK == "" {
		return value{}, nil
	}
	temperature, err := ParseDecimal(b.TemperatureK)
	if err != nil {
		return value{}, fault.Errorf(fault.Invalid, "energy.temperature_k: %w", err)
	}
	if b.Floor == nil {
		return value{}, nil
	}
	joules := decimalOf(b.Floor.BitsCommitted, 0).mul(temperature).mul(landauer)
	return objectMember("floor", integerMember("bits_committed", b.Floor.BitsCommitted),
		integerMember("bits_delivered", b.Floor.BitsDelivered), stringMember("floor_j", asQuantity(joules, 12))), nil
}

func (b *Body) bundle() (bundle, efficiency value) {
	if b.Kind != KindBundle {
		return value{}, value{}
	}
	stages := value{kind: array, name: "stages"}
	var wasted int64
	for _, stage := range b.Stages {
		stages.items = append(stages.items, objectMember("",
			stringMember("kind", string(stage.Kind)), stringMember("receipt_hash", stage.ReceiptHash), stringMember("joules", stage.Joules)))
		if stage.Wasted {
			wasted++
		}
	}
	return objectMember("bundle", stages, stringMember("provenance_root", b.HashAlg.Sum(canonicalStages(&stages)))),
		objectMember("efficiency", integerMember("completed_units", int64(len(b.Stages))-wasted), integerMember("wasted_units", wasted))
}

func (w *WeakestInput) value() value {
	if w == nil {
		return value{}
	}
	return objectMember("weakest_input", stringMember("how", string(w.Grade)), stringMember("input", w.Input))
}

func (s *Settlement) value() value {
	if s == nil {
		return value{}
	}
	var hash string
	if s.RecordID != "" {
		hash = s.Record.Hash()
	}
	return objectMember("settlement", stringMember("question_key", s.Record.Key),
		value{kind: boolean, name: "served_from_record", text: strconv.FormatBool(s.Served)},
		stringMember("record_id", s.RecordID), stringMember("record_hash", hash), integerMember("reuse_count", s.ReuseCount))
}
