// Command worker counts a file's lines as a Cairn run, and prints the ID of the
// run's outcome.
//
//	CAIRN_SOCKET=PATH go run ./docs/workers FILE
//
// Kill it at any point, or start it twice: the run still ends once.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/runs/run"
)

func main() {
	log.SetFlags(0)
	socket := os.Getenv("CAIRN_SOCKET")
	if len(os.Args) != 2 || socket == "" {
		log.Fatal("usage: CAIRN_SOCKET=PATH worker FILE")
	}
	// The client sends each request until it is answered.
	ended, err := work(context.Background(), client.New(socket), os.Args[1])
	if stored := client.StoredRun(err); stored != nil && stored.Ended() {
		ended, err = stored, nil // Another try got there first, and its result stands.
	}
	if err != nil {
		log.Fatal("worker: ", err)
	}
	if ended.Status != run.Completed {
		log.Fatal("worker: the run ended as ", ended.Status)
	}
	fmt.Println(ended.Outcome)
}

func work(ctx context.Context, daemon *client.Client, path string) (*run.Run, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	source, err := daemon.PutArtifact(ctx, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	// Named for its input, every try at this job is the same run.
	key := run.Key{Context: "default", Run: "lines-" + source.String()}
	if found, err := daemon.ResumeRun(ctx, key, run.Header{Inputs: []codec.ID{source}}); err != nil || found.Ended() {
		return found, err
	}
	lines := fmt.Appendln(nil, bytes.Count(content, []byte("\n")))
	output, err := daemon.PutArtifact(ctx, bytes.NewReader(lines))
	if err != nil {
		return nil, err
	}
	finished, err := daemon.FinishRun(ctx, key, api.TerminalRequest{Terminal: run.Terminal{
		Status: run.Completed, Outputs: []codec.ID{output}, Counts: &run.Counts{SourcesRead: 1},
	}})
	return finished.Run, err
}
