package oer

import "slices"

// checkBody runs the checks that a body faces with or without its seal.
func (j *judge) checkBody() {
	algorithm := j.root.get("hash_alg")
	if algorithm.kind == text && !j.hashAlg().known() {
		j.stop = findingf(MissingCapability, "hash_alg is %v; this verifier has %s and %s", algorithm, SHA256, BLAKE3)
		return
	}
	j.need(algorithm.kind == text, "hash_alg", algorithm, "a string")
	for _, name := range []string{"subject", "work", "settlement", "floor"} {
		optional := j.root.get(name)
		j.need(!optional.present() || optional.kind == object, name, optional, "an object")
	}

	if !slices.Contains(Kinds, j.Kind()) {
		j.reportf(UnknownKind, "kind is %v, not one of %v", j.root.get("kind"), Kinds)
	}
	if signature := j.root.get("sig_alg"); !signature.is("ed25519") {
		j.reportf(MissingCapability, "sig_alg is %v; this verifier has ed25519", signature)
	}
	total := j.checkEnergy()
	j.checkFloor()
	grade := j.root.get("provenance").get("how")
	j.need(grade.present(), "provenance.how", grade, "stated")
	if !slices.Contains(Grades, j.Grade()) {
		j.reportf(GradeUnknown, "provenance.how is %v, not one of %v", grade, Grades)
	}
	j.checkAbstention()
	if j.Kind() == KindBundle {
		j.checkBundle(total)
	}
	j.checkClass()
}

// checkEnergy returns joules_total, or 0 under the unmetered marker.
func (j *judge) checkEnergy() (total Decimal) {
	energy := j.root.get("energy")
	j.need(energy.kind == object, "energy", energy, "an object")
	breakdown := energy.get("breakdown")
	j.need(breakdown.kind == object, "energy.breakdown", breakdown, "an object")
	if j.Boundary() == "" {
		j.reportf(BoundaryMissing, "energy.boundary is %v; it must say what was measured", energy.get("boundary"))
	}
	if j.stop != nil {
		return total
	}
	if j.Unmetered() {
		j.checkMarker(energy)
		return total
	}
	total = j.needQuantity("energy.joules_total", j.total())
	var terms Sum
	for i := range breakdown.items {
		term := &breakdown.items[i]
		terms.Add(j.needQuantity(term.name, term))
	}
	if sum := terms.Total(); !agrees(total, sum) {
		j.mismatch(SumMismatch, "energy.joules_total is not the sum of the breakdown", j.total(), sum.String())
	}
	return total
}

func (j *judge) checkMarker(energy *value) {
	terms := energy.get("breakdown").items
	stated := slices.IndexFunc(terms, func(term value) bool { return term.kind != null })
	switch {
	case stated >= 0:
		j.reportf(UnmeteredInvalid, "the receipt is unmetered, but %s is %v, not null", terms[stated].name, &terms[stated])
	case j.Grade() != Projected:
		j.reportf(UnmeteredInvalid, "the receipt is unmetered, so its grade must be projected, not %v", j.root.get("provenance").get("how"))
	case energy.get("class").present():
		j.reportf(UnmeteredInvalid, "the receipt is unmetered, so it cannot have an energy.class")
	case j.Kind() == KindBundle:
		j.reportf(UnmeteredInvalid, "a bundle cannot be unmetered")
	}
}

var (
	// landauer is k_B × ln 2, with the digits that §6 gives them.
	landauer  = decimalOf(1380649, -29).mul(decimalOf(6931471805599453, -16))
	hundredth = decimalOf(1, -2)
)

func (j *judge) checkFloor() {
	floor := j.root.get("floor")
	if !floor.present() {
		return
	}
	bits := j.needQuantity("floor.bits_committed", floor.get("bits_committed"))
	stated := j.needQuantity("floor.floor_j", floor.get("floor_j"))
	temperature := j.needQuantity("energy.temperature_k", j.root.get("energy").get("temperature_k"))
	exact := bits.mul(temperature).mul(landauer)
	if stated.Sub(exact).abs().Cmp(exact.abs().mul(hundredth)) > 0 {
		j.mismatch(FloorMismatch, "floor.floor_j is not within 1% of the Landauer floor", floor.get("floor_j"), exact.String())
	}
}

func (j *judge) checkAbstention() {
	if j.Outcome() != Abstain {
		return
	}
	settlement := j.root.get("settlement")
	for _, claim := range []*value{
		j.root.get("subject").get("output"), settlement.get("served_from_record"), settlement.get("record_id"), settlement.get("record_hash"),
	} {
		if !claim.empty() {
			j.reportf(AbstentionSettled, "an abstention claims no answer and no record, but %s is %v", claim.name, claim)
			return
		}
	}
}

func (j *judge) checkBundle(total Decimal) {
	bundle := j.root.get("bundle")
	stages, root := bundle.get("stages"), bundle.get("provenance_root")
	j.need(stages.kind == array, "bundle.stages", stages, "a list")
	j.need(root.kind == text, "bundle.provenance_root", root, "a string")
	var joules Sum
	for i := range stages.items {
		joules.Add(j.needQuantity("a stage's joules", stages.items[i].get("joules")))
	}
	if computed := j.hashAlg().Sum(canonicalStages(stages)); !root.is(computed) {
		j.mismatch(BundleRootMismatch, "bundle.provenance_root is not the hash of the stages", root, computed)
	}
	if sum := joules.Total(); !j.Unmetered() && !agrees(total, sum) {
		j.mismatch(BundleSumMismatch, "energy.joules_total is not the sum of the stages", j.total(), sum.String())
	}
	if !j.root.get("efficiency").get("completed_units").present() {
		j.reportf(EfficiencyMissing, "a bundle must state efficiency.completed_units")
	}
}
