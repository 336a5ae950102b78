package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/cairn/cairn/codec"
)

func TestPutInAnyOrder(t *testing.T) {
	u := newUser(t)
	states := u.chain(20_000) // several batches
	reversed := slices.Clone(states[:10_000])
	slices.Reverse(reversed)
	u.put(reversed...)

	shuffled := append(slices.Clone(states), states[15_000:16_000]...)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	u.put(shuffled...)
	u.contains(u.ok("verify", "--max-path", "20000", states[20_000].ID.String()), "ok: 20,001 objects")
}

func TestPutStreamsInBoundedMemory(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	u := newUser(t)
	const pairs, contentSize, limitKiB = 25_000, 8 << 10, 128 << 10 // 195 MiB goes through
	put := u.start("put", "-")
	go func() {
		input := bufio.NewWriter(put.stdin)
		for i := range pairs {
			file, _ := codec.NewArtifact(fmt.Appendf(make([]byte, contentSize), "%d", i))
			dir, _ := codec.State{Entries: []codec.Entry{{Name: "f", Kind: codec.KindFile, ID: file.ID}}}.Encode()
			_, _ = input.Write(append(file.Bytes, dir.Bytes...))
		}
		_ = input.Flush()
	}()
	// Every ID comes while stdin is still open, so nothing was held back.
	for range 2 * pairs {
		u.await(put.stdout, "\n")
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", put.Process.Pid))
	u.check(err)
	var peakKiB int
	_, err = fmt.Sscanf(u.await(bufio.NewReader(bytes.NewReader(status)), "VmHWM"), "VmHWM: %d", &peakKiB)
	u.check(err)
	if peakKiB > limitKiB {
		t.Errorf("put used %d KiB", peakKiB)
	}
	u.check(put.stdin.Close())
	u.expect(put.end(), 0)
}

func TestTextEncodingsGiveTheSameResult(t *testing.T) {
	u := newUser(t)
	views := strings.Repeat(`{"type":"note","version":1,"data":{"text":"é 😀 `+"\uFFFD"+`"}}`+"\n", 2)
	ids := u.ok("put", u.write("clean.jsonl", []byte(views))) + "\n"
	envelopes := u.expect(u.run([]byte(ids), "get", "-"), 0).stdout
	for name, form := range map[string]encoding.Encoding{
		"UTF-8":     unicode.UTF8,
		"UTF-8 BOM": unicode.UTF8BOM,
		"UTF-16LE":  unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":  unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		save := func(text string) []byte {
			saved, err := form.NewEncoder().Bytes([]byte(strings.ReplaceAll(text, "\n", "\r\n\r\n")))
			u.check(err)
			return saved
		}
		if got := u.run(nil, "hash", u.write("SAVED.JSONL", save(views))); got.stdout != ids {
			t.Errorf("%s: hash gave %+v", name, got)
		}
		if got := u.run(save(strings.ToUpper(ids)), "get", "-"); got.stdout != envelopes || envelopes == "" {
			t.Errorf("%s: get gave %+v", name, got)
		}
	}
	loneSurrogate := []byte("\xff\xfe{\x00\"\x00\x00\xd8\"\x00")
	u.expect(u.run(nil, "hash", u.write("broken.json", loneSurrogate)), 2, "broken UTF-16 at byte 6")
}

func TestGetAnswersLineByLine(t *testing.T) {
	u := newUser(t)
	object := u.artifact([]byte("hello\n"))
	u.put(object)
	get := u.start("get", "--json", "-")
	for range 3 {
		u.send(get, []byte(object.ID.String()+"\n"))
		u.await(get.stdout, "aGVsbG8K")
		u.ok("stop") // as if it had been idle for long
	}
	u.check(get.stdin.Close())
	u.expect(get.end(), 0)
}

func TestGetCostsOneRequest(t *testing.T) {
	u := newUser(t)
	object := u.artifact([]byte("hello\n"))
	u.put(object)

	// Stand a counting relay where the daemon's socket was.
	socket, moved := u.status().Socket, filepath.Join(u.home, "moved.sock")
	u.check(os.Rename(socket, moved))
	defer func() { u.check(os.Rename(moved, socket)) }()
	relay, err := net.Listen("unix", socket)
	u.check(err)
	defer relay.Close()
	var connections atomic.Int32
	sent := make(chan string, 16)
	go func() {
		for {
			client, err := relay.Accept()
			if err != nil {
				return
			}
			connections.Add(1)
			go func() { sent <- forward(client, moved) }()
		}
	}()

	u.ok("get", object.ID.String())
	if requests := <-sent; connections.Load() != 1 || strings.Count(requests, " HTTP/1.1\r\n") != 1 {
		t.Errorf("%d connections, the first with:\n%s", connections.Load(), requests)
	}
}

// forward relays a connection to a socket and returns what the client sent.
func forward(client net.Conn, socket string) string {
	defer client.Close()
	daemon, err := net.Dial("unix", socket)
	if err != nil {
		return err.Error()
	}
	defer daemon.Close()
	go func() { _, _ = io.Copy(client, daemon) }()
	var sent strings.Builder
	_, _ = io.Copy(daemon, io.TeeReader(client, &sent))
	return sent.String()
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	u := newUser(t)
	cat := u.start("cat", u.ok("add", u.write("file", noise(1, 4<<20))))
	u.check(cat.closeStdout())
	if got := cat.end(); got.stderr != "" || cat.killedBy() != syscall.SIGPIPE {
		t.Errorf("ended with %v and %q", cat.ProcessState, got.stderr)
	}
}

func TestInterruptLeavesNoPartialFile(t *testing.T) {
	u := newUser(t)
	dir := filepath.Join(u.home, "out")
	u.check(os.Mkdir(dir, 0o755))
	files := func() int {
		entries, err := os.ReadDir(dir)
		u.check(err)
		return len(entries)
	}
	get := u.start("get", "-o", "out/objects.cbor", "-")
	u.eventually("the temporary file is there", func() bool { return files() == 1 })
	// Not SIGINT, which a test started in a shell's background inherits as ignored.
	u.check(get.Process.Signal(syscall.SIGTERM))
	if got := get.end(); got.stderr != "" || get.killedBy() != syscall.SIGTERM || files() != 0 {
		t.Errorf("ended with %v and %q, leaving %d files", get.ProcessState, got.stderr, files())
	}
}
