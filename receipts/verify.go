package receipts

import (
	"bufio"
	"cmp"
	"context"
	"io"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/check"
	"github.com/cairn/cairn/receipts/oer"
)

const pipeBuffer = 256 << 10

// Verify checks a chain's export, so its verdict is the one that a third party
// will reach. With trust nil, the repository's trusted keys count.
func (k *Keeper) Verify(ctx context.Context, name Name, trust oer.Keys, heads []check.Head) (check.Report, error) {
	chain, err := k.Chain(ctx, name)
	if err != nil {
		return check.Report{}, err
	}
	if trust == nil {
		trust = oer.Keys{}
		for key, err := range k.signersOf(ctx, name) {
			if err != nil {
				return check.Report{}, err
			}
			trust[key.Signer], _ = oer.ParsePublicKey(key.PublicKey) // a bad key verifies nothing
		}
	}
	document, pipe := io.Pipe()
	exported := make(chan error, 1)
	go func() {
		out := bufio.NewWriterSize(pipe, pipeBuffer)
		err := k.export(ctx, chain, out)
		if err == nil {
			err = out.Flush()
		}
		_ = pipe.CloseWithError(err) // never fails
		exported <- err
	}()
	report, err := check.Document(ctx, document, check.Options{Trust: trust, Heads: heads})
	if fault.CodeOf(err) == fault.Invalid { // the input is ours, not the caller's
		err = fault.Errorf(fault.Corrupt, "the stored chain %q is unreadable: %w", name, err)
	}
	_ = document.CloseWithError(err)
	return report, cmp.Or(<-exported, err)
}
