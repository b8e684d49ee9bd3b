//go:build integration

// Package pgpeer runs a real PostgreSQL server on 127.0.0.1 for tests.
package pgpeer

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// Password is in every URL, so that tests can see that it is never printed.
const Password = "database-password"

// Server has PostgreSQL's default settings, fsync included.
type Server struct {
	t         testing.TB
	bin, data string
	port      int
	process   *os.Process
	stop      func()
	databases int
}

// Start runs a new server until the test ends.
func Start(t testing.TB) *Server {
	bin, err := filepath.EvalSymlinks(testpeer.Path(t, "postgres", "bin"))
	require.NoError(t, err)
	s := &Server{t: t, bin: bin, port: testpeer.FreePort(t)}
	s.data, err = os.MkdirTemp("", "wakepurse-postgres") // unlike t.TempDir, another user can reach it
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(s.data) })
	if os.Geteuid() == 0 {
		require.NoError(t, os.Chown(s.data, nobody, nobody))
	}
	out, err := s.Command("initdb", "-D", s.data, "-U", "agent", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync").CombinedOutput()
	require.NoError(t, err, "%s", out)
	s.Restart()
	return s
}

const nobody = 65534

// Command runs one of the server's programs, which refuse to run as root.
func (s *Server) Command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), args...)
	if cmd.Dir = s.data; os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

// Kill ends the server and all its backends with SIGKILL.
func (s *Server) Kill() {
	// Each backend leads a process group of its own. Stopped first, the server starts no more.
	require.NoError(s.t, s.process.Signal(syscall.SIGSTOP))
	s.await(s.process.Pid, "T")
	entries, err := os.ReadDir("/proc")
	require.NoError(s.t, err)
	var children []int
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if _, parent := status(pid); parent == s.process.Pid {
			children = append(children, pid)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	require.NotEmpty(s.t, children, "a server always has a checkpointer")
	s.stop()
	// A new server refuses to start while one of them holds the shared memory.
	for _, pid := range children {
		s.await(pid, "Z")
	}
}

// await returns once a process is in the given state, or gone.
func (s *Server) await(pid int, want string) {
	require.Eventually(s.t, func() bool {
		state, _ := status(pid)
		return state == want || state == ""
	}, time.Minute, time.Millisecond)
}

// status is empty for a process that is gone.
func status(pid int) (state string, parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent) // they follow the command's name
	return state, parent
}

// Restart starts the server on its data, and waits for its recovery.
func (s *Server) Restart() {
	cmd := s.Command("postgres", "-D", s.data, "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", "")
	s.stop = testpeer.Serve(s.t, cmd, s.port)
	s.process = cmd.Process
	s.t.Cleanup(func() { // a quick shutdown, which takes the backends with it
		if cmd.Process.Signal(syscall.SIGQUIT) == nil {
			for i := 0; i < 500 && cmd.Process.Signal(syscall.Signal(0)) == nil; i++ {
				time.Sleep(10 * time.Millisecond)
			}
		}
	})
	require.Eventually(s.t, func() bool { return s.Exec(s.url("postgres"), "SELECT 1") == nil }, time.Minute, 20*time.Millisecond)
}

// RestartAsStandby makes the server a standby that follows nobody.
func (s *Server) RestartAsStandby() {
	s.Kill()
	require.NoError(s.t, os.WriteFile(filepath.Join(s.data, "standby.signal"), nil, 0o644)) //nolint:gosec // the server's user reads it
	s.Restart()
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://agent:%s@127.0.0.1:%d/%s?sslmode=disable", Password, s.port, database)
}

// Exec runs SQL in a database.
func (s *Server) Exec(url, sql string) error {
	conn, err := pgx.Connect(s.t.Context(), url)
	if err != nil {
		return err
	}
	defer conn.Close(s.t.Context())
	_, err = conn.Exec(s.t.Context(), sql)
	return err
}

// NewDatabase is the URL of an empty database.
func (s *Server) NewDatabase() string {
	s.databases++
	name := fmt.Sprint("books", s.databases)
	require.NoError(s.t, s.Exec(s.url("postgres"), "CREATE DATABASE "+name))
	return s.url(name)
}
