// Package gc deletes the objects that nothing keeps, beside writers.
//
// It lists every object, marks what the roots and the recent puts reach, and
// nominates the rest. None of that sees one state of the repository, and none
// needs to: a nominee is deleted only by a transaction that finds it with no
// referrer, no root and no recent put. Parents go first, so a collection that
// is cut short at any point leaves no missing link.
package gc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/repo/gc/tally"
	"github.com/cairn/cairn/store"
)

// Options configures a collection.
type Options struct {
	// Prune deletes the garbage, which is otherwise only reported.
	Prune bool
	// KeepFrom is the start of the grace period: what was put then or later is kept.
	KeepFrom time.Time
	// Progress, if not nil, is called on the calling goroutine, outside any snapshot.
	Progress func(tally.Progress)
}

type collection struct {
	Options
	ctx  context.Context
	repo store.Repository
	table
	report   tally.Report
	progress tally.Progress
	byType   map[uint32]tally.Amount // of the garbage
}

// Collect runs one collection, for which the caller holds the turn that
// repo.Repository.BeginCollection gives. Damage to objects is no error: the report
// lists it. With an error there is a report only if deleting had begun, and it
// says what went.
func Collect(ctx context.Context, repo store.Repository, options Options) (*tally.Report, error) {
	stats, err := repo.Stats(ctx)
	if err != nil {
		return nil, err
	}
	c := &collection{
		Options: options, ctx: ctx, repo: repo, byType: map[uint32]tally.Amount{},
		report: tally.Report{Prune: options.Prune, DiskBefore: stats.DiskBytes, DiskAfter: stats.DiskBytes, Withheld: stats.Withheld},
	}
	order, err := c.nominate(stats.Objects)
	switch {
	case errors.Is(err, fault.Corrupt):
		return nil, fmt.Errorf("nothing was deleted: %w; run `cairn fsck`", err)
	case err != nil:
		return nil, err
	case c.report.Damaged > 0:
	case c.Prune:
		err = c.prune(order)
	default:
		for _, n := range order {
			c.countGarbage(n)
		}
	}
	return c.conclude(), err
}

// nominate returns the garbage, parents first, or nothing if it met damage.
func (c *collection) nominate(expected uint64) ([]index, error) {
	c.begin(tally.Listing)
	if err := c.list(expected); err != nil {
		return nil, err
	}
	c.begin(tally.Marking)
	if err := c.readNarrow(); err != nil {
		return nil, err
	}
	if err := c.mark(); err != nil || c.report.Damaged > 0 {
		return nil, err
	}
	return c.parentsFirst()
}

func (c *collection) prune(order []index) error {
	c.begin(tally.Deleting)
	err := c.sweep(order)
	if err == nil && c.report.Damaged == 0 {
		c.begin(tally.Compacting)
		_, err = c.repo.Compact(c.ctx)
	}
	stats, statsErr := c.repo.Stats(context.WithoutCancel(c.ctx))
	if statsErr == nil {
		c.report.DiskAfter = stats.DiskBytes
	}
	return cmp.Or(err, statsErr)
}

func (c *collection) begin(phase tally.Phase) {
	c.progress = tally.Progress{Phase: phase}
	c.tell()
}

// advance counts one object towards the phase.
func (c *collection) advance(n index) {
	const tellEvery = 256
	if c.progress.Add(c.nodes[n].size); c.progress.Objects%tellEvery == 0 {
		c.tell()
		store.GiveWay()
	}
}

func (c *collection) tell() {
	if c.Progress != nil {
		c.Progress(c.progress)
	}
}

func (c *collection) countGarbage(n index) {
	node, garbage := &c.nodes[n], &c.report.Garbage
	garbage.Add(node.size)
	amount := c.byType[node.kind]
	amount.Add(node.size)
	c.byType[node.kind] = amount
	if node.is(top) && len(garbage.Top) < tally.MaxTop {
		garbage.Top = append(garbage.Top, tally.Object{ID: node.id, Type: c.types[node.kind]})
	}
}

func (c *collection) noteDamage(damage tally.Damage) {
	if c.report.Damaged++; len(c.report.Damage) < tally.MaxDamage {
		c.report.Damage = append(c.report.Damage, damage)
	}
}

func (c *collection) conclude() *tally.Report {
	report := c.report // a copy, which does not keep the table alive
	var types []tally.Type
	for kind, amount := range c.byType {
		types = append(types, tally.Type{Type: c.types[kind], Amount: amount})
	}
	slices.SortFunc(types, func(a, b tally.Type) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Type, b.Type)) })
	report.Garbage.Types, report.OK = slices.Clone(types[:min(len(types), tally.MaxTypes)]), report.Damaged == 0
	return &report
}
