package server

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/store"
)

// workList holds the long requests under way, the oldest first.
type workList struct {
	mu   sync.Mutex
	open []*api.Work
}

func (l *workList) begin(kind string) (end func()) {
	work := &api.Work{Kind: kind, StartedAt: time.Now().UTC()}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open = append(l.open, work)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.open = slices.DeleteFunc(l.open, func(other *api.Work) bool { return other == work })
	}
}

func (l *workList) list() []api.Work {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := make([]api.Work, len(l.open))
	for i, work := range l.open {
		all[i] = *work
	}
	return all
}

// long makes a handler's requests show in the status. Once they have their turn
// they wait for memory without limit, since a refusal would waste what is done.
func long(kind string, handle func(*server, *call) error) func(*server, *call) error {
	return func(s *server, c *call) error {
		defer s.work.begin(kind)()
		c.conn.lasting.Store(true)
		c.ctx = store.WithPatience(c.ctx, 0)
		return handle(s, c)
	}
}

// await is a wait for admission, which has a limit even in a long request.
func (c *call) await(what string, wait func(context.Context) error) error {
	return store.Await(c.request.Context(), what, wait)
}

// takeTurn waits for one of turns. The caller releases it.
func (c *call) takeTurn(turns *semaphore.Weighted) error {
	return c.await("other long requests to end", func(ctx context.Context) error { return turns.Acquire(ctx, 1) })
}
