package main

import (
	"fmt"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/runs/run"
)

const (
	grownObjectSize = 128
	// A size is in runs, and comes with ten objects for each.
	fullSize, tenthSize = 1_000_000, 100_000
	objectsPerRun       = 10
)

// grown is the repository that the growth rows share: a tree, and ended runs.
type grown struct {
	*daemon
	files    int     // the numbered objects in the tree
	numbered int     // those and the ones put since
	fillHeap float64 // MiB
}

func grownRepository(s *scope, size int) (*grown, error) {
	return shared(s, fmt.Sprint("grown to ", size), func(s *scope) (*grown, error) {
		d, err := startCairn(s)
		if err != nil {
			return nil, err
		}
		files := s.scaled(size * objectsPerRun)
		g := &grown{daemon: d, files: files, numbered: files}
		g.fillHeap, err = d.peakDuring(s, func() error {
			if err := d.storeRuns(s, max(s.scaled(size), 2*runsPerPage), run.Completed, false); err != nil {
				return err
			}
			return g.storeTree(s)
		})
		if err != nil {
			return nil, err
		}
		return g, d.settle()
	})
}

// storeTree makes and sends a few folders at a time, and pins the root.
func (g *grown) storeTree(s *scope) error {
	const senders = 8
	root := codec.State{Entries: make([]codec.Entry, (g.files+filesPerFolder-1)/filesPerFolder)}
	err := spread(s, senders, len(root.Entries), func(_, folder int) error {
		first := folder * filesPerFolder
		files, err := numberedObjects(first, min(filesPerFolder, g.files-first), grownObjectSize)
		if err != nil {
			return err
		}
		states, err := files.states()
		if err != nil {
			return err
		}
		root.Entries[folder] = codec.Entry{Name: folderName(first), Kind: codec.KindDir, ID: states[0].ID}
		return g.client.PutObjects(s.ctx, append(files, states[0]), false)
	})
	if err != nil {
		return err
	}
	top, err := root.Encode()
	if err != nil {
		return err
	}
	g.root = top.ID
	return g.client.PutObjects(s.ctx, objects{top}, true)
}

// more returns objects that the repository does not have yet.
func (g *grown) more(n int) (objects, error) {
	g.numbered += n
	return numberedObjects(g.numbered-n, n, grownObjectSize)
}

// atSize is a side that plays its rounds on the grown repository of that size.
func atSize(size int, play func(*scope, *grown) (float64, error)) func(*scope) (round, error) {
	return func(s *scope) (round, error) {
		g, err := grownRepository(s, size)
		return func(s *scope) (float64, error) { return play(s, g) }, err
	}
}

// after puts the page cache into one state before each round, on every side.
func after(cache func(*daemon) error, play func(*scope, *grown) (float64, error)) func(*scope, *grown) (float64, error) {
	return func(s *scope, g *grown) (float64, error) {
		if err := cache(g.daemon); err != nil {
			return 0, err
		}
		return play(s, g)
	}
}

// againstATenth holds the full repository to a share of the rate in a tenth of it.
func againstATenth(share target, play func(*scope, *grown) (float64, error)) []side {
	return []side{{"Cairn", nil, noTarget, atSize(fullSize, play)}, {"a tenth of the size", nil, share, atSize(tenthSize, play)}}
}
