//go:build integration

package postgres_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/internal/pgpeer"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
	"github.com/wakepurse/wakepurse/ledger/postgres"
)

// windows is what counts against each limit.
type windows struct{ all, payee, source, loss string }

func readWindows(t *testing.T, store spend.Store, q spend.Query) windows {
	q.Standing = true
	q.SourceInWindow = true
	q.Loss = true
	v, err := store.Read(t.Context(), q)
	require.NoError(t, err)
	require.NoError(t, v.StandingErr)
	s := v.Standing
	require.True(t, s.SourceInWindow.Valid)
	require.True(t, s.Loss.Valid)
	require.Contains(t, v.Payees, q.Payees[0])
	return windows{s.InWindow.String(), v.Payees[q.Payees[0]].String(), s.SourceInWindow.Decimal.String(), s.Loss.Decimal.String()}
}

func exported(t *testing.T, db *postgres.DB) spend.Store {
	dir := t.TempDir()
	files := postgres.Files{Ledger: dir + "/ledger", UBILedger: dir + "/ubi", Journals: []string{dir + "/journal"}}
	_, err := db.Export(t.Context(), files)
	require.NoError(t, err)
	return spendfile.New(files.Journals[0], jsonl.New(files.Ledger), killswitch.File{Path: dir + "/KILL"}, nil)
}

func TestTheTotalsOfEveryLimitAreCarriedOver(t *testing.T) {
	server := pgpeer.Start(t)
	t.Run("by an import and an export", func(t *testing.T) {
		files, e := filesWithCalls(t, 5, 2, 3, 1) // of which two are in the window
		income := ledger.Entry{Time: time.Now().Add(-time.Hour), Wallet: wallet, Source: "gig", Earn: decimal.NewFromInt(10), Net: decimal.NewFromInt(10)}
		require.NoError(t, jsonl.New(files.Ledger).Append(t.Context(), income))
		for i, payee := range []string{"a", "a", "b"} {
			_, _, err := e.Reserve(t.Context(), spend.Request{Key: fmt.Sprint("gig/", i), Amount: decimal.NewFromInt(2), Payee: payee, Source: "gig"})
			require.NoError(t, err)
		}
		_, err := e.Settle(t.Context(), "gig/0", decimal.NewFromInt(1))
		require.NoError(t, err)

		db := open(t, server.NewDatabase())
		_, err = db.Import(t.Context(), files)
		require.NoError(t, err)
		q := spend.Query{Account: e.Account, Window: e.Policy.Window, Source: "gig", Payees: []string{"a"}}
		want := windows{all: "7", payee: "3", source: "5", loss: "-3"}
		require.Equal(t, want, readWindows(t, db.Journal(nil), q))
		require.Equal(t, want, readWindows(t, exported(t, db), q))
	})
	for version, later := range map[int][]string{1: nil, 2: {"migrations/002.sql"}} {
		t.Run(fmt.Sprint("from schema ", version), func(t *testing.T) {
			address := server.NewDatabase()
			for _, path := range append([]string{"testdata/schema-v1.sql"}, later...) {
				script, err := os.ReadFile(path)
				require.NoError(t, err)
				require.NoError(t, server.Exec(address, string(script)))
			}
			require.NoError(t, server.Exec(address, fmt.Sprintf(`INSERT INTO wakepurse.migrations VALUES (%d) ON CONFLICT DO NOTHING`, version)))
			db := open(t, address)
			q := spend.Query{
				Account: chain.USDC(chain.Base, "0xc190b7aebdab4fee2eb0ac5f983d7ab020a0934f"),
				Window:  100 * 365 * 24 * time.Hour, Source: "x402", Payees: []string{"a"},
			}
			got := readWindows(t, db.Journal(nil), q)
			require.Equal(t, readWindows(t, exported(t, db), q), got)
			// It earned 10, paid a call of 0.25, holds one of 2 for x402, and shares 1 as UBI.
			require.Equal(t, windows{all: "3.25", payee: "0", source: "2", loss: "-7.75"}, got)
		})
	}
}
