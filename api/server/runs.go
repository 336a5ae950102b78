package server

import (
	"cmp"
	"strconv"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/runs"
	"github.com/cairn/cairn/runs/run"
)

// onRun makes a handler of one that works on the run in its path.
func onRun(handle func(*server, *call, run.Key) error) func(*server, *call) error {
	return func(s *server, c *call) error {
		return handle(s, c, run.Key{Context: c.param("{context}"), Run: c.param("{run}")})
	}
}

// decodeRun reads a JSON body by the stricter rules of runs.
func decodeRun[T any](s *server, c *call) (T, error) {
	body, err := c.readBody(s.jsonBody(), &c.working)
	if err != nil {
		return *new(T), err
	}
	return run.Decode[T](body)
}

func (s *server) saveRun(c *call, key run.Key) error {
	replace, err := c.flag("replace", true)
	if err != nil {
		return err
	}
	header, err := decodeRun[run.Header](s, c)
	if err != nil {
		return err
	}
	save := s.repo.Runs.Start
	if replace {
		save = s.repo.Runs.Save
	}
	saved, err := save(c.ctx, key, header)
	if err != nil {
		return err
	}
	return reply(c, saved)
}

func (s *server) recordInvocation(c *call, key run.Key) error {
	invocation, err := decodeRun[run.Invocation](s, c)
	if err != nil {
		return err
	}
	index, badIndex := strconv.ParseInt(c.param("{index}"), 10, 64)
	attempt, badAttempt := strconv.ParseInt(c.param("{attempt}"), 10, 64)
	id := run.InvocationID{Index: index, Attempt: attempt}
	switch {
	case badIndex != nil || badAttempt != nil:
		return fault.Errorf(fault.Invalid, "an invocation's index and attempt are whole numbers, not %.40q and %.40q", c.param("{index}"), c.param("{attempt}"))
	case cmp.Or(invocation.ID, id) != id:
		return fault.Errorf(fault.Invalid, "id: is %s, but the path names %s", invocation.ID, id)
	}
	invocation.ID = id
	recorded, err := s.repo.Runs.Record(c.ctx, key, invocation)
	if err != nil {
		return err
	}
	return reply(c, recorded)
}

func (s *server) finishRun(c *call, key run.Key) error {
	request, err := decodeRun[api.TerminalRequest](s, c)
	if err != nil {
		return err
	}
	finished, err := s.repo.Runs.Finish(c.ctx, key, request.Terminal, (*runs.ReceiptRequest)(request.Receipt))
	if err != nil {
		return err
	}
	if finished.Result == run.Applied {
		return replyText(c, []byte(`{"result":"`+run.Applied+`","differs":[],"run":`), finished.Text, []byte("}\n"))
	}
	return reply(c, api.Finished{Result: finished.Result, Differs: finished.Differs, Run: finished.Run})
}

func (s *server) getRun(c *call, key run.Key) error {
	stored, err := s.repo.Runs.Find(c.ctx, key)
	if err != nil {
		return err
	}
	return reply(c, stored.Run)
}

func (s *server) listInvocations(c *call, key run.Key) error {
	found, err := s.repo.Runs.Invocations(c.ctx, key)
	if err != nil {
		return err
	}
	return reply(c, api.Invocations{Invocations: found})
}

func (s *server) listRuns(c *call) error {
	since, badSince := c.time("since")
	until, badUntil := c.time("until")
	if err := cmp.Or(badSince, badUntil, c.refuseBlank("status", "parent", "root")); err != nil {
		return err
	}
	limit, err := c.limit()
	if err == nil {
		err = s.admitPage(c)
	}
	if err != nil {
		return err
	}
	page, err := s.repo.Runs.Page(c.ctx, runs.Query{
		Context: c.param("{context}"), Status: run.Status(c.query.Get("status")), Since: since, Until: until,
		Parent: c.query.Get("parent"), Root: c.query.Get("root"), After: c.query.Get("after"),
	}, limit, maxPageBytes)
	if err != nil {
		return err
	}
	pieces, comma := append(make([][]byte, 0, 2*len(page.Runs)+2), []byte(`{"runs":[`)), []byte(",")
	for i, text := range page.Runs {
		if i > 0 {
			pieces = append(pieces, comma)
		}
		pieces = append(pieces, text)
	}
	end := "]}\n"
	if page.Next != "" {
		end = `],"next":"` + page.Next + "\"}\n" // base64 needs no escapes
	}
	return replyText(c, append(pieces, []byte(end))...)
}

func (s *server) listAncestors(c *call, key run.Key) error {
	if err := s.admitPage(c); err != nil {
		return err
	}
	ancestors := s.repo.Runs.Ancestors(c.ctx, key, c.query.Get("after"))
	found, next, err := boundedPage(c, ancestors, runs.Ancestor.Cursor, func(a runs.Ancestor) int { return a.Size })
	if err != nil {
		return err
	}
	page := api.Runs{Next: next}
	for _, ancestor := range found {
		page.Runs = append(page.Runs, ancestor.Run)
	}
	return reply(c, page)
}

func (s *server) listContexts(c *call) error {
	listed := onWire(s.repo.Runs.Contexts(c.ctx, c.query.Get("after")), func(name string) api.Context { return api.Context{Name: name} })
	found, next, err := boundedPage(c, listed, func(context api.Context) string { return context.Name }, func(context api.Context) int { return len(context.Name) })
	if err != nil {
		return err
	}
	return reply(c, api.Contexts{Contexts: found, Next: next})
}
