package ledgerline_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
)

func sale(transfer int) ledger.Entry {
	two := decimal.NewFromInt(2)
	return ledger.Entry{
		Time: time.Unix(1_800_000_000, 0).UTC(), Wallet: "0xab", Earn: two, Cost: decimal.NewFromInt(1), Net: decimal.NewFromInt(1),
		Tx: "0x" + strings.Repeat("7", 64), Transfer: transfer, Payer: "0xcd", Block: 9, Moved: two, Found: true,
	}
}

func lineOf(t *testing.T, e ledger.Entry) string {
	line, err := e.MarshalJSON()
	require.NoError(t, err)
	return string(line)
}

// hostsOwn is a store with no LinesAfter.
type hostsOwn struct{ ledger.Store }

func TestAfterGivesTheLaterLinesOfTheSameLedgerOnly(t *testing.T) {
	for _, books := range []ledger.Store{ledgerline.NewMemory(), hostsOwn{ledgerline.NewMemory()}, jsonl.New(filepath.Join(t.TempDir(), "ledger"))} {
		for _, transfer := range []int{1, 2, 2, 3} {
			_, _, err := books.AppendOnce(t.Context(), sale(transfer))
			require.NoError(t, err)
		}
		after := func(number int64, transfer int) (later []ledger.Entry, _ error) {
			for line, err := range ledgerline.After(t.Context(), books, ledgerline.PlaceOf(ledger.Line{Number: number, Entry: sale(transfer)})) {
				if err != nil {
					return nil, err
				}
				later = append(later, line.Entry)
			}
			return later, nil
		}
		later, err := after(1, 1)
		require.NoError(t, err)
		require.Len(t, later, 2)
		for i, e := range later {
			require.Equal(t, lineOf(t, sale(2+i)), lineOf(t, e))
		}
		_, err = after(2, 1)
		require.ErrorIs(t, err, ledgerline.ErrRewritten)
		_, err = after(4, 4)
		require.ErrorIs(t, err, ledgerline.ErrRewritten)
	}
}

func TestOnlyALaterTransferHasTheSecondVersion(t *testing.T) {
	first, second := lineOf(t, sale(1)), lineOf(t, sale(2))
	require.Contains(t, first, `"wakepurse":1,"transfer":1,`)
	require.Contains(t, second, `"wakepurse":2,"transfer":2,`)

	line, _ := new(ledgerline.Reader).Parse(1, []byte(strings.Replace(first, `"wakepurse":1`, `"wakepurse":2`, 1)))
	require.Contains(t, line.Fault.Problem, "upgrade")
	torn, _ := new(ledgerline.Reader).Parse(1, []byte(second[:len(second)-20]))
	require.Equal(t, sale(2).ID(), torn.Shown.ID(), "so that its repair keeps out that transfer alone")
}
