package server

import (
	"context"
	"fmt"
	"time"

	"github.com/cairn/cairn/codec/fault"
)

// placeInterval is how often the daemon looks for its repository and socket.
const placeInterval = 200 * time.Millisecond

// keepPlace runs until ctx ends. It abandons a repository that has left its
// path, and replaces a socket that has. Its error is why the daemon must stop.
func (s *server) keepPlace(ctx context.Context, socket *socketFile) error {
	ticker := time.NewTicker(placeInterval)
	defer ticker.Stop()
	for wasLost := false; ; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
		if s.checkPlace() != nil {
			return nil
		}
		// Look twice, so as not to put a new file in the way of an `rm -r`.
		lost := socket.lost()
		if lost && wasLost {
			s.log.Warn("the socket is gone; listening again", "socket", socket.path)
			if err := socket.listenAgain(ctx); err != nil {
				return fmt.Errorf("the socket is gone and cannot be replaced: %w", err)
			}
			lost = false
		}
		wasLost = lost
	}
}

// checkPlace abandons a repository that is no longer at its path, since what
// is written from then on may be going into deleted files.
func (s *server) checkPlace() error {
	err := s.repo.CheckPlace()
	if err == nil {
		return nil
	}
	s.abandon(err)
	s.stop(err)
	return fault.Errorf(fault.Unavailable, "%w", err)
}
