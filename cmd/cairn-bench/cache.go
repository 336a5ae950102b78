package main

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// eachFile visits the files of the daemon's repository.
func (d *daemon) eachFile(visit func(*os.File) error) error {
	return filepath.WalkDir(d.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return visit(file)
	})
}

// warm reads the repository into the page cache. Otherwise a side that took
// minutes to fill may be read from the disk, beside one that is still in memory.
func (d *daemon) warm() error {
	return d.eachFile(func(file *os.File) error {
		_, err := copyAll(io.Discard, file)
		return err
	})
}

// copyAll copies in long steps. The wrappers keep io.CopyBuffer from choosing its own.
func copyAll(w io.Writer, r io.Reader) (int, error) {
	n, err := io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, make([]byte, 256<<10))
	return int(n), err
}

// chill restarts the daemon with none of its files in the page cache.
func (d *daemon) chill() error {
	if err := d.stop(); err != nil {
		return err
	}
	if err := d.eachFile(dropFromCache); err != nil {
		return err
	}
	return d.start()
}
