package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// A restorer is a treeStore that can write its tree out again.
type restorer interface {
	// checkout returns the command that fills an empty directory.
	checkout(s *scope, t tree, dir string) command
}

func (d *daemon) checkout(_ *scope, _ tree, dir string) command {
	return d.cairn.with("checkout", d.root.String(), dir)
}

func (g *gitRepository) checkout(s *scope, _ tree, dir string) command {
	git := g.git.with("-C", dir, "--work-tree=.", "checkout", "--quiet", "--force", "main")
	git.env = append(slices.Clip(git.env), "GIT_INDEX_FILE="+s.newPath())
	return git
}

func (r *resticRepository) checkout(_ *scope, t tree, dir string) command {
	return r.restic.with("restore", "--quiet", "--target", dir, "latest:"+t.path)
}

func checkoutTree(in opener) func(*scope) (round, error) {
	return func(s *scope) (round, error) {
		store, t, err := storedTree(s, in)
		if err != nil {
			return nil, err
		}
		return checkoutRound(t, store.(restorer).checkout), nil
	}
}

// checkoutByGitWorkers has a worker for each core, which is not git's default.
func checkoutByGitWorkers(s *scope) (round, error) {
	store, t, err := storedTree(s, inGit)
	if err != nil {
		return nil, err
	}
	parallel := *store.(*gitRepository)
	parallel.git = parallel.git.with("-c", "checkout.workers=0")
	return checkoutRound(t, parallel.checkout), nil
}

func copyTree(s *scope) (round, error) {
	t, err := openTree(s)
	return checkoutRound(t, func(_ *scope, t tree, dir string) command {
		return command{path: "cp"}.with("-RP", t.path+"/.", dir)
	}), err
}

// checkoutRound compares every file that was written with its original.
func checkoutRound(t tree, checkout func(*scope, tree, string) command) round {
	return func(s *scope) (float64, error) {
		dir := s.newPath()
		if err := os.Mkdir(dir, 0o700); err != nil {
			return 0, err
		}
		// A toolchain from the module cache is read-only, and so would its copy be.
		s.onClose(func() error { return exec.Command("chmod", "-R", "u+w", dir).Run() })
		_, elapsed, err := checkout(s, t, dir).timed(s)
		if err != nil {
			return 0, err
		}
		for _, name := range t.files {
			want, err := os.ReadFile(filepath.Join(t.path, name))
			if err != nil {
				return 0, err
			}
			got, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				return 0, err
			}
			if !bytes.Equal(got, want) {
				return 0, fmt.Errorf("%s differs from its original", name)
			}
		}
		return elapsed, nil
	}
}
