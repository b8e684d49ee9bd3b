package spendfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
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

func TestAnyRecordOfAWalletKeepsItInItsJournal(t *testing.T) {
	for name, padding := range map[string]int{"a short journal": 0, "one with an index": 300} {
		t.Run(name, func(t *testing.T) {
			f := withOneUSDC(t)
			first := f.on("first", wallet)
			require.NoError(t, reserveMost(t, first, "free"))
			_, err := first.Settle(t.Context(), "free", decimal.Zero)
			require.NoError(t, err)
			for i := range padding {
				_, _, err := f.on("first", otherWallet).Reserve(t.Context(), spend.Request{Key: fmt.Sprint(i), Task: strings.Repeat("x", 200)})
				require.NoError(t, err)
			}
			if padding > 0 {
				require.FileExists(t, filepath.Join(string(f), "first.index"))
			}
			requireRefusedFor(t, reserveMost(t, f.on("second", wallet), "free"), "first")

			onAnotherChain := f.on("second", wallet)
			onAnotherChain.Account = chain.USDC(84532, wallet)
			requireRefusedFor(t, reserveMost(t, onAnotherChain, "a"), "first")
		})
	}
}

func TestASecondJournalTakesNoMemo(t *testing.T) {
	f := withOneUSDC(t)
	require.NoError(t, reserveMost(t, f.on("first", wallet), "a"))
	second := f.on("second", wallet)
	err := second.Store.Update(t.Context(), spend.Query{Account: second.Account, Memos: []string{"owed"}}, func(spend.View) (spend.Change, error) {
		return spend.Change{Memos: []spend.Memo{{Key: "owed", Open: true, Body: []byte("{}")}}}, nil
	})
	requireRefusedFor(t, err, "first")
}

func TestOnlyAJournalWithHoldsTakesThePointer(t *testing.T) {
	f := withOneUSDC(t)
	pointer, idle := filepath.Join(string(f), "ledger.journal-path"), f.on("idle", wallet)
	_, err := idle.Settle(t.Context(), "unknown", one)
	require.ErrorIs(t, err, spend.ErrNoHold)
	require.NoError(t, idle.Check(t.Context(), spend.Request{Key: "a", Amount: one}))
	require.NoFileExists(t, pointer)

	// A journal from before there were pointers takes it on being read.
	require.NoError(t, reserveMost(t, f.on("old", wallet), "a"))
	require.NoError(t, os.Remove(pointer))
	_, err = f.on("old", wallet).Holds(t.Context(), "a")
	require.NoError(t, err)
	requireRefusedFor(t, reserveMost(t, idle, "a"), "old")
}

func TestAJournalWithoutItsLedgerOrSwitchRefuses(t *testing.T) {
	f := withOneUSDC(t)
	for _, store := range []spend.Store{spendfile.New(f.journal(), nil, f.kill(), nil), spendfile.New(f.journal(), f.ledger(), nil, nil)} {
		require.ErrorContains(t, reserveMost(t, &spend.Engine{Store: store, Account: chain.USDC(chain.Base, wallet)}, "a"), "opened without")
	}
}

func TestASecondWalletsJournalFromBeforePointersGetsOneOnBeingRead(t *testing.T) {
	f := withOneUSDC(t)
	require.NoError(t, reserveMost(t, f.on("second", otherWallet), "a"))
	require.NoError(t, os.Remove(filepath.Join(string(f), "ledger.journal-path")))
	require.NoError(t, reserveMost(t, f.on("first", wallet), "a"))

	_, err := f.on("second", otherWallet).Holds(t.Context(), "a")
	require.NoError(t, err)
	requireRefusedFor(t, reserveMost(t, f.on("first", otherWallet), "a"), "second")
}

func TestJournalsThatEachServeTheOthersLedgerDoNotDeadlock(t *testing.T) {
	for range 10 {
		ledgers := [2]folder{withOneUSDC(t), withOneUSDC(t)}
		on := func(ledger, journal int, wallet string) *spend.Engine {
			e := ledgers[ledger].on("", wallet)
			e.Store = spendfile.New(ledgers[journal].journal(), ledgers[ledger].ledger(), ledgers[ledger].kill(), nil)
			return e
		}
		var racers sync.WaitGroup
		for i := range ledgers {
			require.NoError(t, reserveMost(t, on(i, i, wallet), "a"))
		}
		for i := range ledgers {
			racers.Go(func() {
				_, _, err := on(i, 1-i, fmt.Sprint("wallet-", i)).Reserve(t.Context(), spend.Request{Key: "a"})
				assert.NoError(t, err)
			})
		}
		racers.Wait()
	}
}
