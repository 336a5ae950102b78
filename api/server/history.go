package server

import (
	"cmp"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph/history"
	"github.com/cairn/cairn/store"
)

func (s *server) outlineHistory(c *call) error {
	head, badID := codec.ParseID(c.param("{id}"))
	limit, badLimit := c.count("limit", api.DefaultLimit, api.DefaultLimit)
	evidence, badFlag := c.flag("evidence", true)
	if err := cmp.Or(badID, badLimit, badFlag); err != nil {
		return err
	}
	if err := s.admitPage(c); err != nil {
		return err
	}
	steps, err := history.Outline(c.ctx, s.repo, head, limit)
	if err == nil && evidence {
		err = s.repo.View(c.ctx, func(snapshot store.Snapshot) error { return findEvidence(snapshot, steps) })
	}
	if err != nil {
		return err
	}
	return reply(c, api.History{Steps: steps})
}

func findEvidence(snapshot store.Snapshot, steps []history.Step) error {
	err := store.Rehearse(snapshot, steps, func(trial store.Snapshot, step history.Step) error {
		_, err := evidenceLinkingTo(trial, step.ID)
		return err
	})
	for i := 0; i < len(steps) && err == nil; i++ {
		steps[i].Evidence, err = evidenceLinkingTo(snapshot, steps[i].ID)
	}
	return err
}

// evidenceLinkingTo returns nil if there are too many referrers to look at.
func evidenceLinkingTo(snapshot store.Snapshot, target codec.ID) ([]codec.ID, error) {
	var referrers []codec.ID
	for id, err := range snapshot.Referrers(target, codec.ID{}) {
		if err != nil || len(referrers) == api.MaxHistoryReferrers {
			return nil, err
		}
		referrers = append(referrers, id)
	}
	infos, err := snapshot.Stat(referrers...)
	evidence := []codec.ID{}
	for _, info := range infos {
		if info.Type == codec.TypeEvidence {
			evidence = append(evidence, info.ID)
		}
	}
	return evidence, err
}
