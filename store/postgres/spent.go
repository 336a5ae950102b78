package postgres

import (
	"sync"
	"time"
)

// spentTime is how long the transaction of a session that is over may stay open.
const spentTime = 10 * time.Millisecond

// spentLink keeps the connection of the last session for a moment, so that under
// load its rollback goes with the next session's first round trip.
type spentLink struct {
	mu     sync.Mutex
	link   link
	expiry *time.Timer
}

// keep does not wait for a rollback. Closing the pool does.
func (s *spentLink) keep(l link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link.conn != nil || l.status() != inTransaction {
		go l.end()
		return
	}
	if s.link = l; s.expiry != nil {
		s.expiry.Reset(spentTime)
		return
	}
	s.expiry = time.AfterFunc(spentTime, func() {
		if l := s.take(); l.conn != nil {
			l.end()
		}
	})
}

// take returns a link with no connection if none is kept.
func (s *spentLink) take() (l link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, s.link = s.link, link{}
	return l
}
