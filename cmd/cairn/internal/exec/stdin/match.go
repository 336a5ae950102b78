package stdin

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Difference is why standard input cannot be taken for a recorded one.
type Difference string

func (d Difference) Error() string { return string(d) }

// Patience is how Match waits for a silent input. Its running out is a Difference.
type Patience struct {
	Limit time.Duration
	// Waiting is called once, when the wait gets long enough to be noticed.
	Waiting func()
}

// Match returns a Difference unless standard input gives what a command had, and
// consumes what that command did. A nil record is an empty input. lost counts the
// bytes beyond those that had to be taken.
func Match(want *Record, patience Patience) (lost int64, err error) {
	if want == nil {
		want = &Record{SHA256: sha256.New().Sum(nil), Then: End}
	}
	from, err := openSource()
	switch {
	case err != nil:
		return 0, cannotRead(err)
	case from == nil && want.Size > 0:
		return 0, Difference(fmt.Sprintf("it had %d bytes, and has none now", want.Size))
	case from == nil:
		return 0, nil
	}
	m := matcher{from, patience}
	if !from.kind.IsRegular() {
		return max(want.Size-want.Consumed, 0), m.match(want)
	}
	offset, err := position()
	if err != nil {
		return 0, cannotRead(err)
	}
	if err = m.match(want); err == nil {
		offset += want.Consumed
	}
	_, seeking := os.Stdin.Seek(offset, io.SeekStart)
	return 0, errors.Join(err, cannotRead(seeking))
}

type matcher struct {
	*source
	Patience
}

func (m *matcher) match(want *Record) error {
	digest := sha256.New()
	for size := int64(0); size < want.Size; {
		chunk, err := m.await(want.Size - size)
		if errors.Is(err, io.EOF) {
			return Difference(fmt.Sprintf("it had %d bytes, and now ends after %d", want.Size, size))
		}
		if err != nil {
			return err
		}
		digest.Write(chunk)
		size += int64(len(chunk))
		if err := m.consume(len(chunk)); err != nil {
			return cannotRead(err)
		}
	}
	if !bytes.Equal(digest.Sum(nil), want.SHA256) {
		return Difference(fmt.Sprintf("its first %d bytes are not the same", want.Size))
	}
	var err error
	switch want.Then {
	case Unread:
		return nil
	case End:
		_, err = m.await(1)
	case Silence: // the command did not wait, but may have looked
		_, err = m.peek(1)
	}
	switch {
	case err == nil:
		return Difference(fmt.Sprintf("it had %d bytes, and has more now", want.Size))
	case errors.Is(err, io.EOF) || errors.Is(err, errSilent):
		return nil
	}
	return err
}

// await is peek, but waits while the input is silent.
func (m *matcher) await(most int64) ([]byte, error) {
	const noticeable = time.Second
	for start := time.Now(); ; readable(noticeable/10, unix.Stdin) {
		chunk, err := m.peek(most)
		switch waited := time.Since(start); {
		case err == nil || errors.Is(err, io.EOF):
			return chunk, err
		case !errors.Is(err, errSilent):
			return nil, cannotRead(err)
		case waited > m.Limit:
			return nil, Difference(fmt.Sprintf("it has neither ended nor given anything for %v, so it cannot be compared", m.Limit.Round(time.Second)))
		case waited > noticeable && m.Waiting != nil:
			m.Waiting()
			m.Waiting = nil
		}
	}
}
