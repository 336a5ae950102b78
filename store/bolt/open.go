package bolt

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/journal"
)

const (
	// JournalName is the directory of the segments.
	JournalName = "journal"
	// A checkpoint starts at this size, and writers wait at twice it.
	defaultTailSize = 48 << 20
)

// Unfinished lists what a Create that was cut short may leave in a directory.
var Unfinished = []string{JournalName + ".new"}

// Options configures Open. The zero value is the default.
type Options struct {
	Logger *slog.Logger
	// Now is the clock of transactions.
	Now func() time.Time

	// Tests make these small, or fail them.
	fs          journal.FS
	segmentSize int64
	tailSize    int
	sliceKeys   int
	beforeSlice func() error
	noUpkeep    bool
}

// Exists reports whether dir holds a repository, whole or not. Something that
// is merely called "journal" may well be the user's own.
func Exists(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, catalogueName)); err == nil {
		return true
	}
	segments, _ := fs.Glob(os.DirFS(dir), JournalName+"/*.seg") // fails only for a bad pattern
	return len(segments) > 0
}

// Create makes an empty repository in a directory that exists.
func Create(dir string) error {
	var id store.RepositoryID
	rand.Read(id[:])
	return CreateWithID(dir, id)
}

// CreateWithID is Create for a copy of another repository.
func CreateWithID(dir string, id store.RepositoryID) error {
	if Exists(dir) {
		return fmt.Errorf("creating a repository in %s: %w", dir, fs.ErrExist)
	}
	root, err := journal.OpenDir(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// The journal appears whole, since one without a segment is damage.
	if err := root.MkdirAll(Unfinished[0], 0o700); err != nil {
		return err
	}
	segments, err := journal.OpenDir(filepath.Join(dir, Unfinished[0]))
	if err != nil {
		return err
	}
	defer segments.Close()
	if err := journal.Create(segments, id); err != nil {
		return err
	}
	if err := root.Rename(Unfinished[0], JournalName); err != nil {
		return err
	}
	return createCatalogue(root, checkpoint{layout: catalogueLayout, repository: id})
}

// Open opens the repository in dir and replays what its catalogue lacks. It
// returns fault.Corrupt if the journal is damaged where it must be read, and
// journal.ErrNewerFormat, with nothing touched, if a later Cairn wrote it.
func Open(dir string, options Options) (*Repository, error) {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.tailSize = cmp.Or(options.tailSize, defaultTailSize)
	options.sliceKeys = cmp.Or(options.sliceKeys, defaultSliceKeys)
	if options.Now == nil {
		options.Now = time.Now
	}
	r := &Repository{
		dir: dir, options: options, log: options.Logger,
		memory:           store.NewBudget(),
		written:          make(chan struct{}, 1),
		checkpointWanted: make(chan struct{}, 1),
		stopUpkeep:       make(chan struct{}),
	}
	r.queue = store.NewQueue(r.beginGroup)
	r.tailRoom.L = &r.writer
	for _, step := range []func() error{r.openJournal, r.attachCatalogue, r.replay} {
		if err := step(); err != nil {
			_ = r.closeFiles()
			return nil, err
		}
	}
	if !options.noUpkeep {
		r.upkeep.Go(r.runCheckpoints)
		r.upkeep.Go(r.runIdleWork)
		signal(r.written)
	}
	return r, nil
}

func (r *Repository) openJournal() (err error) {
	if r.root, err = journal.OpenDir(r.dir); err != nil {
		return err
	}
	files := r.options.fs
	if files == nil {
		r.segments, err = journal.OpenDir(filepath.Join(r.dir, JournalName))
		if errors.Is(err, fs.ErrNotExist) {
			return fault.Errorf(fault.Corrupt, "the repository's journal is missing: %w", err)
		} else if err != nil {
			return err
		}
		files = r.segments
	}
	r.journal, err = journal.Open(files, journal.Options{SegmentSize: r.options.segmentSize, Logger: r.log})
	r.bodies = &bodies{journal: r.journal, log: r.log}
	return err
}

// closeFiles closes as much as has been opened.
func (r *Repository) closeFiles() (err error) {
	if r.journal != nil {
		err = r.journal.Close()
	}
	if r.catalogue != nil {
		err = errors.Join(err, r.catalogue.db.Close())
	}
	for _, dir := range []journal.Dir{r.segments, r.root} {
		if dir.Root != nil {
			err = errors.Join(err, dir.Close())
		}
	}
	return err
}

// unfit says why a catalogue cannot serve this journal.
type unfit struct{ error }

// attachCatalogue opens cairn.db, or an empty one in its place.
func (r *Repository) attachCatalogue() error {
	path := filepath.Join(r.dir, catalogueName)
	err := r.tryCatalogue(path)
	reason, isUnfit := errors.AsType[unfit](err)
	if !isUnfit {
		return err
	}
	if err := r.setCatalogueAside(reason.error); err != nil {
		return err
	}
	if err := createCatalogue(r.root, checkpoint{layout: catalogueLayout, repository: r.ID()}); err != nil {
		return fmt.Errorf("rebuilding %s: %w", catalogueName, err)
	}
	return r.tryCatalogue(path)
}

func (r *Repository) tryCatalogue(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return unfit{errors.New("it is missing")}
	case err != nil:
		return err
	case info.Size() == 0:
		return unfit{errors.New("it is empty")}
	}
	c, err := openCatalogue(path)
	if _, fromSystem := errors.AsType[syscall.Errno](err); fromSystem || errors.Is(err, bolterrors.ErrTimeout) {
		return err // says nothing about the file's content
	} else if err != nil {
		return unfit{err}
	}
	if err = c.checkPages(); err == nil {
		r.checkpointed, err = c.readCheckpoint()
	}
	if err != nil {
		err = unfit{err}
	} else {
		err = r.checkFit(r.checkpointed)
	}
	if err != nil {
		_ = c.db.Close()
		return err
	}
	r.catalogue = c
	return nil
}

func (r *Repository) checkFit(c checkpoint) error {
	generations := r.journal.Generations()
	shared := min(len(generations), len(c.generations))
	switch {
	case c.layout != catalogueLayout:
		return unfit{errors.New("another version of cairn wrote it")}
	case c.repository != r.ID():
		return unfit{errors.New("it belongs to another repository")}
	case !slices.Equal(generations[:shared], c.generations[:shared]):
		return unfit{errors.New("segments were rewritten after it")}
	}
	for _, position := range []journal.Position{c.reached, c.complete} {
		// A catalogue that is ahead of the journal may be the last trace of
		// writes that the journal has lost. It is never rebuilt over.
		held, err := r.journal.Holds(position)
		if err != nil {
			return fmt.Errorf("%s records writes that the journal does not have; unless it comes from another copy of the repository, %w", catalogueName, err)
		}
		if !held {
			return unfit{errors.New("it belongs to a copy of this repository")}
		}
	}
	return nil
}

// setCatalogueAside keeps cairn.db, if there is one, under another name.
func (r *Repository) setCatalogueAside(reason error) error {
	aside := fmt.Sprintf("%s.aside-%d", catalogueName, time.Now().UnixNano())
	if err := r.root.Rename(catalogueName, aside); errors.Is(err, fs.ErrNotExist) {
		aside = ""
	} else if err != nil {
		return err
	}
	r.log.Warn(catalogueName+" will be rebuilt from the journal", "reason", reason, "kept_as", aside)
	return r.root.Sync()
}

// replay brings the state from the last checkpoint to the end of the journal.
func (r *Repository) replay() error {
	start := r.checkpointed
	r.state.Store(&state{active: newTail(), frozen: newTail(), totals: start.totals, position: start.complete})
	r.frozenSegment = start.complete.Segment
	return r.journal.Recover(start.complete, start.reached, func(group *journal.Group) error {
		e, err := r.newEditor()
		if err != nil {
			return err
		}
		err = e.replay(group)
		e.catalogue.close()
		if err != nil {
			return err
		}
		r.publish(&e, group.Position)
		// On a full disk the tail grows instead, so that reads still work.
		if r.checkpointError == nil && r.checkpointIsDue() {
			if err := r.checkpoint(); err != nil && !journal.IsNoSpace(err) {
				return err
			}
		}
		return nil
	})
}
