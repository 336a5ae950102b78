package postgres

import (
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/store"
)

// session is a read-only transaction. Views that begin at the same time
// share one, and their reads share round trips. It begins after the
// last of them has, so it holds every write that any could know of.
type session struct {
	link
	members atomic.Int32
	trips   combiner
}

// trip is the questions of one View, on their way.
type trip struct {
	questions []question
	answers   [][]row
	session   *session
	err       error
	// wake carries false when the trip is over, true to hand over the lead.
	wake chan bool
}

// combiner makes one round trip at a time, for all who are waiting.
type combiner struct {
	mu       sync.Mutex
	led      bool
	waiting  []*trip
	lastSize int // of a round trip; the leader's
}

func (c *combiner) join(own *trip, send func([]*trip)) {
	own.wake = make(chan bool, 1)
	c.mu.Lock()
	follow := c.led
	c.led, c.waiting = true, append(c.waiting, own)
	c.mu.Unlock()
	if follow && !<-own.wake {
		return
	}
	all := c.gather()

	send(all)
	c.mu.Lock()
	if c.led = len(c.waiting) > 0; c.led {
		c.waiting[0].wake <- true
	}
	c.mu.Unlock()
	for _, t := range all[1:] {
		t.wake <- false
	}
}

// gather takes the trips that wait. Among a crowd it first lets those run who are
// about to join, since a round trip costs as much processor time as several of them.
// On an idle core that takes no time.
func (c *combiner) gather() []*trip {
	const yields = 4
	c.mu.Lock()
	defer c.mu.Unlock()
	for n := 0; n < yields && max(c.lastSize, len(c.waiting)) > 1; n++ {
		c.mu.Unlock()
		store.GiveWay()
		c.mu.Lock()
	}
	all := c.waiting
	c.waiting, c.lastSize = nil, len(all)
	return all
}

// merge lines up the questions of all trips, and gives each its part of the answers.
func merge(trips []*trip) (questions []question, answers [][]row) {
	for _, t := range trips {
		questions = append(questions, t.questions...)
	}
	answers = make([][]row, len(questions))
	rest := answers
	for _, t := range trips {
		t.answers, rest = rest[:len(t.questions)], rest[len(t.questions):]
	}
	return questions, answers
}

func (r *Repository) startSession(trips []*trip) {
	questions, answers := merge(trips)
	l, err := open(r.readers, r.spent.take(), func() *pgx.Batch {
		batch := begin("REPEATABLE READ READ ONLY")
		queue(batch, questions, answers)
		return batch
	})
	s := &session{link: l}
	s.members.Store(int32(len(trips)))
	for _, t := range trips {
		if t.err = classify(err); err == nil {
			t.session = s
		}
	}
}

func (s *session) goOn(trips []*trip) {
	questions, answers := merge(trips)
	batch := new(pgx.Batch)
	queue(batch, questions, answers)
	err := s.send(batch)
	for _, t := range trips {
		t.err = err
	}
}

// viewer is one View's part in a session, which it joins with its first read.
type viewer struct {
	repository *Repository
	session    *session
}

func (v *viewer) ask(questions []question) ([][]row, error) {
	t := &trip{questions: questions}
	if v.session != nil {
		v.session.trips.join(t, v.session.goOn)
	} else {
		v.repository.firstTrips.join(t, v.repository.startSession)
		v.session = t.session
	}
	return t.answers, t.err
}

func (v *viewer) leave() {
	if v.session != nil && v.session.members.Add(-1) == 0 {
		v.repository.spent.keep(v.session.link)
	}
}
