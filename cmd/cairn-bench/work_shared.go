package main

import (
	"fmt"
	"path"
	"strings"

	"github.com/cairn/cairn/runs/run"
	"github.com/cairn/cairn/store/postgres/sharedtest"
)

// A fleet is so many daemons on one shared repository, all on this machine.
type fleet struct {
	daemons int
	bucket  bool // if SeaweedFS is installed
}

// start returns the first daemon, which has the others as its peers.
func (f fleet) start(s *scope) (*daemon, error) {
	p, err := shared(s, "Cairn's PostgreSQL", startPostgres)
	if err != nil {
		return nil, err
	}
	database, err := p.NewDatabase(s.ctx)
	if err != nil {
		return nil, err
	}
	// Dropping it leaves no vacuum or checkpoint to run during another side's turn.
	s.onClose(func() error {
		location, _, _ := strings.Cut(database, "?")
		return p.Exec(s.ctx, "DROP DATABASE "+path.Base(location)+" WITH (FORCE)")
	})
	var env []string
	flags := []string{"--postgres", database}
	if f.bucket && seaweedTool.path() != "" {
		s3, err := shared(s, "SeaweedFS", startS3)
		if err != nil {
			return nil, err
		}
		env, flags = sharedtest.S3Environment(), append(flags, "--s3", s3.NewPrefix())
	}
	all := make([]*daemon, f.daemons)
	for i := range all {
		if all[i], err = initAndServe(s, env, flags...); err != nil {
			return nil, err
		}
	}
	all[0].database, all[0].peers = database, all[1:]
	return all[0], nil
}

func startS3(s *scope) (*sharedtest.S3, error) {
	s3, err := sharedtest.StartS3(s.scratch.dir)
	if err == nil {
		s.adopt(s3.PID(), s3.Close)
	}
	return s3, err
}

func (d *daemon) fleet() []*daemon { return append([]*daemon{d}, d.peers...) }

// farthest reads what d wrote, from another daemon if there is one.
func (d *daemon) farthest() *daemon { return d.fleet()[len(d.peers)] }

func (f fleet) terminalWrites(w terminalWrites) func(*scope) (round, error) {
	return func(s *scope) (round, error) {
		d, err := f.start(s)
		if err == nil {
			err = d.storeRuns(s, s.scaled(w.stored), run.Completed, false)
		}
		return func(s *scope) (float64, error) { return w.play(s, d) }, err
	}
}

// sharedRows holds the shared back end to the bare statements, and to the embedded one.
func sharedRows() (rows []row) {
	const clients, puts = 32, 16_000
	thrice := target{"at most 3 times as long", withinFactor(3).score, false}
	for _, daemons := range []int{1, 3} {
		name := func(work string) string { return fmt.Sprintf("shared-%s-%d", work, daemons) }
		across, added, verified := "1 daemon", "1 daemon", "1 daemon"
		if daemons > 1 {
			across = fmt.Sprint(daemons, " daemons")
			added, verified = "through one of "+across, "through another of "+across
		}
		if seaweedTool.path() != "" {
			added, verified = added+", with a bucket", verified+", with a bucket"
		}
		small, writes := fleet{daemons: daemons}, terminalWrites{stored: 10_000, writes: 8_000, clients: clients, apart: across}
		trees := opener{across, func(s *scope) (treeStore, error) { return fleet{daemons: daemons, bucket: true}.start(s) }}
		rows = append(rows,
			row{name: name("put"), work: "Shared: put 1 KiB, 32 clients, " + across, unit: perSecond, sides: []side{
				{"Cairn", postgresTool, noTarget, putsTo(small.start, clients, puts)},
				{"bare INSERT", postgresTool, atLeast(0.5), postgresPuts(clients, puts)},
			}},
			row{name: name("finish"), work: "Shared: terminal write among 10,000 runs, 32 clients, unsigned, " + across, unit: perSecond, sides: []side{
				{"Cairn", postgresTool, noTarget, small.terminalWrites(writes)},
				{"bare conditional UPDATE", postgresTool, atLeast(0.5), writes.postgres},
			}},
			row{name: name("add"), work: "Shared: add the tree, " + added, unit: seconds, sides: []side{
				{"Cairn", postgresTool, noTarget, addTree(trees)},
				{"embedded", postgresTool, thrice, addTree(inCairn)},
			}},
			row{name: name("verify"), work: "Shared: verify the tree, " + verified, unit: seconds, sides: []side{
				{"Cairn", postgresTool, noTarget, verifyTree(trees)},
				{"embedded", postgresTool, thrice, verifyTree(inCairn)},
			}},
		)
	}
	return rows
}
