package sharedtest

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/jackc/pgx/v5"
)

const (
	// User may connect without a password, and do anything.
	User = "cairn"
	// GuardedUser must give a password, once a test has created it.
	GuardedUser = "guarded"
	nobody      = 65534
	socketName  = ".s.PGSQL.5432"
)

// FindPostgres returns the server program, which is often not on PATH, or "".
func FindPostgres() string {
	candidates := []string{"postgres"}
	if dir, err := exec.Command("pg_config", "--bindir").Output(); err == nil {
		candidates = append(candidates, filepath.Join(strings.TrimSpace(string(dir)), "postgres"))
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres") // the pattern is well formed
	slices.Reverse(debian)
	for _, candidate := range append(candidates, debian...) {
		// initdb lies beside the program itself, not always beside a link to it.
		path, _ := exec.LookPath(candidate)
		if path, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// Postgres is a new cluster.
type Postgres struct {
	// Dir holds its data and its socket.
	Dir       string
	program   string
	settings  []string
	process   *process
	databases atomic.Int64
}

// StartPostgres makes a cluster in a new directory under parent, or under the
// temporary directory. Each setting is NAME=VALUE.
func StartPostgres(parent string, settings ...string) (*Postgres, error) {
	return startCluster(parent, settings, (*Postgres).create)
}

// Clone starts a physical copy of a running cluster, which is never a standby.
func (p *Postgres) Clone() (*Postgres, error) {
	return startCluster(filepath.Dir(p.Dir), p.settings, func(clone *Postgres) error {
		if err := clone.runTool("pg_basebackup", "--host", p.Dir, "--port=5432", "--checkpoint=fast"); err != nil {
			return err
		}
		return os.Remove(clone.Socket() + ".lock")
	})
}

func startCluster(parent string, settings []string, fill func(*Postgres) error) (_ *Postgres, err error) {
	p := &Postgres{program: FindPostgres(), settings: settings}
	if p.program == "" {
		return nil, errNoPostgres
	}
	if p.Dir, err = os.MkdirTemp(parent, "pg-"); err != nil {
		return nil, err
	}
	if os.Geteuid() == 0 {
		err = os.Chown(p.Dir, nobody, nobody)
	}
	if err == nil {
		err = fill(p)
	}
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		_ = p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Postgres) create() error {
	if err := p.runTool("initdb", "--auth=trust", "--encoding=UTF8", "--locale=C"); err != nil {
		return err
	}
	access := "local all " + GuardedUser + " scram-sha-256\nlocal all all trust\nlocal replication all trust\n"
	return os.WriteFile(filepath.Join(p.Dir, "pg_hba.conf"), []byte(access), 0o600)
}

// runTool runs one of those that fill a data directory.
func (p *Postgres) runTool(name string, args ...string) error {
	tool := p.command(filepath.Join(filepath.Dir(p.program), name), append(args, "--pgdata", p.Dir, "--username", User, "--no-sync")...)
	if output, err := tool.CombinedOutput(); err != nil {
		return fmt.Errorf("%s (its user must be able to reach the program and %s): %w\n%s", name, p.Dir, err, output)
	}
	return nil
}

// command does not run as root, which PostgreSQL refuses.
func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env, command.SysProcAttr = p.Dir, []string{"LC_ALL=C"}, &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		command.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return command
}

// Start starts the server again after Crash.
func (p *Postgres) Start() (err error) {
	settings := []string{"listen_addresses=", "unix_socket_directories=" + p.Dir, "port=5432", "max_connections=300"}
	if runtime.GOOS == "darwin" {
		settings = append(settings, "wal_sync_method=fsync_writethrough") // the flush that Go's File.Sync makes there
	}
	args := []string{"-D", p.Dir}
	for _, setting := range append(settings, p.settings...) {
		args = append(args, "-c", setting)
	}
	p.process, err = start(p.command(p.program, args...), p.Dir, func() error { return p.Exec(context.Background(), "SELECT 1") })
	return err
}

// Crash stops the server at once, so that it must recover when it starts.
func (p *Postgres) Crash() { p.process.stop(syscall.SIGQUIT) }

// Close stops the server and deletes its data.
func (p *Postgres) Close() error {
	p.Crash()
	return os.RemoveAll(p.Dir)
}

// PID is the process ID of the server.
func (p *Postgres) PID() int { return p.process.Pid }

// Socket is the path at which it listens.
func (p *Postgres) Socket() string { return filepath.Join(p.Dir, socketName) }

// URL names one of its databases.
func (p *Postgres) URL(database string) string {
	return fmt.Sprintf("postgres://%s@/%s?port=5432&sslmode=disable&host=%s", User, database, url.QueryEscape(p.Dir))
}

// Exec runs a statement outside the databases of tests.
func (p *Postgres) Exec(ctx context.Context, statement string) error {
	return Exec(ctx, p.URL("postgres"), statement)
}

// NewDatabase returns the URL of an empty one.
func (p *Postgres) NewDatabase(ctx context.Context) (string, error) {
	name := fmt.Sprint("db", p.databases.Add(1))
	return p.URL(name), p.Exec(ctx, "CREATE DATABASE "+name)
}

// Exec runs statements in a database, on a connection of their own.
func Exec(ctx context.Context, databaseURL, statements string) error {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	_, err = conn.Exec(ctx, statements)
	return err
}
