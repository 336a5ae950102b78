package server

import (
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph/refs"
)

// errBlankExpect keeps an unset variable from turning a compare-and-swap into a plain write.
var errBlankExpect = fault.Errorf(fault.Invalid, "expect: want %s or an ID; leave it out to accept any value", refs.None)

func (s *server) setRef(c *call) error {
	// Expect is read raw, so that null and "" are told from a member left out.
	request, err := decode[struct {
		ID     *codec.ID      `json:"id"`
		Expect jsontext.Value `json:"expect"`
	}](s, c)
	if err != nil {
		return err
	}
	if request.ID == nil {
		return errRequired("id")
	}
	var expect refs.Expect
	if request.Expect != nil && (json.Unmarshal(request.Expect, &expect) != nil || expect == refs.Any) {
		return errBlankExpect
	}
	ref := refs.Ref{Name: c.param("{ref}"), ID: *request.ID}
	if err := refs.Set(c.ctx, s.repo, ref, expect); err != nil {
		return err
	}
	return reply(c, api.Ref(ref))
}

func (s *server) deleteRef(c *call) error {
	if c.query.Has("expect") && c.query.Get("expect") == "" {
		return errBlankExpect
	}
	last, err := refs.Delete(c.ctx, s.repo, c.param("{ref}"), refs.Expect(c.query.Get("expect")))
	if err != nil {
		return err
	}
	return reply(c, api.Ref(last))
}

func (s *server) getRef(c *call) error {
	ref, err := refs.Get(c.ctx, s.repo, c.param("{ref}"))
	if err != nil {
		return err
	}
	return reply(c, api.Ref(ref))
}

func (s *server) listRefs(c *call) error {
	listed := onWire(refs.List(c.ctx, s.repo, c.query.Get("prefix"), c.query.Get("after")), func(ref refs.Ref) api.Ref { return api.Ref(ref) })
	found, next, err := boundedPage(c, listed, func(ref api.Ref) string { return ref.Name }, func(ref api.Ref) int { return len(ref.Name) })
	if err != nil {
		return err
	}
	return reply(c, api.Refs{Refs: found, Next: next})
}

func (s *server) listRefChanges(c *call) error {
	after, err := c.numberAfter()
	if err != nil {
		return err
	}
	changes, err := refs.Log(c.ctx, s.repo, c.param("{ref}"), after)
	if err != nil {
		return err
	}
	listed := onWire(changes, func(change refs.Change) api.RefChange { return api.RefChange(change) })
	found, next, err := page(c, listed, func(change api.RefChange) string { return strconv.FormatUint(change.Number, 10) })
	if err != nil {
		return err
	}
	return reply(c, api.RefLog{Changes: found, Next: next})
}
