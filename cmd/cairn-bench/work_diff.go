package main

import (
	"fmt"
	"slices"
)

// changedPath is the one file in which the trees of the diff row differ.
var changedPath = folderName(0) + "/" + fileName(0)

// diffObjects returns the files of the first tree, and the changed one.
func diffObjects(s *scope) (files, changed objects, err error) {
	all, err := newObjects(s.scaled(100_000)+1, 128)
	if err != nil {
		return nil, nil, err
	}
	return all[1:], all[:1], nil
}

func cairnDiff(s *scope) (round, error) {
	files, changed, err := diffObjects(s)
	if err != nil {
		return nil, err
	}
	before, err := files.states()
	if err != nil {
		return nil, err
	}
	after, err := slices.Concat(changed, files[1:]).states()
	if err != nil {
		return nil, err
	}
	d, err := cairnHolding(s, slices.Concat(files, changed, before, after))
	if err != nil {
		return nil, err
	}
	diff := d.cairn.with("diff", before[len(before)-1].ID.String(), after[len(after)-1].ID.String())
	return commandRound(diff, []byte("changed  "+changedPath+"\n")), nil
}

func gitDiff(s *scope) (round, error) {
	files, changed, err := diffObjects(s)
	if err != nil {
		return nil, err
	}
	g, err := gitHolding(s, files)
	if err != nil {
		return nil, err
	}
	stream, err := s.newFile(fmt.Appendf(nil,
		"commit refs/heads/changed\ncommitter bench <bench@example.invalid> 0 +0000\ndata 0\nfrom refs/heads/main^0\nM 100644 inline %s\ndata %d\n%s\n",
		changedPath, len(changed[0].Bytes), changed[0].Bytes))
	if err != nil {
		return nil, err
	}
	_, err = g.fastImport(s, stream, len(files)+1)
	return commandRound(g.git.with("diff-tree", "-r", "--name-status", "main", "changed"), []byte("M\t"+changedPath+"\n")), err
}
