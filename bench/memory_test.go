package bench_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// BenchmarkMillionHolds gives the peak memory of commands on 1,000,000 settled
// calls. Each is the first to meet the books, and so makes their indexes.
func BenchmarkMillionHolds(b *testing.B) {
	binary, k := testpeer.Binary(b), settledBooks(b, 1_000_000)
	for name, args := range map[string][]string{
		"wake": {"wake"}, "list": {"spend", "list"}, "list-json": {"spend", "list", "--json"}, "report": {"report"},
		"income": {"ledger", "record", `{"wallet":"` + spender.Wallet + `","earn_usdc":1,"sig":"income"}`},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				derived, err := filepath.Glob(filepath.Join(k.dir, "*.jsonl.*"))
				require.NoError(b, err)
				for _, path := range derived {
					require.NoError(b, os.Remove(path))
				}
				cmd := command(b, []string{"WAKEPURSE_WALLET=" + spender.Wallet, "WAKEPURSE_DIR=" + k.dir}, binary, args...)
				cmd.Stdout = io.Discard
				b.ReportMetric(measure(b, cmd).peakMiB, "peak-MiB")
			}
		})
	}
}
