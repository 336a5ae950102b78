package oer

import "fmt"

// Ledger ties a chain to a meter (§6). Its figures are decimal strings; the
// last two count as 0 when empty.
type Ledger struct {
	Meter          string `json:"meter_joules"`
	Unallocated    string `json:"unallocated_joules,omitempty"`
	CarriedForward string `json:"carried_forward_joules,omitempty"`
}

// ledgerOf reads a vector's ledger. A figure that is not a quantity is replaced
// by its description, which is no decimal string either and so fails the identity.
func ledgerOf(v *value) *Ledger {
	figure := func(name string) string {
		stated := v.get(name)
		if _, ok := stated.quantity(); ok || !stated.present() {
			return stated.text
		}
		return "(" + stated.String() + ")"
	}
	return &Ledger{figure("meter_joules"), figure("unallocated_joules"), figure("carried_forward_joules")}
}

// Figures reads the ledger's three figures.
func (l Ledger) Figures() (meter, unallocated, carriedForward Decimal, err error) {
	read := func(name, figure string, optional bool) (d Decimal) {
		if err == nil && (figure != "" || !optional) {
			if d, err = ParseDecimal(figure); err != nil {
				err = fmt.Errorf("%s: %w", name, err)
			}
		}
		return d
	}
	meter = read("meter_joules", l.Meter, false)
	unallocated = read("unallocated_joules", l.Unallocated, true)
	carriedForward = read("carried_forward_joules", l.CarriedForward, true)
	return meter, unallocated, carriedForward, err
}

// Equal reports whether two ledgers hold the same sound figures, however spelled.
func (l Ledger) Equal(other Ledger) bool {
	a, b, c, err := l.Figures()
	x, y, z, otherErr := other.Figures()
	return err == nil && otherErr == nil && a.Cmp(x) == 0 && b.Cmp(y) == 0 && c.Cmp(z) == 0
}

// Tally sums receipts for the ledger identity. Its zero value has none.
type Tally struct {
	Receipts   uint64
	Unmetered  uint64
	Unreadable uint64 // with neither a figure nor the marker
	joules     Sum
}

// Add counts a receipt.
func (t *Tally) Add(r *Receipt) {
	v := Verdict{Unmetered: r.Unmetered()}
	v.Joules, v.HasJoules = r.Joules()
	t.AddVerdict(&v)
}

// AddVerdict counts a receipt that was verified, whatever was found.
func (t *Tally) AddVerdict(v *Verdict) {
	t.Receipts++
	switch {
	case v.HasJoules:
		t.joules.Add(v.Joules)
	case v.Unmetered:
		t.Unmetered++
	default:
		t.Unreadable++
	}
}

// Joules is the sum over the receipts that state a figure.
func (t *Tally) Joules() Decimal { return t.joules.Total() }

// Check returns nil if the identity holds, and else a ledger_mismatch.
func (t *Tally) Check(l Ledger) *Finding {
	meter, unallocated, carriedForward, err := l.Figures()
	switch {
	case err != nil:
		return findingf(LedgerMismatch, "the ledger cannot be read: %v", err)
	case t.Unmetered > 0:
		return findingf(LedgerMismatch, "unmetered receipts (%d of %d) cannot account for a meter's reading", t.Unmetered, t.Receipts)
	case t.Unreadable > 0:
		return findingf(LedgerMismatch, "receipts with no readable figure (%d of %d) cannot account for a meter's reading", t.Unreadable, t.Receipts)
	}
	accounted := t.Joules().Add(unallocated).Add(carriedForward)
	if agrees(accounted, meter) {
		return nil
	}
	finding := findingf(LedgerMismatch, "the meter, less the receipts and the unallocated and carried-forward joules, leaves %v J", meter.Sub(accounted))
	finding.Stated, finding.Computed = l.Meter, accounted.String()
	return finding
}
