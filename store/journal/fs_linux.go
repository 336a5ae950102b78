package journal

import (
	"errors"
	"os"
	"syscall"
)

// Sync leaves out the file's times, which would cost a second write to the
// disk. Elsewhere os.File.Sync serves: on macOS it is F_FULLFSYNC.
func (f diskFile) Sync() error {
	for {
		err := syscall.Fdatasync(int(f.Fd()))
		if err == nil {
			return nil
		}
		if !errors.Is(err, syscall.EINTR) {
			return &os.PathError{Op: "sync", Path: f.Name(), Err: err}
		}
	}
}
