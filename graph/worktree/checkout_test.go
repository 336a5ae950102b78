package worktree_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/graph/patch"
	"github.com/cairn/cairn/graph/worktree"
)

func (d *destination) store(t *testing.T, tree files) codec.ID {
	t.Helper()
	return d.add(t, write(t, tree), worktree.AddOptions{})
}

func (d *destination) state(t *testing.T, entries ...codec.Entry) codec.ID {
	t.Helper()
	state, err := codec.State{Entries: entries}.Encode()
	must(t, err)
	d.Set(state.ID, state.Bytes)
	return state.ID
}

func wantTree(t *testing.T, dir string, want files) {
	t.Helper()
	d := newDestination()
	if got := d.read(t, d.add(t, dir, worktree.AddOptions{})); !maps.Equal(got, want) {
		t.Errorf("got %.40q, want %.40q", got, want)
	}
}

func randomFiles(random *rand.Rand, prefix string, tree files) files {
	for _, name := range []string{"a", "a b", "q\"\\\n", "é\t"} {
		var text strings.Builder
		for line := range random.IntN(2) * random.IntN(60) {
			fmt.Fprintln(&text, line+random.IntN(12)/11)
		}
		text.WriteString([]string{"", "end", "\xff\r\n"}[random.IntN(3)])
		switch random.IntN(7) {
		case 0, 1:
			tree[prefix+name] = text.String()
		case 2:
			tree[prefix+name+"*"] = text.String()
		case 3:
			tree[prefix+name+"@"] = fmt.Sprint("../elsewhere", random.IntN(2))
		case 4:
			randomFiles(random, prefix+name+"/", tree)
		}
	}
	return tree
}

func TestAddCheckoutAddGivesTheSameID(t *testing.T) {
	d, open := newDestination(), openFiles(t)
	wide := files{"long*": strings.Repeat("x", codec.PartSize+1), strings.Repeat("d/", 300): ""}
	for i := range 600 {
		wide[fmt.Sprint(i%7, "/", i)] = fmt.Sprint(i % 500)
	}
	trees := []files{wide, {}}
	for seed := range uint64(25) {
		trees = append(trees, randomFiles(rand.New(rand.NewPCG(seed, 0)), "", files{"empty/inner/": ""}))
	}
	for i, tree := range trees {
		id, dir := d.store(t, tree), t.TempDir()+"/new/target"
		first, err := worktree.Checkout(t.Context(), d, id, dir, worktree.CheckoutOptions{})
		must(t, err)
		again, err := worktree.Checkout(t.Context(), d, id, dir, worktree.CheckoutOptions{Existing: worktree.KeepIdentical})
		must(t, err)
		if d.add(t, dir, worktree.AddOptions{}) != id || again != (worktree.CheckoutReport{Kept: first.Files}) {
			t.Errorf("tree %d came back changed, or %+v is not %+v kept", i, again, first)
		}
	}
	if leaked := openFiles(t) - open; leaked > 0 {
		t.Errorf("%d files are left open", leaked)
	}
}

func TestGitAppliesAPatch(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	d := newDestination()
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		before := randomFiles(random, "", files{"z": "1\n", "binary": "\x001"})
		after := randomFiles(random, "", files{"z": "2\n", "binary": "\x002"})
		var text strings.Builder
		for effect, err := range graph.Diff(t.Context(), d, d.store(t, before), d.store(t, after)) {
			must(t, err)
			whole, err := patch.Write(t.Context(), d, &text, effect)
			if err != nil || whole == (effect.Path == "binary") {
				t.Fatalf("%q: whole is %v, error %v", effect.Path, whole, err)
			}
		}
		git := exec.Command("git", "apply")
		git.Dir, git.Stdin = write(t, before), strings.NewReader(text.String())
		git.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=" + git.Dir + "/none"}
		if output, err := git.CombinedOutput(); err != nil {
			t.Fatalf("seed %d: %v: %s\n%s", seed, err, output, &text)
		}
		after["binary"] = before["binary"]
		wantTree(t, git.Dir, after)
	}
}

func TestWhatIsInTheWay(t *testing.T) {
	d, outside := newDestination(), write(t, files{"f": "outside"})
	stored := files{"a": "new", "sub/f": "f", "z@": "a"}
	id := d.store(t, stored)
	for _, test := range []struct {
		present files
		least   worktree.Existing // that succeeds
	}{
		{files{"sub/": ""}, worktree.Refuse},
		{files{"sub/f": "f", "z@": "a"}, worktree.KeepIdentical},
		{files{"sub/f": "g"}, worktree.Overwrite},
		{files{"sub/f*": "f"}, worktree.Overwrite},
		{files{"z@": "b"}, worktree.Overwrite},
		{files{"sub": "a file"}, worktree.Overwrite},
		{files{"sub@": outside}, worktree.Overwrite},
		{files{"sub@": "mine"}, worktree.Overwrite},
		{files{"sub/f@": outside + "/f"}, worktree.Overwrite},
		{files{"z/kept": "k"}, worktree.Overwrite + 1},
	} {
		test.present["mine/f"] = "mine"
		for existing := range worktree.Overwrite + 1 {
			dir, want := write(t, test.present), test.present
			_, err := worktree.Checkout(t.Context(), d, id, dir, worktree.CheckoutOptions{Existing: existing})
			if existing >= test.least {
				must(t, err)
				want = maps.Clone(stored)
				want["mine/f"] = "mine"
			} else if !errors.Is(err, fault.Conflict) {
				t.Errorf("%v, way %d: got %v, want a conflict", test.present, existing, err)
			}
			wantTree(t, dir, want)
		}
	}
	wantTree(t, outside, files{"f": "outside"})
}

func TestOverwriteKeepsAPrivateFilePrivate(t *testing.T) {
	d, dir := newDestination(), write(t, files{"secret": "old"})
	must(t, os.Chmod(dir+"/secret", 0o600))
	_, err := worktree.Checkout(t.Context(), d, d.store(t, files{"secret*": "new"}), dir, worktree.CheckoutOptions{Existing: worktree.Overwrite})
	must(t, err)
	info, err := os.Stat(dir + "/secret")
	must(t, err)
	if info.Mode() != 0o700 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestCheckoutKeepsOutOfTheRepository(t *testing.T) {
	d, dir := newDestination(), write(t, files{"repo/key": "secret"})
	id := d.store(t, files{"repo/key": "other"})
	for _, target := range []string{dir, dir + "/repo", dir + "/repo/new/below"} {
		_, err := worktree.Checkout(t.Context(), d, id, target, worktree.CheckoutOptions{Existing: worktree.Overwrite, Private: []string{dir + "/repo"}})
		if !errors.Is(err, fault.Invalid) {
			t.Errorf("%s: got %v", target, err)
		}
	}
	wantTree(t, dir, files{"repo/key": "secret"})
}

// intruder takes a name once the survey is over, as another spelling of it would.
type intruder struct {
	graph.Getter
	intrude func()
}

func (g intruder) GetObjects(ctx context.Context, ids []codec.ID, visit func(int, []byte, error) error) error {
	g.intrude()
	return g.Getter.GetObjects(ctx, ids, visit)
}

func TestCollidingNamesFail(t *testing.T) {
	d := newDestination()
	for _, tree := range []files{{"a": "short"}, {"a": strings.Repeat("x", codec.PartSize+1)}, {"a@": "b"}} {
		dir := t.TempDir() + "/target"
		var mutex sync.Mutex
		getter := intruder{d, func() {
			mutex.Lock()
			defer mutex.Unlock()
			_ = os.Symlink("victim", dir+"/a") // fails until the target is there
		}}
		_, err := worktree.Checkout(t.Context(), getter, d.store(t, tree), dir, worktree.CheckoutOptions{Existing: worktree.Overwrite})
		if !errors.Is(err, fault.Conflict) || !strings.Contains(err.Error(), "collides") {
			t.Errorf("got %v, want a collision", err)
		}
		wantTree(t, dir, files{"a@": "victim"})
	}
}

func TestDamageLeavesNoWrongFile(t *testing.T) {
	last, err := codec.NewArtifact([]byte("last"))
	must(t, err)
	for _, content := range []string{"last", strings.Repeat("x", codec.PartSize) + "last"} {
		d := newDestination()
		id := d.store(t, files{"a": "a", "f": content})
		d.Set(last.ID, []byte("damaged"))
		for _, present := range []files{{"a": "a"}, {"a": "a", "f": "old"}} {
			dir := write(t, present)
			_, err := worktree.Checkout(t.Context(), d, id, dir, worktree.CheckoutOptions{Existing: worktree.Overwrite})
			if !errors.Is(err, fault.Corrupt) || !strings.Contains(err.Error(), dir+"/f") {
				t.Errorf("got %v, want damage at f", err)
			}
			wantTree(t, dir, present)
			d.Delete(last.ID)
		}
	}
}

func TestCheckoutCountsFirst(t *testing.T) {
	d := newDestination()
	small := d.store(t, files{"a": "12345", "sub/b": "12345"})
	vast, deep := small, small
	for range 70 {
		vast = d.state(t, codec.Entry{Name: "a", Kind: codec.KindDir, ID: vast}, codec.Entry{Name: "b", Kind: codec.KindDir, ID: vast})
	}
	for range codec.MaxPath {
		deep = d.state(t, codec.Entry{Name: "d", Kind: codec.KindDir, ID: deep})
	}
	for i, test := range []struct {
		id           codec.ID
		files, bytes int64
		want         error
	}{
		{vast, 0, 0, worktree.ErrOverLimit},
		{deep, 0, 0, fault.ResourceLimit},
		{small, 2, 10, worktree.ErrOverLimit},
		{small, 3, 9, worktree.ErrOverLimit},
		{small, 3, 10, nil},
	} {
		dir := t.TempDir() + "/target"
		_, err := worktree.Checkout(t.Context(), d, test.id, dir, worktree.CheckoutOptions{MaxFiles: test.files, MaxBytes: test.bytes})
		if _, absent := os.Stat(dir); !errors.Is(err, test.want) || (absent == nil) != (err == nil) {
			t.Errorf("case %d: got %v, want %v; target: %v", i, err, test.want, absent)
		}
	}
}

// A walk from the target lists every name on its way, which shows in the bytes allocated.
func TestCheckoutOfADeepTreeGrowsInStepWithIt(t *testing.T) {
	allocated := func(depth int) uint64 {
		d, tree := newDestination(), files{}
		for level := range depth {
			tree[strings.Repeat("d/", level)+"a/x/"], tree[strings.Repeat("d/", level)+"z/x/"] = "", ""
		}
		id := d.store(t, tree)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := worktree.Checkout(t.Context(), d, id, t.TempDir(), worktree.CheckoutOptions{})
		runtime.ReadMemStats(&after)
		must(t, err)
		return after.TotalAlloc - before.TotalAlloc
	}
	if small, large := allocated(30), allocated(300); large > 20*small {
		t.Errorf("ten times the depth allocated %d bytes, up from %d", large, small)
	}
}
