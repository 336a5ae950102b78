package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/api/client"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/graph"
	"github.com/cairn/cairn/repo"
	"github.com/cairn/cairn/store/postgres/sharedtest"
)

// daemon is `cairn serve` on a new repository.
type daemon struct {
	*server
	home    *scope   // which stops it, however often it is restarted
	runs    int      // how many it holds
	started chan int // runs that were started through it, and are still to end
	cairn   command
	dir     string
	socket  string
	client  *client.Client
	root    codec.ID // of the tree that it holds
	// Of a shared repository: its database, and the other daemons on that.
	database string
	peers    []*daemon
}

func startCairn(s *scope) (*daemon, error) { return initAndServe(s, nil) }

func initAndServe(s *scope, env []string, initFlags ...string) (*daemon, error) {
	dir := s.newPath()
	d := &daemon{cairn: command{path: s.cairn, env: append([]string{"CAIRN_REPO=" + dir}, env...)}, dir: dir, home: s}
	if err := d.cairn.with("init").with(initFlags...).run(s); err != nil {
		return nil, err
	}
	return d, d.start()
}

func (d *daemon) start() (err error) {
	s := d.home
	d.server, err = d.cairn.with("serve").serve(s, syscall.SIGTERM, func() (err error) {
		if d.socket, err = repo.SocketOf(d.dir); err != nil {
			return err
		}
		return listening(d.socket)()
	})
	if err != nil {
		return err
	}
	d.client = newClient(s, d.socket)
	_, err = d.client.Status(s.ctx)
	return err
}

func openCairn(s *scope) (treeStore, error) { return startCairn(s) }

// cairnHolding returns a settled daemon that has the objects.
func cairnHolding(s *scope, all objects) (*daemon, error) {
	d, err := startCairn(s)
	if err != nil {
		return nil, err
	}
	if err := d.client.PutObjects(s.ctx, all, true); err != nil {
		return nil, err
	}
	return d, d.settle()
}

// settle restarts the daemon, so that reads owe nothing to recent writes in its
// memory. A shared one stays up, as in a fleet, and is vacuumed like the bare table.
func (d *daemon) settle() error {
	if d.database != "" {
		return sharedtest.Exec(d.home.ctx, d.database, "VACUUM ANALYZE")
	}
	if err := d.stop(); err != nil {
		return err
	}
	return d.start()
}

func (d *daemon) directory() string { return d.dir }

func newClient(s *scope, socket string) *client.Client {
	c := client.New(socket)
	s.onClose(c.Close)
	return c
}

// connectMany returns clients that each have a connection open, to the daemons in turn.
func (d *daemon) connectMany(s *scope, n int) ([]*client.Client, error) {
	clients := make([]*client.Client, n)
	fleet := d.fleet()
	for i := range clients {
		clients[i] = newClient(s, fleet[i%len(fleet)].socket)
		if _, err := clients[i].Status(s.ctx); err != nil {
			return nil, err
		}
	}
	return clients, nil
}

// putEach stores one object a request, and returns the objects per second.
// As on every side, the sender already has the IDs; the daemon checks them.
func (d *daemon) putEach(s *scope, clients int, all objects) (float64, error) {
	connected, err := d.connectMany(s, clients)
	if err != nil {
		return 0, err
	}
	puts, err := rate(s, clients, len(all), func(c, i int) error {
		return connected[c].PutObjects(s.ctx, all[i:i+1], true)
	})
	if err != nil {
		return 0, err
	}
	return puts, d.expectStored(s, all)
}

func (d *daemon) expectStored(s *scope, all objects) error {
	missing, err := d.client.Missing(s.ctx, all.ids())
	if err != nil {
		return err
	}
	return expect("objects stored", len(all)-len(missing), len(all))
}

func (d *daemon) add(s *scope, t tree) (float64, error) {
	output, elapsed, err := d.cairn.with("add", t.path).timed(s)
	if err != nil {
		return 0, err
	}
	if d.root, err = codec.ParseID(strings.TrimSpace(string(output))); err != nil {
		return 0, err
	}
	files, err := d.countFiles(s, d.root)
	if err != nil {
		return 0, err
	}
	return elapsed, expect("files added", files, len(t.files)+t.symlinks)
}

// countFiles reads states only: none is stored without all that it links to.
func (d *daemon) countFiles(s *scope, id codec.ID) (int, error) {
	state, err := graph.ReadState(s.ctx, d.farthest().client, id)
	if err != nil {
		return 0, err
	}
	total := 0
	for _, entry := range state.Entries {
		files := 1
		if entry.Kind == codec.KindDir {
			if files, err = d.countFiles(s, entry.ID); err != nil {
				return 0, err
			}
		}
		total += files
	}
	return total, nil
}

// verify must visit every object in the repository.
func (d *daemon) verify(s *scope) (float64, error) {
	output, elapsed, err := d.farthest().cairn.with("verify", "--json", d.root.String()).timed(s)
	if err != nil {
		return 0, err
	}
	var report api.VerifyReport
	if err := json.Unmarshal(output, &report); err != nil {
		return 0, fmt.Errorf("reading verify's report: %w", err)
	}
	status, err := d.client.Status(s.ctx)
	if err != nil {
		return 0, err
	}
	return elapsed, expect("objects verified", int(report.Objects), int(status.Objects))
}
