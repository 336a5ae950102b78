package launch

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestLogIsBounded(t *testing.T) {
	dir := t.TempDir()
	const lines = 5000
	var log *logFile
	for i := range lines {
		if i%700 == 0 { // a new daemon
			log = &logFile{path: LogPath(dir)}
		}
		if _, err := fmt.Fprintf(log, "%1000d\n", i); err != nil {
			t.Fatal(err)
		}
	}
	var kept string
	for _, path := range []string{LogPath(dir) + ".1", LogPath(dir)} {
		content, err := os.ReadFile(path)
		if err != nil || len(content) > logLimit {
			t.Fatalf("%s has %d bytes (%v)", path, len(content), err)
		}
		kept += string(content)
	}
	if len(kept) < logLimit || !strings.HasSuffix(kept, fmt.Sprintln(lines-1)) {
		t.Errorf("kept %d bytes, ending in %q", len(kept), kept[len(kept)-10:])
	}
}
