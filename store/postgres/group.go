package postgres

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/store"
)

const (
	// A group takes no more transactions once it has this many bytes to send, or
	// so many questions to start with.
	fullGroupSize     = 16 << 20
	maxGroupQuestions = 1 << 16
)

// group is a store.Group: one transaction of PostgreSQL's, under the lock, in two
// round trips. The first takes the lock and reads what its members need, and the
// second writes and commits.
type group struct {
	tx
	link
	repository *Repository
	began      time.Time
	room       int   // for more members
	failure    error // of a round trip, which has ended the transaction
}

func (r *Repository) beginGroup(waiting store.Waiting) (store.Group, error) {
	g := &group{repository: r}
	g.base = snapshot{ctx: context.Background(), bodies: r.bodies, ask: g.ask}
	var questions []question
	var answers [][]row
	held, state, err := r.lock(r.writers, func(state *serverState) *pgx.Batch {
		questions = g.admit(waiting.Gather())
		answers = make([][]row, len(questions))
		g.makeRoom(g.room, len(questions))
		batch := begin("READ COMMITTED READ WRITE")
		queueLock(batch, g.onlyPuts, state)
		queue(batch, questions, answers)
		return batch
	})
	if err != nil {
		return nil, r.noteWrite(err)
	}
	g.link, g.now, g.began = held, state.now.UTC(), time.Now()
	g.base.learn(questions, answers)
	return g, nil
}

// admit decides how many of those waiting the group takes, and returns what they need.
func (g *group) admit(waiting [][]store.Needs) (questions []question) {
	g.room, g.onlyPuts = 0, true
	questions = make([]question, 0, 4*len(waiting))
	for _, member := range waiting {
		g.onlyPuts = g.onlyPuts && slices.ContainsFunc(member, func(needs store.Needs) bool { return needs.OnlyPuts })
		for _, needs := range member {
			questions = questionsOf(questions, needs)
		}
		if g.room++; len(questions) >= maxGroupQuestions {
			break
		}
	}
	return questions
}

func (g *group) ask(questions []question) ([][]row, error) {
	batch, answers := new(pgx.Batch), make([][]row, len(questions))
	if g.failure == nil {
		queue(batch, questions, answers)
		g.failure = g.send(batch)
	}
	return answers, g.failure
}

func (g *group) Apply(write func(store.Tx) error) error {
	size := g.size
	g.room, g.undo = g.room-1, g.undo[:0]
	err := write(&g.tx)
	if err != nil {
		for _, undo := range slices.Backward(g.undo) {
			undo()
		}
		g.size = size
	}
	return err
}

// maxHold keeps a group of slow transactions well short of being evicted.
const maxHold = 500 * time.Millisecond

func (g *group) Full() bool {
	return g.room == 0 || g.size >= fullGroupSize || g.failure != nil || time.Since(g.began) > maxHold
}

func (g *group) Commit() error {
	defer g.end()
	r, batch := g.repository, new(pgx.Batch)
	if g.queueChanges(batch, r.slot); g.failure != nil || batch.Len() == 0 {
		return r.noteWrite(g.failure) // all that the group saw was durable already
	}
	batch.Queue("COMMIT")
	if err := r.noteWrite(g.send(batch)); err != nil {
		return err
	}
	r.commits.Add(1)
	for id, c := range g.objects {
		if c.put != nil && c.put.hasBody() {
			r.bodies.damaged.Delete(id)
		}
	}
	if len(g.appended) > 0 {
		r.logs.Wake()
	}
	return nil
}

// noteWrite keeps the state of writes for Stats, and logs each change of it.
func (r *Repository) noteWrite(err error) error {
	if err == nil {
		if r.writeError.Swap(nil) != nil {
			r.log.Info("writes have resumed")
		}
	} else if r.writeError.Swap(new(err.Error())) == nil {
		r.log.Error("writes have stopped", "error", err)
	}
	return err
}
