package launch

import (
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
)

// logLimit bounds the log. The one before it is kept, so both take twice this.
const logLimit = 1 << 20

// LogPath is where a daemon started on demand logs.
func LogPath(dir string) string { return filepath.Join(dir, "daemon.log") }

// logFile is a file that starts afresh when it is full. It is opened by the
// first write, so a daemon that is refused leaves none. slog serialises writes.
type logFile struct {
	path string
	file *os.File
	size int64
}

func (l *logFile) Write(line []byte) (int, error) {
	if l.file == nil {
		if err := l.open(); err != nil {
			return 0, err
		}
	}
	if l.size+int64(len(line)) > logLimit {
		if err := l.rotate(); err != nil {
			return 0, err
		}
	}
	n, err := l.file.Write(line)
	l.size += int64(n)
	return n, err
}

func (l *logFile) open() error {
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	l.file, l.size = file, info.Size()
	// The daemon has no stderr, so a panic would otherwise leave no trace.
	return debug.SetCrashOutput(file, debug.CrashOptions{})
}

func (l *logFile) rotate() error {
	full := l.file
	l.file = nil
	if err := errors.Join(full.Close(), os.Rename(l.path, l.path+".1")); err != nil {
		return err
	}
	return l.open()
}
