package store

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"
)

// Group is a back end's unit of commit: transactions that become durable
// together.
type Group interface {
	// Apply runs one transaction, and undoes it if it returns an error.
	Apply(write func(Tx) error) error
	// Full says that further transactions should wait for the next group.
	Full() bool
	// Commit makes the group durable and then visible, and ends it.
	Commit() error
}

// Queue commits whatever transactions are waiting as one group. There is no
// goroutine: the first waiter leads a group, then hands the lead
// to the next, so a lone writer pays for nothing but its own sync.
type Queue struct {
	begin func(Waiting) (Group, error)

	mu      sync.Mutex
	led     bool
	waiting []*request

	// crowd is how many writers there were when the last group ended, and
	// gathered, unless nil, is closed once that many are back. Only a leader sets crowd.
	crowd    int
	gathered chan struct{}
}

type request struct {
	ctx   context.Context
	write func(Tx) error
	needs []Needs
	err   error
	// wake carries false when err is final, true to hand over the lead.
	wake chan bool
}

// Waiting is the transactions that a new group can take.
type Waiting struct {
	queue  *Queue
	leader *request
}

// Gather is for a back end whose groups are costly and take no latecomers. It waits a
// little for the crowd, and returns what each has declared, in the order of applying.
func (w Waiting) Gather() [][]Needs {
	const longest = 2 * time.Millisecond
	q := w.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.expects(len(q.waiting) + 1) {
		gathered := make(chan struct{})
		q.gathered = gathered
		q.mu.Unlock()
		select {
		case <-gathered:
		case <-time.After(longest):
		}
		q.mu.Lock()
		q.gathered = nil
	}
	all := append(make([][]Needs, 0, 1+len(q.waiting)), w.leader.needs)
	for _, member := range q.waiting {
		all = append(all, member.needs)
	}
	return all
}

// expects reports whether more writers than so many are about to come. A few are never waited for.
func (q *Queue) expects(present int) bool {
	const fewest = 4
	return q.crowd >= fewest && present < q.crowd
}

// NewQueue returns a queue that has at most one group open at a time.
func NewQueue(begin func(Waiting) (Group, error)) *Queue { return &Queue{begin: begin} }

// Update keeps the promises of Repository.Update.
func (q *Queue) Update(ctx context.Context, write func(Tx) error, needs []Needs) error {
	own := &request{ctx: ctx, write: write, needs: needs, wake: make(chan bool, 1)}
	q.mu.Lock()
	follow := q.led
	if follow {
		if q.waiting = append(q.waiting, own); q.gathered != nil && !q.expects(len(q.waiting)+1) {
			close(q.gathered)
			q.gathered = nil
		}
	}
	q.led = true
	q.mu.Unlock()

	if follow && !<-own.wake {
		return own.err
	}
	members := q.commit(own)
	q.mu.Lock()
	q.crowd = len(members) + len(q.waiting)
	q.mu.Unlock()
	for _, member := range members[1:] {
		member.wake <- false
	}
	if next := q.next(true); next != nil {
		next.wake <- true
	}
	return own.err
}

func (q *Queue) commit(leader *request) []*request {
	members := []*request{leader}
	group, err := q.begin(Waiting{q, leader})
	if err != nil {
		// Those who wait would each meet the same, and each after as long.
		q.mu.Lock()
		defer q.mu.Unlock()
		members, q.waiting = append(members, q.waiting...), nil
		for _, member := range members {
			member.err = err
		}
		return members
	}
	for member := leader; ; {
		member.err = group.Apply(member.run)
		if group.Full() {
			break
		}
		if member = q.latecomer(len(members)); member == nil {
			break
		}
		members = append(members, member)
	}
	if err := group.Commit(); err != nil {
		// Even a refusal may rest on a write that has just been lost.
		for _, member := range members {
			member.err = err
		}
	}
	return members
}

// latecomer returns the next member for a group that has so many. On busy cores the
// writers of the last group are ready to run but not yet back, and a sync costs
// as much processor time as several of them: so it lets them run. On an idle
// core that takes no time.
func (q *Queue) latecomer(members int) *request {
	const yields = 4
	member := q.next(false)
	for n := 0; member == nil && n < yields && q.expects(members); n++ {
		GiveWay()
		member = q.next(false)
	}
	return member
}

// next takes the longest-waiting request. With none, resign gives up the lead.
func (q *Queue) next(resign bool) *request {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		q.led = !resign
		return nil
	}
	first := q.waiting[0]
	q.waiting[0] = nil
	q.waiting = q.waiting[1:]
	return first
}

// run turns a panic into an error: it happens on the leader's goroutine, and
// would otherwise leave every other writer waiting.
func (r *request) run(tx Tx) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("transaction panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	if err := r.ctx.Err(); err != nil {
		return err
	}
	return r.write(tx)
}
