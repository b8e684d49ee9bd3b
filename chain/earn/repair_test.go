package earn_test

import (
	"context"
	"iter"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
)

const (
	tx        = "0x2222222222222222222222222222222222222222222222222222222222222222"
	withTx    = `"tx":"` + tx + `"`
	opening   = `{"wallet":"` + wallet + `","earn_usdc":10,"cost_usdc":0,"net_usdc":10,`
	noAmounts = `{"wallet":"` + wallet + `","earn_usdc":null,"cost_usdc":0,"net_usdc":null,`
)

// damaged is books of unreadable lines, and for each a repair that earns 10.
func damaged(t *testing.T, lines ...string) (books earn.Books, repairs []ledger.Entry) {
	books = newBooks()
	for _, line := range lines {
		require.NoError(t, books.Ledger.(*ledgerline.Memory).AppendRaw([]byte(line)))
		repairs = append(repairs, ledger.Entry{Wallet: wallet, Earn: usdc("10"), Repairs: ledgerline.Hash([]byte(line))})
	}
	return books, repairs
}

func net(t *testing.T, books earn.Books) string {
	s, err := books.Ledger.Summary(t.Context(), wallet, "")
	require.NoError(t, err)
	return s.Wallet.Net.String()
}

// overtaken lets a rival in between a caller's checks and its append.
type overtaken struct {
	ledger.Store
	rival func()
}

func (s overtaken) AppendOnce(ctx context.Context, e ledger.Entry) (ledger.Entry, bool, error) {
	s.rival()
	return s.Store.AppendOnce(ctx, e)
}

func TestRacingRepairsBookOneIncomeOnce(t *testing.T) {
	for name, c := range map[string]struct{ first, second, tx string }{
		"by its hash":      {noAmounts + withTx + `,"ts":1}`, noAmounts + withTx + `,"ts":2}`, ""},
		"with --tx":        {noAmounts + withTx + `,"ts":1}`, noAmounts + withTx + `,"ts":2}`, tx},
		"on like lines":    {noAmounts + withTx + `}`, noAmounts + withTx + `}`, ""},
		"one line cut off": {noAmounts + withTx + `}`, opening + withTx, ""},
		"by its fill":      {noAmounts + withTx + `,"fill_tid":7}`, opening + withTx + `,"fill_tid":7,"t`, tx},
		"by its signature": {noAmounts + `"sig":"abc"}`, opening + `"sig":"abc","conf`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			books, repairs := damaged(t, c.first, c.second)
			repairs[0].Tx, repairs[1].Tx = c.tx, c.tx
			slow := books
			slow.Ledger = overtaken{books.Ledger, func() {
				_, err := books.Record(t.Context(), repairs[1])
				require.NoError(t, err)
			}}
			_, err := slow.Record(t.Context(), repairs[0])
			require.ErrorContains(t, err, "booked already")
			require.Equal(t, "10", net(t, books))
		})
	}
}

func TestRepairedIncomeIsNotBookedAgain(t *testing.T) {
	for name, c := range map[string]struct {
		line  string
		again ledger.Entry
	}{
		"a line with no amounts": {noAmounts + withTx + `}`, ledger.Entry{Tx: tx}},
		"a signature":            {opening + `"sig":"abc","conf`, ledger.Entry{Sig: "abc"}},
		"a fill":                 {opening + withTx + `,"fill_tid":7,"ta`, ledger.Entry{Tx: tx, FillID: "7"}},
		"a line and its retry":   {opening + withTx + `,"sta` + opening + withTx + `}`, ledger.Entry{Tx: tx}},
		"a task that is a key":   {opening + `"task":"tx",` + withTx, ledger.Entry{Tx: tx}},
		"a hash with no quote":   {opening + strings.TrimSuffix(withTx, `"`), ledger.Entry{Tx: tx}},
		"spaces, as from Python": {opening + ` "tx": "` + tx + `", "sta`, ledger.Entry{Tx: tx}},
	} {
		t.Run(name, func(t *testing.T) {
			books, repairs := damaged(t, c.line)
			_, err := books.Record(t.Context(), repairs[0])
			require.NoError(t, err)
			c.again.Wallet, c.again.Earn = wallet, usdc("10")
			r, err := books.Record(t.Context(), c.again)
			require.NoError(t, err)
			require.True(t, r.Duplicate)
			require.Equal(t, "10", net(t, books))
		})
	}
}

func TestARepairTakesNoProofThatIsInDoubt(t *testing.T) {
	for _, rest := range []string{
		`"fill_tid":7`, `"sig":"ab`, `"sig":"ab` + opening + `"ts":1}`, withTx[:40],
		withTx + `,"sta` + opening + strings.ReplaceAll(withTx, "2", "3") + `}`,
		`"wa` + opening + withTx + `}`, "\"wa\x00\x00\x00," + withTx + `}`,
		`"source":"hl-trade",` + withTx, withTx + `,"chain":"hyperliquid","fill_tid":7`,
	} {
		books, repairs := damaged(t, opening+rest)
		_, err := books.Record(t.Context(), repairs[0])
		require.ErrorContains(t, err, "could count twice", rest)
		require.ErrorIs(t, err, earn.ErrUnproven, rest)
		require.Equal(t, "0", net(t, books))
	}
}

func TestAFillIsNotRepairedBothWithItsIDAndWithout(t *testing.T) {
	for first := range 2 {
		books, repairs := damaged(t, opening+withTx, opening+withTx+`,"fill_tid":7,"t`)
		_, err := books.Record(t.Context(), repairs[first])
		require.NoError(t, err)
		_, err = books.Record(t.Context(), repairs[1-first])
		require.ErrorContains(t, err, "amounts of 0")
		require.Equal(t, "10", net(t, books))
	}
}

func TestOneTransactionStillHoldsSeveralFills(t *testing.T) {
	books, repairs := damaged(t, opening+withTx+`,"fill_tid":7,"t`)
	_, err := books.Record(t.Context(), repairs[0])
	require.NoError(t, err)
	_, err = books.Record(t.Context(), ledger.Entry{Wallet: wallet, Earn: usdc("10"), Tx: tx, FillID: "8"})
	require.NoError(t, err)
	require.Equal(t, "20", net(t, books))
}

func TestAnOperatorCanVouchForAnotherFillOfATransaction(t *testing.T) {
	booked := ledger.Entry{Wallet: wallet, Earn: usdc("4"), Tx: tx, FillID: "7"}
	for line, canPresent := range map[string]bool{
		opening + `"source":"hl-trade",` + withTx + `,"fill`: true,
		opening + withTx:         true,
		noAmounts + withTx + `}`: false,
	} {
		books, repairs := damaged(t, line)
		_, err := books.Record(t.Context(), booked)
		require.NoError(t, err)
		_, err = books.Record(t.Context(), repairs[0])
		require.ErrorContains(t, err, "line 2 books fill 7", line)
		require.ErrorIs(t, err, earn.ErrUnproven, line)
		require.ErrorContains(t, err, "vouch for the income", line)
		require.Equal(t, canPresent, strings.Contains(err.Error(), "present the income again"), line)

		books.UnprovenRepairs = true
		_, err = books.Record(t.Context(), repairs[0])
		require.NoError(t, err, line)
		r, err := books.Record(t.Context(), booked)
		require.NoError(t, err, line)
		require.True(t, r.Duplicate, line)
		require.Equal(t, "14", net(t, books), line)
	}
}

func TestAnOperatorCanVouchForAFillBesideARepairWithNone(t *testing.T) {
	books, repairs := damaged(t, opening+withTx, noAmounts+withTx+`,"fill_tid":7}`, opening+withTx+`,"fill_tid":7,"t`)
	_, err := books.Record(t.Context(), repairs[0])
	require.NoError(t, err)
	_, err = books.Record(t.Context(), repairs[1])
	require.ErrorIs(t, err, earn.ErrUnproven)
	require.ErrorContains(t, err, "vouch for the income")

	books.UnprovenRepairs = true
	_, err = books.Record(t.Context(), repairs[1])
	require.NoError(t, err)
	_, err = books.Record(t.Context(), repairs[2])
	require.ErrorContains(t, err, "fill 7 is booked already")
	_, err = books.Record(t.Context(), ledger.Entry{Wallet: wallet, Earn: usdc("10"), Tx: tx, FillID: "8"})
	require.ErrorContains(t, err, "does not say which fill", "only repairs are vouched for")
	require.Equal(t, "20", net(t, books))
}

// watched counts the readings of a whole ledger.
type watched struct {
	ledger.Store
	readings int
}

func (s *watched) Lines(ctx context.Context) iter.Seq2[ledger.Line, error] {
	s.readings++
	return s.Store.Lines(ctx)
}

func TestAFillDoesNotReadTheWholeLedger(t *testing.T) {
	books := newBooks()
	store := &watched{Store: books.Ledger}
	books.Ledger = store
	for _, fill := range []string{"6", "", "7", "8"} {
		_, err := books.Record(t.Context(), ledger.Entry{Wallet: wallet, Earn: usdc("1"), Tx: tx, FillID: fill})
		require.NoError(t, err)
	}
	require.Equal(t, "4", net(t, books))
	require.Zero(t, store.readings)
}

func TestARepairBehindAFeeStillKeepsItsFillOut(t *testing.T) {
	books, repairs := damaged(t, opening+withTx)
	for _, e := range []ledger.Entry{{Wallet: wallet, Cost: usdc("1"), Tx: tx}, repairs[0]} {
		_, err := books.Record(t.Context(), e)
		require.NoError(t, err)
	}
	_, err := books.Record(t.Context(), ledger.Entry{Wallet: wallet, Earn: usdc("10"), Tx: tx, FillID: "7"})
	require.ErrorContains(t, err, "does not say which fill")
}

func TestARepairCannotSwapTheProofThatItsLineShows(t *testing.T) {
	for _, given := range []string{tx[:10], strings.ReplaceAll(tx, "2", "3")} {
		books, repairs := damaged(t, opening+withTx+`,"sta`)
		repairs[0].Tx = given
		_, err := books.Record(t.Context(), repairs[0])
		require.ErrorContains(t, err, tx)
		require.Equal(t, "0", net(t, books))
	}
}

func TestRecheckKnowsTheChainOfARepairedLine(t *testing.T) {
	for line, elsewhere := range map[string]bool{
		opening + `"source":"polymarket",` + withTx + `,"sta`:  true,
		opening + withTx + `,"chain":"polygon","ext`:           true,
		opening + withTx + `,"chain":"poly`:                    false,
		noAmounts + withTx + `,"chain":"polygon"}`:             true,
		opening + `"source":"x402",` + withTx + `,"sta`:        false,
		opening + `"source":"x402",` + withTx + `,"chain":"ba`: false,
	} {
		books, repairs := damaged(t, line)
		_, err := books.Record(t.Context(), repairs[0])
		require.NoError(t, err)
		audit, err := earn.Recheck(t.Context(), books.Ledger, &sandbox.Chain{})
		require.NoError(t, err)
		if elsewhere {
			require.Equal(t, earn.Audit{Elsewhere: 1}, audit, line)
		} else {
			require.Len(t, audit.Findings, 1, line)
			require.Contains(t, audit.Findings[0].Detail, "may have named another chain")
		}
	}
}
