package worktree_test

import (
	"maps"
	"net"
	"os"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/graph/worktree"
)

func TestRefusalsNameTheFile(t *testing.T) {
	for mention, create := range map[string]func(t *testing.T, name string){
		"named pipe": func(t *testing.T, name string) { must(t, unix.Mkfifo(name, 0o600)) },
		"socket": func(t *testing.T, name string) {
			listener, err := net.Listen("unix", name)
			must(t, err)
			t.Cleanup(func() { must(t, listener.Close()) })
		},
		"not UTF-8": func(t *testing.T, name string) {
			if err := os.WriteFile(name+"\xff", nil, 0o600); err != nil {
				t.Skipf("the file system refuses the name: %v", err)
			}
		},
		"permission denied": func(t *testing.T, name string) {
			if os.Geteuid() == 0 {
				t.Skip("root can read any file")
			}
			must(t, os.WriteFile(name, nil, 0))
		},
	} {
		t.Run(mention, func(t *testing.T) {
			tree := files{"a/file": "a", "sub/file": "b", "z/file": "c"}
			t.Chdir(write(t, tree))
			create(t, "sub/bad")
			wantRefusal(t, ".", plain, fault.Invalid, `"./sub/bad`, mention)
			d := newDestination()
			if got := d.read(t, d.add(t, ".", worktree.AddOptions{Exclude: []string{"bad*"}})); !maps.Equal(got, tree) {
				t.Errorf("with the file excluded, got %q", got)
			}
		})
	}
}

func TestRefusedArguments(t *testing.T) {
	dir := write(t, files{"dangling@": "nowhere", "loop@": "loop", "file": ""})
	wantRefusal(t, dir+"/absent", plain, fault.NotFound, "absent")
	wantRefusal(t, dir+"/file/below", plain, fault.NotFound, "below")
	wantRefusal(t, dir+"/dangling", plain, fault.NotFound, "dangling")
	wantRefusal(t, dir+"/loop", plain, fault.Invalid, "loop")
	wantRefusal(t, os.DevNull, plain, fault.Invalid, os.DevNull, "device")
}

func TestFileThatChangesWhileItIsRead(t *testing.T) {
	for name, change := range map[string]func(path string) error{
		"grows":        func(path string) error { return os.Truncate(path, 100) },
		"shrinks":      func(path string) error { return os.Truncate(path, 1) },
		"is rewritten": func(path string) error { return os.WriteFile(path, []byte("after!"), 0) },
		"is rewritten under its old time": func(path string) error {
			info, err := os.Stat(path)
			if err == nil {
				err = os.WriteFile(path, []byte("after!"), 0)
			}
			if err != nil {
				return err
			}
			return os.Chtimes(path, info.ModTime(), info.ModTime())
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, argument := range []string{"", "/sub/log"} {
				dir := write(t, files{"sub/log": "before"})
				once := sync.OnceValue(func() error { return change(dir + "/sub/log") })
				wantRefusal(t, dir+argument, worktree.AddOptions{Progress: func(int64, int64) { _ = once() }}, fault.Invalid, "sub/log", "changed")
				must(t, once())
			}
		})
	}
}

func TestRepositoryIsNeverTakenIn(t *testing.T) {
	dir := write(t, files{"work/file": "x", "work/repo/keys/key": "secret", "alias@": "work/repo", "keys@": "work/repo/keys", "key@": "keys/key"})
	var notes []string
	options := worktree.AddOptions{Private: []string{dir + "/absent", dir + "/alias"}, Note: func(text string) { notes = append(notes, text) }}
	d := newDestination()
	if got := d.read(t, d.add(t, dir+"/work", options)); !maps.Equal(got, files{"file": "x"}) || len(d.sent) != 2 {
		t.Errorf("got %q in %d objects", got, len(d.sent))
	}
	if len(notes) != 1 || !strings.Contains(notes[0], "work/repo") {
		t.Errorf("got notes %q", notes)
	}
	for _, inside := range []string{"work/repo", "work/repo/keys/key", "alias", "keys", "key", "keys/../keys"} {
		wantRefusal(t, dir+"/"+inside, options, fault.Invalid, inside, "repository")
	}
	t.Chdir(dir + "/keys")
	for _, inside := range []string{".", "..", "key"} {
		wantRefusal(t, inside, options, fault.Invalid, "repository")
	}
	d.add(t, "../../file", options)
}
