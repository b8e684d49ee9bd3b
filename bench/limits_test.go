//go:build integration

package bench_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/config"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/pgpeer"
	"github.com/wakepurse/wakepurse/internal/testpeer"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
)

// sellerCall is a call for one source. Every other one pays the same seller, and
// the rest pay sellers that are never paid again.
func sellerCall(n int) spend.Request {
	return spend.Request{Key: fmt.Sprint("call/", n), Amount: oneUSDC, Source: "gig", Payee: fmt.Sprint("seller", n%2*n)}
}

// busyBooks has that many settled calls, one in each second up to now.
func busyBooks(b *testing.B, settled int) *books {
	k := &books{dir: b.TempDir(), calls: settled}
	capital := ledger.Entry{Wallet: spender.Wallet, Source: "gig", Net: decimal.NewFromInt(1e9), Capital: true}
	require.NoError(b, jsonl.New(k.ledger()).Append(b.Context(), capital))
	var records, lines []byte
	for n := range settled {
		at := time.Now().Add(time.Duration(n-settled) * time.Second)
		h := spend.Hold{Account: spender, Request: sellerCall(n), Kind: spend.Call, State: spend.Settled, Final: true, Cost: oneUSDC, CreatedAt: at, ClosedAt: at}
		records, _ = journal.Encode(records, journal.Record{Hold: &h})
		line, _ := ledger.Entry{Time: at, Wallet: spender.Wallet, Source: h.Source, Cost: oneUSDC, Net: oneUSDC.Neg(), Hold: h.Key}.MarshalJSON()
		lines = append(append(lines, line...), '\n')
	}
	require.NoError(b, errors.Join(disk.AppendLines(k.journal(), records), disk.AppendLines(k.ledger(), lines)))
	return k
}

// limitedAgent pays calls from its books under every limit.
type limitedAgent struct {
	*books
	binary   string
	settings map[string]string
}

func newLimitedAgent(b *testing.B, settled int) limitedAgent {
	k := busyBooks(b, settled)
	settings := map[string]string{
		"WAKEPURSE_WALLET": spender.Wallet, "WAKEPURSE_ENV_FILE": os.DevNull, "PM_KILL_SWITCH": filepath.Join(k.dir, "KILL"),
	}
	for _, limit := range []string{"CAP", "PAYEE_CAP", "SOURCE_CAP", "MAX_LOSS"} {
		settings["WAKEPURSE_"+limit+"_USDC"] = "1000000000"
	}
	return limitedAgent{k, testpeer.Binary(b), settings}
}

func (a limitedAgent) run(b *testing.B, args ...string) time.Duration {
	var env []string
	for name, value := range a.settings {
		env = append(env, name+"="+value)
	}
	return measure(b, command(b, env, a.binary, append(args, "--dir", a.dir)...)).wall
}

func (a limitedAgent) moveTo(b *testing.B, server *pgpeer.Server) {
	url := server.NewDatabase()
	a.settings["WAKEPURSE_DATABASE_URL"] = url
	a.run(b, "ledger", "import")
	require.NoError(b, server.Exec(url, "ANALYZE")) // as the server soon would, and it changes the plans
}

func (a limitedAgent) nextCall() spend.Request {
	a.calls++
	return sellerCall(a.calls)
}

func (a limitedAgent) byCommand(b *testing.B) (call func() time.Duration) {
	return func() time.Duration {
		r := a.nextCall()
		return a.run(b, "spend", "reserve", r.Key, "1", "--payee", r.Payee, "--source", r.Source) + a.run(b, "spend", "settle", r.Key, "1")
	}
}

func (a limitedAgent) inAHost(b *testing.B) (call func() time.Duration) {
	purse, err := config.Open(b.Context(), config.Options{Dir: a.dir, Getenv: func(name string) string { return a.settings[name] }})
	require.NoError(b, err)
	b.Cleanup(purse.Close)
	return func() time.Duration {
		start := time.Now()
		_, err := purse.Spend(b.Context(), a.nextCall(), func(context.Context) (decimal.Decimal, error) { return oneUSDC, nil })
		require.NoError(b, err)
		return time.Since(start)
	}
}

// BenchmarkEveryLimit times a paid call under all the caps and the loss limit, after
// 100,000 calls and after 100, in turns. It gives means, so that the runs which
// renew an index count.
func BenchmarkEveryLimit(b *testing.B) {
	ways := map[string]func(limitedAgent, *testing.B) func() time.Duration{"host": limitedAgent.inAHost, "command": limitedAgent.byCommand}
	for _, store := range []string{"files", "postgres"} {
		for name, way := range ways {
			b.Run(store+"/"+name, func(b *testing.B) {
				small, large := newLimitedAgent(b, 100), newLimitedAgent(b, 100_000)
				if store == "postgres" {
					server := pgpeer.Start(b)
					small.moveTo(b, server)
					large.moveTo(b, server)
				}
				callSmall, callLarge := way(small, b), way(large, b)
				callSmall()
				first := callLarge()
				var few, many time.Duration
				for b.Loop() {
					few += callSmall()
					many += callLarge()
				}
				b.ReportMetric(1000*many.Seconds()/float64(b.N), "ms-at-100k")
				b.ReportMetric(float64(many)/float64(few), "100k/100")
				b.ReportMetric(first.Seconds(), "s-at-first-use")
			})
		}
	}
}
