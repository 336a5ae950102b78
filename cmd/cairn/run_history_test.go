package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/oer"
	"github.com/cairn/cairn/runs/run"
)

const historyContext = "history"

// runCall is one request about one run.
type runCall struct {
	run, verb      string // save, record, finish or read
	version, count int64
	outcome        run.InvocationOutcome
	status         run.Status
	at             run.Time
}

// runState is what the calls can change. With no status there is no run.
type runState struct {
	status         run.Status
	version, count int64
	outcome        run.InvocationOutcome
	at             run.Time
}

type runReply struct {
	word  string // ok, not_found, a result, a conflict's reason, or lost
	state runState
}

var lostReply = runReply{word: "lost"}

// step is the rules, written apart from the code under test.
func (s runState) step(c runCall) (string, runState) {
	ended := s.status.Terminal()
	switch {
	case s.status == "" && c.verb != "save":
		return "not_found", s
	case s.status == "" && c.version != 0:
		return "invalid", s
	case s.status == "":
		s.status, s.count = run.Running, c.count
	case c.verb == "read":
	case c.verb == "finish" && !ended:
		s.status, s.at, s.count = c.status, c.at, c.count
		return "APPLIED", s
	case c.verb == "finish" && c.status == s.status && c.at == s.at:
		return "REPLAYED", s
	case c.verb == "finish":
		return "terminal_mismatch", s
	case ended:
		return "run_ended", s
	case c.verb == "record" && s.outcome != "" && s.outcome != run.InFlight && s.outcome != c.outcome:
		return "invocation_ended", s
	case c.verb == "record":
		s.outcome = c.outcome
	case c.count == s.count:
	case c.version != s.version:
		return "stale_version", s
	default:
		s.count, s.version = c.count, s.version+1
	}
	return "ok", s
}

var runModel = porcupine.Model{
	Init: func() any { return runState{} },
	Step: func(state, call, reply any) (bool, any) {
		word, next := state.(runState).step(call.(runCall))
		return reply == lostReply || reply == runReply{word, next}, next
	},
}

func randomCall(random *rand.Rand, name string) runCall {
	return runCall{
		run: name, verb: []string{"save", "save", "save", "record", "record", "read", "finish", "finish"}[random.IntN(8)],
		version: random.Int64N(3) / 2, count: random.Int64N(3), outcome: run.InvocationOutcomes[random.IntN(3)],
		status: run.TerminalStatuses[random.IntN(2)], at: run.At(time.Unix(1<<33, random.Int64N(2))),
	}
}

func (c runCall) send(ctx context.Context, daemon *client.Client) (reply runReply, r *run.Run, err error) {
	key, counts := run.Key{Context: historyContext, Run: c.run}, run.Counts{SourcesRead: c.count}
	reply.word = "ok"
	switch c.verb {
	case "save":
		r, err = daemon.SaveRun(ctx, key, run.Header{Version: c.version, Counts: counts})
	case "record":
		r, err = daemon.RecordInvocation(ctx, key, run.Invocation{ID: run.InvocationID{Attempt: 1}, Outcome: c.outcome})
	case "read":
		r, err = daemon.Run(ctx, key)
	case "finish":
		var finished api.Finished
		finished, err = daemon.FinishRun(ctx, key, api.TerminalRequest{Terminal: run.Terminal{Status: c.status, FinishedAt: c.at, Counts: &counts}})
		reply.word, r = string(finished.Result), finished.Run
	}
	switch problem, refused := errors.AsType[*api.Problem](err); {
	case errors.Is(err, fault.Unavailable):
		return lostReply, nil, nil
	case refused && problem.Run != nil:
		reply.word, r = problem.Reason, problem.Run
	case refused:
		return runReply{word: string(problem.Code)}, nil, nil
	case err != nil:
		return reply, nil, err
	}
	reply.state = runState{status: r.Status, version: r.Version, count: r.Counts.SourcesRead, at: r.FinishedAt}
	if len(r.Invocations) > 0 {
		reply.state.outcome = r.Invocations[0].Outcome
	}
	return reply, r, nil
}

// lossyConn sometimes loses a reply that has arrived.
type lossyConn struct {
	net.Conn
	lose func() bool
	sent *bool
}

func (c lossyConn) Write(p []byte) (int, error) {
	*c.sent = true
	return c.Conn.Write(p)
}

func (c lossyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err == nil && c.lose() {
		return 0, io.ErrUnexpectedEOF
	}
	return n, err
}

// runHistory is what concurrent clients saw.
type runHistory struct {
	clock, dropped atomic.Int64

	mu       sync.Mutex
	byRun    map[string][]porcupine.Operation
	words    map[string]int
	receipts map[string][]byte
}

func (h *runHistory) record(ctx context.Context, daemon *client.Client, call runCall) (lost bool, err error) {
	operation := porcupine.Operation{Input: call, Call: h.clock.Add(1)}
	reply, r, err := call.send(ctx, daemon)
	if operation.Output, operation.Return = reply, h.clock.Add(1); reply == lostReply {
		operation.Return = math.MaxInt64 // it may take effect at any later time, or never
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.byRun[call.run] = append(h.byRun[call.run], operation)
	h.words[reply.word]++
	if r != nil && r.Ended() {
		if first, seen := h.receipts[r.Run]; seen && !bytes.Equal(first, r.Receipt) {
			return false, fmt.Errorf("run %s had two receipts:\n%s\n%s", r.Run, first, r.Receipt)
		}
		h.receipts[r.Run] = r.Receipt
	}
	return reply == lostReply, err
}

// play makes random calls on the run that all clients have got to, and sends
// again each one whose reply is lost.
func (h *runHistory) play(ctx context.Context, socket string, seed uint64, calls *atomic.Int64, stop *atomic.Bool) error {
	const callsPerRun = 16
	random := rand.New(rand.NewPCG(seed, 0))
	lose := func() bool { return random.IntN(13) == 0 && h.dropped.Add(1) > 0 }
	var sent bool
	daemon := client.New(socket, client.WithRetryTime(0), client.WithDialer(func(ctx context.Context) (net.Conn, error) {
		if sent {
			// The client would repeat the call unseen, on a new connection.
			return nil, client.ErrUnreachable
		}
		// Waiting here keeps calls that reach no daemon out of the history.
		for ; ; time.Sleep(2 * time.Millisecond) {
			if conn, err := net.Dial("unix", socket); err == nil || ctx.Err() != nil {
				return lossyConn{conn, lose, &sent}, err
			}
		}
	}))
	defer daemon.Close()
	for !stop.Load() {
		call := randomCall(random, fmt.Sprint(calls.Add(1)/callsPerRun))
		for lost, err := true, error(nil); lost; {
			sent = false
			if lost, err = h.record(ctx, daemon, call); err != nil {
				return err
			}
		}
	}
	return nil
}

func TestRunHistoriesAreLinearisableThroughLostRepliesAndKills(t *testing.T) {
	u := newUser(t)
	const clients, kills, betweenKills = 8, 5, 800
	daemon := u.serve()
	socket := u.status().Socket
	h := &runHistory{byRun: map[string][]porcupine.Operation{}, words: map[string]int{}, receipts: map[string][]byte{}}

	var calls atomic.Int64
	var stop atomic.Bool
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	for c := range uint64(clients) {
		running.Go(func() {
			if err := h.play(ctx, socket, c, &calls, &stop); err != nil {
				t.Error(err)
			}
		})
	}
	for kill := range int64(kills) {
		u.eventually("more calls are made", func() bool { return calls.Load() >= (kill+1)*betweenKills || t.Failed() })
		u.crash(daemon.Process.Pid)
		stop.Store(kill == kills-1)
		daemon = u.serve()
	}
	running.Wait()

	reader := client.New(socket)
	defer reader.Close()
	for name := range h.byRun {
		_, err := h.record(ctx, reader, runCall{run: name, verb: "read"})
		u.check(err)
		if result := porcupine.CheckOperationsTimeout(runModel, h.byRun[name], patience); result != porcupine.Ok {
			t.Fatalf("the history of run %s is %s:\n%+v", name, result, h.byRun[name])
		}
	}
	for _, word := range []string{"APPLIED", "REPLAYED", "terminal_mismatch", "run_ended", "stale_version", "invocation_ended"} {
		if h.words[word] == 0 {
			t.Errorf("no reply was %s: %v", word, h.words)
		}
	}
	if dropped := int(h.dropped.Load()); dropped == 0 || h.words["lost"] <= dropped {
		t.Errorf("%d replies were dropped, and %d lost in all; the kills must add some", dropped, h.words["lost"])
	}
	u.expectWholeEndings(ctx, reader, h.receipts)
}

// expectWholeEndings checks that the ended runs, given with their receipts, each
// have an outcome, a place in the chain and an event, and that nothing else has.
func (u *user) expectWholeEndings(ctx context.Context, daemon *client.Client, ended map[string][]byte) {
	chain := u.exported(historyContext)
	var outcomes []codec.ID
	for event, err := range daemon.Events(ctx, api.EventQuery{}) {
		u.check(err)
		r := event.Run
		receipt, err := oer.Parse(r.Receipt)
		u.check(err)
		outcome, err := r.OutcomeObject()
		u.check(err)
		if outcomes = append(outcomes, outcome.ID); event.Number != uint64(len(outcomes)) || !bytes.Equal(r.Receipt, ended[r.Run]) ||
			*r.Outcome != outcome.ID || receipt.Output() != outcome.ID.String() || chain[event.Number-1].Chain.ReceiptHash != receipt.Hash() {
			u.Fatalf("event %d of %d does not match its run, outcome or receipt: %+v", event.Number, len(outcomes), r)
		}
		delete(ended, r.Run)
	}
	report, err := daemon.Verify(ctx, api.VerifyRequest{Roots: outcomes})
	u.check(err)
	if objects := int(u.status().Objects); !report.OK || len(ended) > 0 || len(chain) != len(outcomes) || objects != len(outcomes) {
		u.Fatalf("%d events, %d receipts, %d objects, %d ended runs with no event; verify: %+v", len(outcomes), len(chain), objects, len(ended), report)
	}
}
