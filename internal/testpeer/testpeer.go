// Package testpeer finds and starts what tests run against: the reference
// data, the installed peers and the built wakepurse binary.
package testpeer

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Root is the top of the checkout.
func Root() string {
	dir := startDir
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// startDir is the folder of the package under test, whatever a test does later.
var startDir, _ = os.Getwd()

// Shared is the path of a file in the reference folder beside the checkout.
// The test is skipped where that folder is absent.
func Shared(t testing.TB, name string) string {
	t.Helper()
	dir := filepath.Join(Root(), "..", "shared")
	if _, err := os.Stat(filepath.Join(dir, "design.md")); err != nil {
		t.Skip("no reference data in ../shared")
	}
	return filepath.Join(dir, name)
}

// Path is a file of a peer that scripts/test-peers installed. A missing peer
// fails the test.
func Path(t testing.TB, peer, name string) string {
	t.Helper()
	path := filepath.Join(os.Getenv("WAKEPURSE_PEERS"), peer, name)
	_, err := os.Stat(path)
	require.NoError(t, err, "peer %s is not installed: run the tests through scripts/test-peers", peer)
	return path
}

// Binary is the wakepurse program: the one that scripts/test-peers built, or
// else a fresh build.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("WAKEPURSE_TEST_BINARY"); path != "" {
		return path
	}
	path := filepath.Join(t.TempDir(), "wakepurse")
	build := exec.Command("go", "build", "-o", path, "./cmd/wakepurse")
	build.Dir = Root()
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return path
}

// FreePort is a TCP port on 127.0.0.1 that stays this test's own, even while its
// server is down. It lies below the ports that the kernel hands out, and holding
// the UDP port of that number keeps the tests of other packages off it.
func FreePort(t testing.TB) int {
	t.Helper()
	for port := 21000; port < 22000; port++ {
		address := fmt.Sprintf("127.0.0.1:%d", port)
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		if l, err := net.Listen("tcp", address); err == nil {
			l.Close()
			t.Cleanup(func() { claim.Close() })
			return port
		}
		claim.Close()
	}
	t.Fatal("no port from 21000 to 21999 is free")
	return 0
}

// Serve starts cmd and waits until it listens on port. The returned stop kills
// it with all its children, as the end of the test does.
func Serve(t testing.TB, cmd *exec.Cmd, port int) (stop func()) {
	t.Helper()
	log, err := os.CreateTemp(t.TempDir(), "peer")
	require.NoError(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	require.NoError(t, cmd.Start())
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	stopped := false
	stop = func() {
		if !stopped {
			stopped = true
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
			<-exited
		}
	}
	t.Cleanup(stop)
	for deadline := time.After(2 * time.Minute); ; {
		if conn, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
			conn.Close()
			return stop
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		out, _ := os.ReadFile(log.Name())
		t.Fatalf("%s did not listen on port %d:\n%s", cmd.Path, port, out)
	}
}
