// Package server is the daemon: one repository, served over HTTP on a unix
// socket.
//
// To add a route, write a handler that returns an error, and list it in
// routes.go and in openapi.yaml. The router checks the caller's right and the
// query's names, and turns the error into problem+json.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cairn/cairn/repo"
	"github.com/cairn/cairn/store"
)

const (
	defaultStallTime = 15 * time.Second
	defaultWaitTime  = 30 * time.Second

	stopGrace   = time.Minute // for requests in flight
	maxVerifies = 4
)

// Config says what to serve. Only Dir is required.
type Config struct {
	Dir    string
	Socket string // default: repo.DefaultSocket
	// Group is the name or number of a group that may read, and with
	// GroupWrites write. It must be able to reach Socket.
	Group       string
	GroupWrites bool
	// IdleExit, if above 0, stops the daemon after that long with no request.
	IdleExit time.Duration
	// StallTime is how long a client may keep a request waiting.
	StallTime time.Duration
	// WaitTime is how long a request may wait for memory or for its turn.
	WaitTime time.Duration
	Logger   *slog.Logger
	Version  string
	// Ready is called once clients can connect.
	Ready func(socket string)
	// SharedProcess leaves the Go runtime's settings alone.
	SharedProcess bool
}

type server struct {
	config     Config
	log        *slog.Logger
	repo       *repo.Repository
	router     router
	access     access
	conns      *connections
	meters     *meters
	work       workList
	startedAt  time.Time
	running    context.Context // ends when the daemon begins to stop
	stop       context.CancelCauseFunc
	abandon    context.CancelCauseFunc // denies the requests in flight their time to finish
	verifies   *semaphore.Weighted
	exports    *semaphore.Weighted // apart from verifies, since an export may be piped into an import
	largeSyncs *semaphore.Weighted
	// working admits what a request keeps while it works: its lists of IDs,
	// its batches. It is apart from repo.Memory because such a request goes on
	// to wait for that. Never wait for working while holding repo.Memory.
	working *store.Budget
	// linking admits what links take while they are checked and indexed. Its
	// holders wait for no other budget.
	linking *store.Budget
}

// Run serves the repository until ctx ends, a client asks it to stop, or it
// has been idle for long enough. Then it finishes the requests in flight and
// closes the repository. If another daemon has it, the error is repo.ErrLocked.
// If it is moved or deleted, Run ends at once with repo.ErrDisplaced.
func Run(ctx context.Context, config Config) (err error) {
	config.StallTime = cmp.Or(config.StallTime, defaultStallTime)
	config.WaitTime = cmp.Or(config.WaitTime, defaultWaitTime)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	if config.Dir, err = filepath.Abs(config.Dir); err != nil {
		return err
	}
	callers, err := newAccess(config)
	if err != nil {
		return err
	}
	if !config.SharedProcess {
		if tuneRuntime(); !repo.IsShared(config.Dir) {
			spareProcessors()
		}
	}
	repository, err := repo.Open(config.Dir, config.Logger)
	if err != nil {
		return err
	}
	defer func() {
		// Files that were deleted cannot be closed well, and that is no news.
		if closeErr := repository.Close(); !errors.Is(err, repo.ErrDisplaced) {
			err = errors.Join(err, closeErr)
		}
	}()

	if config.Socket == "" {
		config.Socket, err = repo.DefaultSocket(config.Dir)
	} else {
		config.Socket, err = filepath.Abs(config.Socket)
	}
	if err != nil {
		return err
	}
	s := &server{
		config: config, log: config.Logger, repo: repository, router: newRouter(routes), startedAt: time.Now(),
		verifies: semaphore.NewWeighted(maxVerifies), exports: semaphore.NewWeighted(maxExports), largeSyncs: semaphore.NewWeighted(1),
		working: store.NewBudget(), linking: store.NewBudget(), access: callers,
	}
	s.meters = newMeters(s)
	return s.serve(ctx)
}

func (s *server) serve(ctx context.Context) error {
	socket, err := listen(ctx, s.config.Socket, s.access)
	if err != nil {
		return err
	}
	if err := s.repo.Announce(s.config.Socket); err != nil {
		return errors.Join(err, socket.Close())
	}
	ctx, s.stop = context.WithCancelCause(ctx)
	defer s.stop(nil)
	s.running = ctx
	inPlace, abandon := context.WithCancelCause(context.WithoutCancel(ctx))
	s.abandon = abandon
	kept := make(chan error, 1)
	go func() {
		err := s.keepPlace(inPlace, socket)
		if err != nil {
			s.stop(err)
		}
		kept <- err
	}()

	conns := newConnections(socket, s.access)
	s.conns = conns
	patient := store.WithPatience(context.Background(), s.config.WaitTime)
	defer s.watch(conns)()
	var accepting sync.WaitGroup
	accepting.Go(func() { conns.serve(patient, s, s.log) })
	s.log.Info("serving", "dir", s.config.Dir, "socket", s.config.Socket, "pid", os.Getpid(), "version", s.config.Version)
	if s.config.Ready != nil {
		s.config.Ready(s.config.Socket)
	}

	<-ctx.Done()
	s.log.Info("stopping", "reason", context.Cause(ctx).Error())
	grace, cancel := context.WithTimeout(inPlace, stopGrace)
	defer cancel()
	err = conns.stopAccepting()
	accepting.Wait()
	if err := conns.drain(grace); err != nil {
		s.log.Warn("cutting off the requests still in flight", "error", err)
	}
	displaced := context.Cause(inPlace)
	abandon(nil)
	return errors.Join(displaced, <-kept, err)
}
