package worktree_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/graph/graphtest"
	"github.com/cairn/cairn/graph/worktree"
)

// destination refuses absent links as a repository does, and records the puts.
type destination struct {
	graphtest.Memory
	beforePut func(objects []codec.Object, pin bool) error

	mutex   sync.Mutex
	sent    map[codec.ID]int
	pinned  []codec.ID
	refused int
}

func newDestination() *destination { return &destination{sent: map[codec.ID]int{}} }

func (d *destination) Missing(_ context.Context, ids []codec.ID) (missing []codec.ID, _ error) {
	for _, id := range ids {
		if !d.Has(id) {
			missing = append(missing, id)
		}
	}
	return missing, nil
}

func (d *destination) PutObjects(_ context.Context, objects []codec.Object, pin bool) error {
	if len(objects[0].Links) == 0 {
		time.Sleep(rand.N(5 * time.Millisecond)) // lets later batches overtake
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.beforePut != nil {
		if err := d.beforePut(objects, pin); err != nil {
			return err
		}
	}
	for _, object := range objects {
		if codec.Sum(object.Bytes) != object.ID {
			return errors.New("an object's bytes were overwritten")
		}
		for _, link := range object.Links {
			if !d.Has(link.ID) {
				d.refused++
				return fault.Errorf(fault.MissingLinks, "%s is not stored", link.ID)
			}
		}
		d.Set(object.ID, object.Bytes)
		d.sent[object.ID]++
		if pin {
			d.pinned = append(d.pinned, object.ID)
		}
	}
	return nil
}

func (d *destination) add(t *testing.T, path string, options worktree.AddOptions) codec.ID {
	t.Helper()
	id, err := worktree.Add(t.Context(), d, path, options)
	must(t, err)
	return id
}

// files describes a tree. A name that ends in / is an empty directory, in * an
// executable and in @ a symlink.
type files = map[string]string

func write(t *testing.T, tree files) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range tree {
		full := dir + "/" + strings.TrimRight(name, "*@")
		must(t, os.MkdirAll(filepath.Dir(full), 0o755))
		switch name[len(name)-1] {
		case '/':
		case '@':
			must(t, os.Symlink(content, full))
		case '*':
			must(t, os.WriteFile(full, []byte(content), 0o755))
		default:
			must(t, os.WriteFile(full, []byte(content), 0o644))
		}
	}
	return dir
}

func (d *destination) read(t *testing.T, root codec.ID) files {
	t.Helper()
	tree := files{}
	marks := map[codec.Kind]string{codec.KindExec: "*", codec.KindSymlink: "@"}
	var descend func(dir string, id codec.ID)
	descend = func(dir string, id codec.ID) {
		state, err := graph.ReadState(t.Context(), d, id)
		must(t, err)
		if len(state.Entries) == 0 {
			tree[dir+"/"] = ""
		}
		for _, entry := range state.Entries {
			name := path.Join(dir, entry.Name)
			if entry.Kind == codec.KindDir {
				descend(name, entry.ID)
				continue
			}
			var content strings.Builder
			must(t, graph.ReadContent(t.Context(), d, entry.ID, &content))
			tree[name+marks[entry.Kind]] = content.String()
		}
	}
	descend("", root)
	return tree
}

// wantRefusal also checks that nothing was pinned and no descriptor left open.
func wantRefusal(t *testing.T, path string, options worktree.AddOptions, class error, mentions ...string) {
	t.Helper()
	d, open := newDestination(), openFiles(t)
	_, err := worktree.Add(t.Context(), d, path, options)
	if !errors.Is(err, class) {
		t.Fatalf("adding %s: got %v, want %v", path, err, class)
	}
	for _, mention := range mentions {
		if !strings.Contains(err.Error(), mention) {
			t.Errorf("%q does not mention %q", err, mention)
		}
	}
	if leaked := openFiles(t) - open; len(d.pinned) > 0 || leaked > 0 {
		t.Errorf("pinned %v and left %d files open", d.pinned, leaked)
	}
}

func openFiles(t *testing.T) int {
	t.Helper()
	dir, err := os.Open("/dev/fd")
	must(t, err)
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	must(t, err)
	return len(names)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
