package spendfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
)

const otherWallet = "0xcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd"

// withOneUSDC has a ledger in which both wallets have 1 USDC.
func withOneUSDC(t *testing.T) folder {
	f := folder(t.TempDir())
	for _, w := range []string{wallet, otherWallet} {
		require.NoError(t, f.ledger().Append(t.Context(), ledger.Entry{Wallet: w, Net: one, Capital: true}))
	}
	return f
}

// on is an engine on f's ledger and the named journal.
func (f folder) on(journal, wallet string) *spend.Engine {
	return &spend.Engine{Store: spendfile.New(filepath.Join(string(f), journal), f.ledger(), f.kill(), nil), Account: chain.USDC(chain.Base, wallet)}
}

func reserveMost(t *testing.T, e *spend.Engine, key string) error {
	_, _, err := e.Reserve(t.Context(), spend.Request{Key: key, Amount: decimal.RequireFromString("0.9")})
	return err
}

func requireRefusedFor(t *testing.T, err error, journal string) {
	t.Helper()
	var refusal *spend.RefusedError
	require.ErrorAs(t, err, &refusal)
	require.Regexp(t, "keeps its holds in .*/"+journal+", ", refusal.Verdict.Detail)
}

func TestASecondJournalCannotReserveTheSameMoney(t *testing.T) {
	f := withOneUSDC(t)
	early := f.on("second", wallet)
	require.NoError(t, early.Check(t.Context(), spend.Request{Key: "b", Amount: one}))
	require.NoError(t, reserveMost(t, f.on("first", wallet), "a"))

	requireRefusedFor(t, early.Check(t.Context(), spend.Request{Key: "b", Amount: one}), "first")
	requireRefusedFor(t, reserveMost(t, early, "b"), "first")
	requireRefusedFor(t, reserveMost(t, f.on("third", wallet), "a"), "first")

	_, err := f.on("first", wallet).Settle(t.Context(), "a", decimal.New(1, -2))
	require.NoError(t, err)
	requireRefusedFor(t, reserveMost(t, early, "b"), "first") // it would not count that against a cap
}

func TestLinksLeadToTheSameLedgerAndJournal(t *testing.T) {
	f := withOneUSDC(t)
	require.NoError(t, reserveMost(t, f.on("first", wallet), "a"))
	link := func(name string) string {
		path := filepath.Join(t.TempDir(), "link")
		require.NoError(t, os.Symlink(filepath.Join(string(f), name), path))
		return path
	}
	engine := f.on("", wallet)
	engine.Store = spendfile.New(filepath.Join(t.TempDir(), "second"), jsonl.New(link("ledger")), f.kill(), nil)
	requireRefusedFor(t, reserveMost(t, engine, "b"), "first")

	engine.Store = spendfile.New(link("first"), f.ledger(), f.kill(), nil)
	require.NoError(t, engine.Check(t.Context(), spend.Request{Key: "b", Amount: decimal.New(1, -1)}))
}

func TestWalletsOfOneLedgerMayEachHaveAJournal(t *testing.T) {
	f := withOneUSDC(t)
	first := f.on("first", wallet)
	require.NoError(t, reserveMost(t, first, "a"))
	require.NoError(t, first.Check(t.Context(), spend.Request{Key: "b"}))
	require.NoError(t, reserveMost(t, f.on("second", otherWallet), "a"))

	requireRefusedFor(t, reserveMost(t, f.on("first", otherWallet), "b"), "second")
	requireRefusedFor(t, reserveMost(t, f.on("third", otherWallet), "b"), "second")
	requireRefusedFor(t, reserveMost(t, f.on("second", wallet), "b"), "first")
}

func TestAJournalThatIsRefusedStillClosesItsHolds(t *testing.T) {
	f := withOneUSDC(t)
	// The two were used side by side before there were pointers.
	for _, journal := range []string{"second", "first"} {
		require.NoError(t, os.RemoveAll(filepath.Join(string(f), "ledger.journal-path")))
		require.NoError(t, reserveMost(t, f.on(journal, wallet), journal))
	}
	requireRefusedFor(t, reserveMost(t, f.on("second", wallet), "more"), "first")
	hold, err := f.on("second", wallet).Settle(t.Context(), "second", decimal.New(5, -1))
	require.NoError(t, err)
	require.Equal(t, spend.Settled, hold.State)
}

func TestOfRacingJournalsOneGetsTheWallet(t *testing.T) {
	for range 20 {
		f := withOneUSDC(t)
		require.NoError(t, reserveMost(t, f.on("journal-0", otherWallet), "a"))
		var reserved atomic.Int32
		var racers sync.WaitGroup
		for i := range 4 {
			racers.Go(func() {
				if reserveMost(t, f.on(fmt.Sprint("journal-", i), wallet), "a") == nil {
					reserved.Add(1)
				}
			})
		}
		racers.Wait()
		require.EqualValues(t, 1, reserved.Load())
	}
}
