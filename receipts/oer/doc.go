// Package oer reads, verifies and seals OER/2 receipts: signed, chained
// statements of what one unit of work cost. It touches no disk, clock or
// socket. Section numbers refer to the specification, "WAI Extension: OER
// Receipts"; docs/oer.md says how we read it where it is silent.
//
// To verify, [Read] splits a document into parts, [Receipt.Verify] judges one
// receipt alone, and [Verdict.Follow], [Records.Check] and [Tally.Check] judge
// it among the others. Package check does all of that on all cores.
//
// To seal, make a [Draft] from a [Body] or with [ParseDraft], which applies
// every rule, and then call [Draft.Seal], which only hashes and signs.
package oer
