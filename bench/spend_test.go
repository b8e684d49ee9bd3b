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

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/config"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/testpeer"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
)

var (
	spender = chain.USDC(chain.Base, "0xabababababababababababababababababababab")
	oneUSDC = decimal.NewFromInt(1)
)

// books is a state folder, and how many calls were paid from it.
type books struct {
	dir   string
	calls int
}

func (k *books) ledger() string  { return filepath.Join(k.dir, "earn-ledger.jsonl") }
func (k *books) journal() string { return filepath.Join(k.dir, "spend-journal.jsonl") }

// settledBooks has that many settled calls, all in the cap's window, and no index yet.
func settledBooks(b *testing.B, settled int) *books {
	k := &books{dir: b.TempDir()}
	require.NoError(b, jsonl.New(k.ledger()).Append(b.Context(), ledger.Entry{Wallet: spender.Wallet, Net: decimal.NewFromInt(1e9), Capital: true}))
	var records, lines []byte
	for n := range settled {
		h := spend.Hold{Account: spender, Request: spend.Request{Key: fmt.Sprint("old/", n), Amount: oneUSDC}, Kind: spend.Call, State: spend.Reserved, CreatedAt: time.Now()}
		records, _ = journal.Encode(records, journal.Record{Hold: &h})
		h.State, h.Final, h.Cost, h.ClosedAt = spend.Settled, true, oneUSDC, time.Now()
		records, _ = journal.Encode(records, journal.Record{Hold: &h})
		line, _ := ledger.Entry{Time: h.ClosedAt, Wallet: spender.Wallet, Cost: oneUSDC, Net: oneUSDC.Neg(), Hold: h.Key}.MarshalJSON()
		lines = append(append(lines, line...), '\n')
		if len(records) > 4<<20 || n == settled-1 { // a child's peak memory is never less than this process's
			require.NoError(b, errors.Join(disk.AppendLines(k.journal(), records), disk.AppendLines(k.ledger(), lines)))
			records, lines = records[:0], lines[:0]
		}
	}
	return k
}

func (k *books) purse(b *testing.B) *wakepurse.Purse {
	env := map[string]string{
		"WAKEPURSE_WALLET": spender.Wallet, "WAKEPURSE_CAP_USDC": "1000000000", "WAKEPURSE_ENV_FILE": os.DevNull, "PM_KILL_SWITCH": filepath.Join(k.dir, "KILL"),
	}
	purse, err := config.Open(b.Context(), config.Options{Dir: k.dir, Getenv: func(name string) string { return env[name] }})
	require.NoError(b, err)
	return purse
}

func (k *books) call(b *testing.B, purse *wakepurse.Purse) time.Duration {
	k.calls++
	start := time.Now()
	_, err := purse.Spend(b.Context(), spend.Request{Key: fmt.Sprint(k.calls), Amount: oneUSDC}, func(context.Context) (decimal.Decimal, error) { return oneUSDC, nil })
	require.NoError(b, err)
	return time.Since(start)
}

// BenchmarkSpendInAHost times a paid call beside its three bare fsyncs, in
// turns, with few and with many settled holds.
func BenchmarkSpendInAHost(b *testing.B) {
	small, large := settledBooks(b, 100), settledBooks(b, 100_000)
	smallPurse, largePurse := small.purse(b), large.purse(b)
	var files [2]*os.File
	for i := range files {
		files[i], _ = os.CreateTemp(b.TempDir(), "bare")
		defer files[i].Close()
	}
	small.call(b, smallPurse)
	indexing := large.call(b, largePurse)
	var bare, few, many time.Duration
	for b.Loop() {
		start := time.Now()
		for _, f := range []*os.File{files[0], files[1], files[0]} {
			_, err := f.Write(make([]byte, 280))
			require.NoError(b, errors.Join(err, f.Sync()))
		}
		bare, few, many = bare+time.Since(start), few+small.call(b, smallPurse), many+large.call(b, largePurse)
	}
	b.ReportMetric(float64(bare.Microseconds())/float64(b.N), "fsyncs-µs")
	b.ReportMetric(float64(few)/float64(bare), "×fsyncs")
	b.ReportMetric(float64(many)/float64(few), "100k/100")
	b.ReportMetric(indexing.Seconds(), "s-to-index-100k")
}

// BenchmarkSpendByCommand runs `spend reserve` and `spend settle`, each a new
// process. It gives means, so that the runs which renew an index count.
func BenchmarkSpendByCommand(b *testing.B) {
	binary := testpeer.Binary(b)
	call := func(k *books) (took time.Duration) {
		k.calls++
		for _, verb := range []string{"reserve", "settle"} {
			cmd := command(b, []string{"WAKEPURSE_WALLET=" + spender.Wallet}, binary, "spend", verb, fmt.Sprint(k.calls), "1", "--dir", k.dir)
			took += measure(b, cmd).wall
		}
		return took
	}
	small, large := settledBooks(b, 100), settledBooks(b, 100_000)
	call(small)
	call(large)
	var few, many time.Duration
	for b.Loop() {
		few, many = few+call(small), many+call(large)
	}
	b.ReportMetric(1000*many.Seconds()/float64(b.N), "ms-at-100k")
	b.ReportMetric(float64(many)/float64(few), "100k/100")
}
