package receipts

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"iter"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store"
)

// Request is what a chain remembers of an idempotency key.
type Request struct {
	Chain          Name   `json:"chain"`
	IdempotencyKey string `json:"idempotency_key"`
	Number         uint64 `json:"number"` // of its receipt
	Digest         []byte `json:"sha256"`
}

// Requests yields the idempotency keys of all chains.
func (k *Keeper) Requests(ctx context.Context) iter.Seq2[Request, error] {
	return store.Converted(store.ScanRecords(ctx, k.repo, requestTable, ""), func(record store.Record) (Request, error) {
		chain, key, err := store.CutPrefixed(record.Key)
		if err != nil {
			return Request{}, err
		}
		number, digest, err := store.CutOrdinal(string(record.Value))
		return Request{Name(chain), key, number, []byte(digest)}, err
	})
}

func (r Request) record() (key string, value []byte) {
	return within(requestTable, r.Chain) + r.IdempotencyKey, append([]byte(store.Ordinal(r.Number)), r.Digest...)
}

// Lacking reports whether a repository is without the request. Another request
// under its key is a conflict.
func (r Request) Lacking(snapshot store.Snapshot) (bool, error) {
	if err := checkName("an idempotency key", r.IdempotencyKey); err != nil {
		return false, err
	}
	if r.Number == 0 || len(r.Digest) != sha256.Size {
		return false, fault.Errorf(fault.Invalid, "the idempotency key %q comes without its receipt's number or its digest", r.IdempotencyKey)
	}
	key, value := r.record()
	stored, found, err := snapshot.Record(key)
	if found && !bytes.Equal(stored, value) {
		return false, head{chain: r.Chain}.conflict(KeyReused, "the idempotency key %q of %q stands for another receipt", r.IdempotencyKey, r.Chain)
	}
	return !found, err
}

// Restore stores a request that is Lacking.
func (r Request) Restore(tx store.Tx) error { return tx.SetRecord(r.record()) }

// Binding is a signer's name and its public key, in hex.
type Binding struct {
	Signer    string `json:"signer"`
	PublicKey string `json:"public_key"`
}

// Bindings lists the trusted signers.
func Bindings(snapshot store.Snapshot) iter.Seq2[Binding, error] {
	return store.Converted(snapshot.Records(trustTable, ""), func(record store.Record) (Binding, error) {
		return Binding{record.Key[len(trustTable):], string(record.Value)}, nil
	})
}

// Lacking reports whether a repository is yet to trust the signer. Another key
// under its name is a conflict.
func (b Binding) Lacking(snapshot store.Snapshot) (bool, error) {
	if err := b.check(); err != nil {
		return false, err
	}
	bound, found, err := snapshot.Record(trustTable + b.Signer)
	if found && string(bound) != b.PublicKey {
		return false, &Error{Reason: SignerBound, detail: fmt.Sprintf("the signer %q is bound to the key %s for ever: give the new key another name", b.Signer, bound)}
	}
	return !found, err
}

// Restore trusts a signer that is Lacking.
func (b Binding) Restore(tx store.Tx) error {
	return tx.SetRecord(trustTable+b.Signer, []byte(b.PublicKey))
}
