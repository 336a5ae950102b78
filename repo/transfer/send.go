package transfer

import (
	"context"
	"io"
	"slices"

	"github.com/cairn/cairn/receipts"
	"github.com/cairn/cairn/repo"
	"github.com/cairn/cairn/repo/archive"
	"github.com/cairn/cairn/repo/archive/view"
	"github.com/cairn/cairn/store"
)

// Send writes an archive of all that a repository has and a target lacks, as it
// was at one moment. It is a backup if the inventory asks for one.
func Send(ctx context.Context, from *repo.Repository, target *Inventory, out io.Writer) error {
	chains, err := sharedChains(ctx, from, target)
	if err != nil {
		return err
	}
	backup := target.all.Backup
	selecting := archive.Options{Chains: chains, Ended: func(r view.Run) bool { return target.has(runDigest(r, backup)) }}
	writing := archive.WriteOptions{LeaveOut: target.has}
	if backup {
		if err := checkTarget(from.ID().String(), target.all.Repository, target.all.Signs); err != nil {
			return err
		}
		sender := &backupSender{from: from, target: target}
		selecting.Backup = func(moment store.Repository) error { return sender.mark(ctx, moment) }
		writing.Backup = func(add func(string, []byte) error) error { return sender.write(ctx, add) }
	}
	selected, err := archive.Select(ctx, from, view.Selection{}, selecting)
	if err == nil {
		_, err = selected.Write(ctx, out, writing)
	}
	return err
}

// sharedChains leaves out each chain that the target has another version of.
// That one is sent whole, so that the import can say where it forks.
func sharedChains(ctx context.Context, from *repo.Repository, target *Inventory) (map[string]view.Reach, error) {
	shared := map[string]view.Reach{}
	for name, reach := range target.all.Chains {
		marks, err := from.Receipts.MarksAt(ctx, receipts.Name(name), reach.Length, reach.Closes)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(marks, func(mark receipts.Mark) bool { return !target.has(markDigest(mark)) }) {
			shared[name] = reach
		}
	}
	return shared, nil
}
