package wakepurse_test

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendtest"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// everyLimit has one amount as the cap of each payee, that of each source and the loss limit.
func everyLimit(amount string) guard.Policy {
	limit := decimal.NewNullDecimal(usdc(amount))
	return guard.Policy{PayeeCaps: guard.Caps{Each: limit}, SourceCaps: guard.Caps{Each: limit}, MaxLoss: limit, Window: time.Hour}
}

// purseWithCapital has 10 USDC, all of the source "gig".
func purseWithCapital(t *testing.T, books sandbox.Books, parts wakepurse.Parts) *wakepurse.Purse {
	parts.Ledger = books.Ledger
	parts.Journal = books.Journal
	purse, err := wakepurse.Sandbox(&sandbox.Chain{}, parts)
	require.NoError(t, err)
	require.NoError(t, books.Ledger.Append(t.Context(), ledger.Entry{Wallet: purse.Wallet(), Source: "gig", Net: usdc("10"), Capital: true}))
	return purse
}

func TestCheckAndStatusCountWhatReserveDoes(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	policy := everyLimit("1")
	policy.MaxLoss.Decimal = usdc("1.5")
	purse := purseWithCapital(t, sandbox.NewBooks(func() time.Time { return now }), wakepurse.Parts{Policy: policy})
	_, err := purse.Reserve(t.Context(), spend.Request{Key: "first", Amount: usdc("1"), Payee: "a", Source: "gig"})
	require.NoError(t, err)
	_, err = purse.Settle(t.Context(), "first", usdc("0.9"))
	require.NoError(t, err)
	status, err := purse.Status(t.Context())
	require.NoError(t, err)
	require.Equal(t, "0.9", status.Budgets[0].Loss.Decimal.String())

	tooMuch := map[guard.Reason]guard.Payment{
		guard.OverPayeeCap:  {Payee: "a", Amount: usdc("0.2")},
		guard.OverSourceCap: {Payee: "b", Source: "gig", Amount: usdc("0.2")},
		guard.OverLossLimit: {Payee: "b", Amount: usdc("0.7")},
	}
	for reason, pay := range tooMuch {
		require.Equal(t, reason, purse.Check(t.Context(), pay).Reason)
		_, err := purse.Reserve(t.Context(), spend.Request{Key: "next", Amount: pay.Amount, Payee: pay.Payee, Source: pay.Source})
		requireRefused(t, reason, err)
	}
	now = now.Add(time.Hour + time.Second)
	for reason, pay := range tooMuch {
		require.True(t, purse.Check(t.Context(), pay).Allowed, reason)
	}
}

func TestUBIIsPaidWhateverThePayeeListTheCapsAndTheLossLimit(t *testing.T) {
	policy := everyLimit("0")
	policy.Payees = []string{"a seller"}
	a := newAgent(t, wakepurse.Parts{Policy: policy, UBITerms: tenPercent}).withCapital("100")
	_, err := a.Earn(t.Context(), a.sale(5_000_000))
	require.NoError(t, err)
	require.EqualValues(t, 500_000, a.shared())

	requireRefused(t, guard.OverLossLimit, a.reserve("more than was earned", "5.000001"))
	require.NoError(t, a.reserve("all that was earned", "5"))
}

func TestOnlyATransferOfAShareIsExemptAsUBI(t *testing.T) {
	books := sandbox.NewBooks(nil)
	purse := purseWithCapital(t, books, wakepurse.Parts{})
	e := spend.Engine{Store: books.Journal, Account: chain.USDC(sandbox.ChainID, purse.Wallet()), Policy: everyLimit("0")}
	e.Policy.Payees = []string{"a seller"}
	key := debt.Share{Income: "0x" + strings.Repeat("1", 64), Payee: recipient}.Key(1)
	share := spend.Request{Key: key, Payee: recipient, Task: debt.Task, Amount: usdc("1")}

	_, _, err := e.Reserve(t.Context(), share)
	require.ErrorContains(t, err, "kept for payouts")
	otherKey := share
	otherKey.Key = "ubi/mine"
	_, _, err = e.Reserve(t.Context(), otherKey)
	requireRefused(t, guard.PayeeNotAllowed, err)
	requireRefused(t, guard.PayeeNotAllowed, e.Queue(t.Context(), otherKey))
	require.True(t, spend.Hold{Request: share, Kind: spend.Purchase, State: spend.Signed}.Usage().IsLoss)

	require.NoError(t, e.Check(t.Context(), share))
	require.NoError(t, e.Queue(t.Context(), share))
}

func TestAListOfPayeesLetsOnlyACallHaveNoPayee(t *testing.T) {
	books := sandbox.NewBooks(nil)
	purse := purseWithCapital(t, books, wakepurse.Parts{})
	e := spend.Engine{Store: books.Journal, Account: chain.USDC(sandbox.ChainID, purse.Wallet()), Policy: guard.Policy{Payees: []string{"a seller"}}}
	request := spend.Request{Key: "k", Amount: usdc("1")}
	requireRefused(t, guard.PayeeNotAllowed, e.Queue(t.Context(), request))
	_, fresh, err := e.Reserve(t.Context(), request)
	require.NoError(t, err)
	require.True(t, fresh)
}

func TestAnotherToolsUBIIsUnderNoPayeeCapOrLossLimit(t *testing.T) {
	log := payout.File(filepath.Join(t.TempDir(), "ubi-ledger.jsonl"))
	purse := purseWithCapital(t, sandbox.NewBooks(nil), wakepurse.Parts{Policy: everyLimit("1"), UBILog: log})
	require.NoError(t, log.Update(t.Context(), func(io.Reader) ([]byte, error) {
		const line = `{"kind":"ubi","ts":%d,"wallet":%q,"wake":"7","outcome":"done","txs":[{"to":%q,"amount_base":"4000000","status":"0x1"}]}`
		return fmt.Appendf(nil, line, time.Now().Unix(), purse.Wallet(), recipient), nil
	}))
	status, err := purse.Status(t.Context())
	require.NoError(t, err)
	require.Equal(t, "4", status.Budgets[0].InWindow.String())
	require.True(t, purse.Check(t.Context(), guard.Payment{Payee: recipient, Amount: usdc("1")}).Allowed)
	_, err = purse.Reserve(t.Context(), spend.Request{Key: "k", Payee: recipient, Amount: usdc("1")})
	require.NoError(t, err)
}

// basicJournal knows nothing of the questions that the caps of payees and sources,
// and the loss limit, ask.
type basicJournal struct{ spend.Store }

func basicQuery(q spend.Query) spend.Query {
	q.Payees = nil
	q.SourceInWindow = false
	q.Loss = false
	return q
}

func (s basicJournal) Read(ctx context.Context, q spend.Query) (spend.View, error) {
	return s.Store.Read(ctx, basicQuery(q))
}

func (s basicJournal) Update(ctx context.Context, q spend.Query, decide func(spend.View) (spend.Change, error)) error {
	return s.Store.Update(ctx, basicQuery(q), decide)
}

func TestAJournalThatAnswersNoSuchLimitKeepsTheContract(t *testing.T) {
	spendtest.Run(t, func(*testing.T) spendtest.Subject {
		books := sandbox.NewBooks(nil)
		return spendtest.Subject{Open: func() spend.Store { return basicJournal{books.Journal} }, Ledger: books.Ledger, Switch: books.Switch}
	})
}

func TestALedgerThatCountsNoLossRefusesOnlyUnderALossLimit(t *testing.T) {
	basic := sandbox.Books{Ledger: struct{ ledger.Store }{sandbox.NewBooks(nil).Ledger}}
	request := spend.Request{Key: "k", Amount: usdc("0.1"), Payee: "a", Source: "gig"}
	policy := everyLimit("1")
	_, err := purseWithCapital(t, basic, wakepurse.Parts{Policy: policy}).Reserve(t.Context(), request)
	requireRefused(t, guard.Undecided, err)
	require.ErrorContains(t, err, "the loss limit cannot be kept")

	policy.MaxLoss.Valid = false
	_, err = purseWithCapital(t, basic, wakepurse.Parts{Policy: policy}).Reserve(t.Context(), request)
	require.NoError(t, err)
}
