package spendfile_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/chain/spend/spendtest"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
)

const wallet = "0xabababababababababababababababababababab"

var one = decimal.NewFromInt(1)

func ExampleNew() {
	dir, _ := os.MkdirTemp("", "journal")
	defer os.RemoveAll(dir)
	ctx, books := context.Background(), jsonl.New(dir+"/earn-ledger.jsonl")
	_ = books.Append(ctx, ledger.Entry{Wallet: wallet, Net: decimal.NewFromInt(5), Capital: true})

	store := spendfile.New(dir+"/spend-journal.jsonl", books, killswitch.File{Path: dir + "/KILL"}, nil)
	engine := spend.Engine{Store: store, Account: chain.USDC(chain.Base, wallet)}
	hold, _, _ := engine.Reserve(ctx, spend.Request{Key: "call/1", Amount: decimal.NewFromInt(2)})
	fmt.Println(hold.Key, "is", hold.State)
	// Output: call/1 is reserved
}

// folder has the three files.
type folder string

func (f folder) journal() string      { return filepath.Join(string(f), "journal") }
func (f folder) ledger() ledger.Store { return jsonl.New(filepath.Join(string(f), "ledger")) }
func (f folder) kill() guard.Switch   { return killswitch.File{Path: filepath.Join(string(f), "KILL")} }
func (f folder) open() spend.Store    { return spendfile.New(f.journal(), f.ledger(), f.kill(), nil) }

func (f folder) engine() *spend.Engine {
	return &spend.Engine{Store: f.open(), Account: chain.USDC(chain.Base, wallet)}
}

func funded(t testing.TB) folder {
	f := folder(t.TempDir())
	require.NoError(t, f.ledger().Append(t.Context(), ledger.Entry{Wallet: wallet, Net: decimal.NewFromInt(1e9), Capital: true}))
	return f
}

func (f folder) reserve(t testing.TB, keys ...string) []byte {
	for _, key := range keys {
		_, _, err := f.engine().Reserve(t.Context(), spend.Request{Key: key, Amount: one})
		require.NoError(t, err)
	}
	data, err := os.ReadFile(f.journal())
	require.NoError(t, err)
	return data
}

func (f folder) held(t testing.TB) string {
	s, err := f.engine().Standing(t.Context(), "")
	require.NoError(t, err)
	return s.Held.String()
}

func TestContract(t *testing.T) {
	spendtest.Run(t, func(t *testing.T) spendtest.Subject {
		f := folder(t.TempDir())
		return spendtest.Subject{Open: f.open, Ledger: f.ledger(), Switch: f.kill()}
	})
}

func TestATornRecordIsPassedOverAndAWholeOneStands(t *testing.T) {
	f := funded(t)
	whole := f.reserve(t, "a", "b")
	for cut := bytes.IndexByte(whole, '\n') + 1; cut < len(whole); cut += 7 {
		require.NoError(t, os.WriteFile(f.journal(), whole[:min(cut, len(whole)-2)], 0o600))
		require.True(t, bytes.HasPrefix(f.reserve(t, "c"), whole[:min(cut, len(whole)-2)]))
		require.Equal(t, "2", f.held(t))
	}
	require.NoError(t, os.WriteFile(f.journal(), whole[:len(whole)-1], 0o600))
	f.reserve(t, "c")
	require.Equal(t, "3", f.held(t))
}

func TestADamagedOrLaterJournalStopsSpending(t *testing.T) {
	f := funded(t)
	whole := f.reserve(t, "a", "b")
	for want, change := range map[string][2]string{"line 1: it does not match its checksum": {`"amount":"1"`, `"amount":"0"`}, "upgrade": {`{"v":1`, `{"v":3`}} {
		require.NoError(t, os.WriteFile(f.journal(), bytes.Replace(whole, []byte(change[0]), []byte(change[1]), 1), 0o600))
		_, _, err := f.engine().Reserve(t.Context(), spend.Request{Key: "c", Amount: one})
		require.ErrorContains(t, err, want)
	}
}

func TestDeathBetweenLedgerAndJournalBooksTheCostOnce(t *testing.T) {
	f := funded(t)
	open := f.reserve(t, "a")
	_, err := f.engine().Settle(t.Context(), "a", one)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(f.journal(), open, 0o600))
	_, err = f.engine().Release(t.Context(), "a")
	require.ErrorContains(t, err, "is settled")
	s, err := f.engine().Standing(t.Context(), "")
	require.NoError(t, err)
	require.Equal(t, "999999999", guard.Policy{}.Spendable(s).String())
}

func TestReadingCreatesNothing(t *testing.T) {
	f := folder(filepath.Join(t.TempDir(), "new"))
	require.Equal(t, "0", f.held(t))
	require.NoDirExists(t, string(f))
}
