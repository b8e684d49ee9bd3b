package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// timed runs a whole process, and gives its time and peak memory in MiB.
func timed(b *testing.B, cmd *exec.Cmd) (time.Duration, float64) {
	start := time.Now()
	out, err := cmd.CombinedOutput()
	elapsed := time.Since(start)
	require.NoError(b, err, "%s", out)
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // bytes, where Linux has KiB
		peak /= 1024
	}
	return elapsed, peak
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

// BenchmarkGuard runs `guard check` and the Node baseline in turns.
func BenchmarkGuard(b *testing.B) {
	binary, wallet := testpeer.Binary(b), "0x"+strings.Repeat("ab", 20)
	for _, lines := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			dir := b.TempDir()
			ledger, err := os.Create(filepath.Join(dir, "ledger.jsonl"))
			require.NoError(b, err)
			defer ledger.Close()
			generate := exec.Command("python3", testpeer.Shared(b, "bench/make-ledger.py"), fmt.Sprint(lines))
			generate.Stdout = ledger
			require.NoError(b, generate.Run())
			require.NoError(b, ledger.Sync())
			var ours, node []time.Duration
			var peak float64
			for b.Loop() {
				check := exec.Command(binary, "guard", "check", wallet, "x402", ledger.Name())
				check.Env = []string{"HOME=" + dir}
				elapsed, memory := timed(b, check)
				ours, peak = append(ours, elapsed), max(peak, memory)
				elapsed, _ = timed(b, exec.Command("node", testpeer.Shared(b, "bench/node-baseline.mjs"), wallet, "x402", ledger.Name()))
				node = append(node, elapsed)
			}
			b.ReportMetric(median(ours), "ms")
			b.ReportMetric(median(node), "node-ms")
			b.ReportMetric(median(node)/median(ours), "×node")
			b.ReportMetric(peak, "MiB")
		})
	}
}
