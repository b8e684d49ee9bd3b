package bench_test

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// process is what one whole process cost, and what it printed.
type process struct {
	wall, cpu time.Duration
	peakMiB   float64 // on Linux, never less than that of the benchmark itself
	out       []byte
}

// command makes every process that a benchmark times, so that both sides of a
// comparison get one environment: PATH, an empty home, and the settings given.
// The caller's own would skew the ratio: NODE_EXTRA_CA_CERTS, for one, can double
// the time that Node takes to start.
func command(b *testing.B, settings []string, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = b.TempDir()
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir}, settings...)
	return cmd
}

func measure(b *testing.B, cmd *exec.Cmd) process {
	var out, stderr bytes.Buffer
	if cmd.Stdout == nil {
		cmd.Stdout = &out
	}
	cmd.Stderr = &stderr
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	require.NoError(b, err, &stderr)
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // bytes, where Linux has KiB
		peak /= 1024
	}
	return process{wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peak, out.Bytes()}
}

// median is in seconds.
func median(runs []process, of func(process) time.Duration) float64 {
	var seconds []float64
	for _, r := range runs {
		seconds = append(seconds, of(r).Seconds())
	}
	slices.Sort(seconds)
	return seconds[len(seconds)/2]
}

func wall(p process) time.Duration { return p.wall }
func cpu(p process) time.Duration  { return p.cpu }
