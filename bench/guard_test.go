package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// BenchmarkGuard runs `guard check` and the Node baseline in turns.
func BenchmarkGuard(b *testing.B) {
	binary, wallet := testpeer.Binary(b), "0x"+strings.Repeat("ab", 20)
	for _, lines := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			ledger, err := os.Create(filepath.Join(b.TempDir(), "ledger.jsonl"))
			require.NoError(b, err)
			defer ledger.Close()
			generate := exec.Command("python3", testpeer.Shared(b, "bench/make-ledger.py"), fmt.Sprint(lines))
			generate.Stdout = ledger
			require.NoError(b, generate.Run())
			require.NoError(b, ledger.Sync())
			var ours, node []process
			var peak float64
			for b.Loop() {
				run := measure(b, command(b, nil, binary, "guard", "check", wallet, "x402", ledger.Name()))
				ours, peak = append(ours, run), max(peak, run.peakMiB)
				node = append(node, measure(b, command(b, nil, "node", testpeer.Shared(b, "bench/node-baseline.mjs"), wallet, "x402", ledger.Name())))
			}
			b.ReportMetric(1000*median(ours, wall), "ms")
			b.ReportMetric(1000*median(node, wall), "node-ms")
			b.ReportMetric(median(node, wall)/median(ours, wall), "×node")
			b.ReportMetric(peak, "MiB")
		})
	}
}
