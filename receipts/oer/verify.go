package oer

import (
	"fmt"
	"strings"
)

// Verdict is what Verify found, and what the checks across receipts need.
type Verdict struct {
	Findings Findings // none if the receipt is sound
	Stopped  bool     // one of the six steps of §7 failed, so nothing else was checked

	ID, PrevHash, Signer string // as stated; "" if not strings
	Link                 Link
	Unmetered            bool
	Joules               Decimal
	HasJoules            bool
	Citation             *Citation // for Records.Check; nil if there is none to check
}

// Link is what a receipt offers its successor: its receipt_hash, if that is a string.
type Link struct {
	Hash  string
	Valid bool
}

// Verify runs every check that needs no other receipt, record or ledger.
func (r *Receipt) Verify(keys Keys) Verdict {
	hash := r.root.get("chain").get("receipt_hash")
	v := Verdict{
		ID: r.ID(), PrevHash: r.PrevHash(), Signer: r.Signer(),
		Link: Link{hash.asString(), hash.kind == text}, Unmetered: r.Unmetered(),
	}
	v.Joules, v.HasJoules = r.Joules()

	j := judge{Receipt: r}
	stop := r.checkForm()
	if stop == nil {
		j.checkBody()
		j.checkSealMembers()
		stop = j.stop
	}
	if stop != nil {
		v.Findings, v.Stopped = Findings{*stop}, true
		return v
	}
	j.checkHashes()
	j.checkSignature(keys)
	v.Findings, v.Citation = j.findings, r.Citation()
	return v
}

// Follow checks that the receipt links to the one before it (§5).
func (v *Verdict) Follow(previous Link) {
	switch {
	case v.Stopped:
	case !previous.Valid:
		v.Findings = append(v.Findings, Finding{Reason: ChainBreak, Detail: "the receipt before this one states no receipt_hash"})
	case v.PrevHash != previous.Hash:
		stated, computed := stringMember("", v.PrevHash), stringMember("", previous.Hash)
		v.Findings = append(v.Findings, Finding{
			ChainBreak, "chain.prev_hash is not the hash of the receipt before", stated.shown(), computed.shown(),
		})
	}
}

func findingf(reason Reason, format string, args ...any) *Finding {
	return &Finding{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

// checkForm runs steps 1 to 4 of §7, after which a canonical body exists.
func (r *Receipt) checkForm() *Finding {
	if r.root.kind != object {
		return findingf(Malformed, "the receipt is %v, not an object", &r.root)
	}
	version := r.root.get("oer")
	if major, _, _ := strings.Cut(version.asString(), "."); major != "2" {
		return findingf(UnknownMajor, `oer is %v, not a version such as "2.0"`, version)
	}
	if path, found := wholeReceipt.unlisted(&r.root, r.minor1()); found {
		return findingf(CanonicalFailure, "%q is not a member of a receipt of version %v", Clip(path[1:]), version)
	}
	for i := range r.root.items {
		item := &r.root.items[i]
		if bad := forbiddenNumber(item); bad != nil && !receiptShape.find(item.name).seal {
			return findingf(Malformed, "%s holds the number %v; a body has only integers within ±(2^53-1), and decimals as strings", item.name, bad)
		}
	}
	return nil
}

// judge gathers the findings on one receipt.
type judge struct {
	*Receipt
	findings Findings
	stop     *Finding // the first failure of steps 5 and 6, which is reported alone
}

func (j *judge) reportf(reason Reason, format string, args ...any) {
	j.findings = append(j.findings, *findingf(reason, format, args...))
}

func (j *judge) mismatch(reason Reason, detail string, stated *value, computed string) {
	j.findings = append(j.findings, Finding{reason, detail, stated.shown(), computed})
}

// need stops the receipt unless a member that a check reads is as it must be.
func (j *judge) need(ok bool, path string, v *value, want string) {
	if !ok && j.stop == nil {
		j.stop = findingf(Malformed, "%s is %v, and must be %s", path, v, want)
	}
}

func (j *judge) needQuantity(path string, v *value) Decimal {
	d, ok := v.quantity()
	j.need(ok, path, v, `a decimal string such as "12.5", or an integer`)
	return d
}

func (j *judge) checkSealMembers() {
	id, chain := j.root.get("receipt_id"), j.root.get("chain")
	j.need(id.present(), "receipt_id", id, "stated")
	j.need(chain.kind == object, "chain", chain, "an object")
	j.need(chain.get("prev_hash").kind == text, "chain.prev_hash", chain.get("prev_hash"), "a string")
	j.need(chain.get("signature").kind == text, "chain.signature", chain.get("signature"), "a string")
	j.need(chain.get("receipt_hash").present(), "chain.receipt_hash", nothing, "stated")
	j.need(chain.get("signer").present(), "chain.signer", nothing, "stated")
}

func (j *judge) checkHashes() {
	previous := j.PrevHash()
	chained := j.appendBody(append(make([]byte, 0, j.size), previous...))
	if stated, id := j.root.get("receipt_id"), j.hashAlg().Sum(chained[len(previous):]); !stated.is(id) {
		j.mismatch(ReceiptIDMismatch, "receipt_id is not the hash of the body", stated, id)
	}
	if stated, hash := j.root.get("chain").get("receipt_hash"), j.hashAlg().Sum(chained); !stated.is(hash) {
		j.mismatch(ReceiptHashMismatch, "chain.receipt_hash is not the hash of prev_hash and the body", stated, hash)
	}
}

func (j *judge) checkSignature(keys Keys) {
	chain := j.root.get("chain")
	signer, hash := chain.get("signer"), chain.get("receipt_hash")
	key, known := keys[signer.text]
	if known = known && signer.kind == text; !known {
		j.reportf(SignerUnknown, "there is no key for the signer %v", signer)
	}
	switch {
	case hash.kind != text:
		j.reportf(SignatureInvalid, "chain.receipt_hash is %v, so nothing was signed", hash)
	case !known:
	case !key.Sound():
		j.reportf(SignatureInvalid, "the key of %v is not a sound Ed25519 key in 64 lowercase hexadecimal digits", signer)
	case !key.Verify(hash.text, chain.get("signature").text):
		j.reportf(SignatureInvalid, "the signature does not verify under the key of %v", signer)
	}
}
