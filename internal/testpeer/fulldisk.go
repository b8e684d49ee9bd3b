package testpeer

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// OnFullDisk runs test with no room for any file to grow past size bytes. That
// limit binds a whole process, so the calling test is run again in one of its own.
func OnFullDisk(t *testing.T, size uint64, test func()) {
	const inChild = "TESTPEER_FULL_DISK"
	if os.Getenv(inChild) == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1")
		said, err := child.CombinedOutput()
		require.NoError(t, err, "%s", said)
		return
	}
	var was syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &was))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: was.Max}))
	test()
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &was))
}
