package exec

import (
	"io/fs"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// stamp changes whenever a file is written, replaced or touched. It only ever
// decides whether the command wrote a file; content is always read and hashed.
type stamp struct {
	inode   uint64
	size    int64
	changed unix.Timespec
	isDir   bool
}

// survey is the stamps of what stood at the output paths before the command.
type survey map[string]stamp

// clockTick is above the step of the clock that the kernel stamps files by.
const clockTick = 20 * time.Millisecond

// stamps visits root and all below it. What cannot be read is left for adding to report.
func (e *execution) stamps(root string, visit func(name string, now stamp)) {
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, _ error) error {
		var info unix.Stat_t
		if entry == nil || unix.Lstat(name, &info) != nil {
			return nil //nolint:nilerr // see above
		}
		if entry.IsDir() {
			if absolute, _ := filepath.Abs(name); absolute == e.repository {
				return filepath.SkipDir
			}
		}
		visit(name, stamp{info.Ino, info.Size, info.Ctim, entry.IsDir()})
		return nil
	})
}

func (e *execution) surveyOutputs() survey {
	before, recent := survey{}, false
	for _, root := range e.Outputs {
		e.stamps(root, func(name string, now stamp) {
			before[name] = now
			recent = recent || time.Since(time.Unix(now.changed.Unix())).Abs() < clockTick
		})
	}
	if recent {
		time.Sleep(clockTick) // or a write by the command could get the same stamp
	}
	return before
}

// leftovers returns the files at an output path that the command did not touch,
// and whether it touched anything there. A file that is an input is accounted for.
func (e *execution) leftovers(root string, before survey) (untouched []string, touched bool) {
	e.stamps(root, func(name string, now stamp) {
		switch {
		case before[name] != now:
			touched = true
		case !now.isDir && !e.isEditedInPlace(name, root):
			untouched = append(untouched, name)
		}
	})
	return untouched, touched
}

// isEditedInPlace reports whether an input at or below the output root holds name.
func (e *execution) isEditedInPlace(name, root string) bool {
	for name != root && !has(e.Inputs, name) {
		name = filepath.Dir(name)
	}
	return has(e.Inputs, name)
}
