//go:build integration

package bench_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/anvil"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/pgpeer"
	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// ubiHistory is a UBI ledger in which every other line is a skipped one of ours,
// and the rest are another tool's payouts of a millionth.
func ubiHistory(wallet string, lines int) []byte {
	var log bytes.Buffer
	for n := range lines {
		fmt.Fprintf(&log, `{"kind":"ubi","ts":%d,"wallet":%q,"wake":"old-%d","share_bps":1000,"pool_usdc":0.000001,"recipients":1,`, 1_700_000_000+n, wallet, n)
		if n%2 == 0 {
			fmt.Fprintf(&log, `"outcome":"skipped","reason":"below_min_pool","wakepurse":1,"funding_tx":"0x%064x"}`+"\n", n)
		} else {
			fmt.Fprintf(&log, `"outcome":"done","per_base":"1","txs":[{"to":%q,"tx":"0x%064x","amount_base":"1","status":"0x1"}]}`+"\n", anvil.Admin, n)
		}
	}
	return log.Bytes()
}

// BenchmarkUBIHistory runs `spend reserve`, and `earn` with its payout, after
// 100,000 UBI lines and after 100, in turns. It gives means, so that the runs
// which renew an index count.
func BenchmarkUBIHistory(b *testing.B) {
	binary := testpeer.Binary(b)
	for _, store := range []string{"files", "postgres"} {
		b.Run(store, func(b *testing.B) {
			node, server := anvil.Start(b), pgpeer.Start(b)
			type times struct{ reserve, earn time.Duration }
			newAgent := func(lines int) (wake func() times) {
				dir := b.TempDir()
				key, signer := node.Wallet(fmt.Sprint(lines))
				require.NoError(b, disk.AppendLines(filepath.Join(dir, "ubi-ledger.jsonl"), ubiHistory(signer.Address(), lines)))
				env := []string{
					"WAKEPURSE_DIR=" + dir, "BLOCKRUN_WALLET_KEY=" + key, "BASE_RPC_URL=" + node.URL, "USDC_ADDRESS=" + node.Token,
					"UBI_HUMAN_WALLETS=" + anvil.Admin, "EARN_MODE=execute", "EARN_SOURCE=x402", "EARN_AMOUNT=10",
				}
				if store == "postgres" {
					env = append(env, "WAKEPURSE_DATABASE_URL="+server.NewDatabase())
					measure(b, command(b, env, binary, "ledger", "import"))
				}
				return func() (took times) {
					tx := node.Transfer(anvil.Customer, signer.Address(), 10_000_000)
					node.Do("anvil_mine", "0x46") // so that the payout before becomes final
					took.earn = measure(b, command(b, append(env, "EARN_TX="+tx), binary, "earn")).wall
					took.reserve = measure(b, command(b, env, binary, "spend", "reserve", tx, "0.01")).wall
					return took
				}
			}
			small, large := newAgent(100), newAgent(100_000)
			small()
			first := large()
			var few, many times
			for b.Loop() {
				s, l := small(), large()
				few = times{few.reserve + s.reserve, few.earn + s.earn}
				many = times{many.reserve + l.reserve, many.earn + l.earn}
			}
			b.ReportMetric(float64(many.reserve)/float64(few.reserve), "reserve-100k/100")
			b.ReportMetric(float64(many.earn)/float64(few.earn), "earn-100k/100")
			b.ReportMetric(1000*many.reserve.Seconds()/float64(b.N), "reserve-ms")
			b.ReportMetric(1000*many.earn.Seconds()/float64(b.N), "earn-ms")
			b.ReportMetric((first.earn + first.reserve).Seconds(), "s-at-first-use")
		})
	}
}

// BenchmarkImport runs `ledger import` on 100,000 settled calls, and on 10,000.
func BenchmarkImport(b *testing.B) {
	binary, server := testpeer.Binary(b), pgpeer.Start(b)
	imported := func(holds int) time.Duration {
		k := settledBooks(b, holds)
		return measure(b, command(b, []string{"WAKEPURSE_DATABASE_URL=" + server.NewDatabase()}, binary, "ledger", "import", "--dir", k.dir)).wall
	}
	var few, many time.Duration
	for b.Loop() {
		few += imported(10_000)
		many += imported(100_000)
	}
	b.ReportMetric(many.Seconds()/float64(b.N), "s-for-100k")
	b.ReportMetric(float64(many)/float64(few), "100k/10k")
}
