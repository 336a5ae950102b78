package main

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/store/postgres/sharedtest"
)

// postgres is a new cluster that listens on a unix socket only.
type postgres struct {
	*sharedtest.Postgres
	admin *pgx.Conn
	runs  int // how many its table holds
}

func sharedPostgres(s *scope) (*postgres, error) { return shared(s, "PostgreSQL", startPostgres) }

func startPostgres(s *scope) (*postgres, error) {
	// There is room to finish a round in memory and without a checkpoint.
	cluster, err := sharedtest.StartPostgres(s.scratch.dir, "fsync=on", "synchronous_commit=on", "shared_buffers=512MB", "min_wal_size=1GB", "max_wal_size=4GB")
	if err != nil {
		return nil, err
	}
	s.adopt(cluster.PID(), cluster.Close)
	p := &postgres{Postgres: cluster}
	if p.admin, err = p.connect(s); err != nil {
		return nil, err
	}
	return p, p.growLog(s)
}

// growLog leaves files for the log to reuse, as a server in steady use has. A new
// cluster fills each with zeros first, while its writers wait.
func (p *postgres) growLog(s *scope) error {
	const files = 24
	for range s.scaled(files) {
		if _, err := p.admin.Exec(s.ctx, "SELECT pg_logical_emit_message(false, 'bench', ''), pg_switch_wal()"); err != nil {
			return err
		}
	}
	_, err := p.admin.Exec(s.ctx, "CHECKPOINT")
	return err
}

func (p *postgres) connect(s *scope) (*pgx.Conn, error) {
	conn, err := pgx.Connect(s.ctx, p.URL("postgres")+"&options=")
	if err == nil {
		s.onClose(func() error { return conn.Close(context.WithoutCancel(s.ctx)) })
	}
	return conn, err
}

// connectMany returns connections that have each prepared a statement under a name.
func (p *postgres) connectMany(s *scope, n int, name, statement string) (connected []*pgx.Conn, err error) {
	connected = make([]*pgx.Conn, n)
	for c := 0; c < n && err == nil; c++ {
		if connected[c], err = p.connect(s); err == nil {
			_, err = connected[c].Prepare(s.ctx, name, statement)
		}
	}
	return connected, err
}

// createObjects makes the empty table of a round. Dropping it afterwards
// leaves no vacuum or checkpoint to run during another side's turn.
func (p *postgres) createObjects(s *scope) error {
	s.onClose(func() error {
		_, err := p.admin.Exec(s.ctx, "DROP TABLE objects")
		if err == nil {
			_, err = p.admin.Exec(s.ctx, "CHECKPOINT")
		}
		return err
	})
	_, err := p.admin.Exec(s.ctx, "CREATE TABLE objects (id bytea PRIMARY KEY, body bytea NOT NULL)")
	return err
}

func (p *postgres) expectObjects(s *scope, want int) error {
	var got int
	if err := p.admin.QueryRow(s.ctx, "SELECT count(*) FROM objects WHERE id = sha256(body)").Scan(&got); err != nil {
		return err
	}
	return expect("objects stored", got, want)
}
