package wakepurse_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/ledger"
)

var november = wakepurse.Period{From: time.Date(2026, 11, 1, 0, 0, 0, 0, time.UTC), Before: time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)}

// bookkeeper is an agent whose books are files, and whose clock the test moves.
type bookkeeper struct {
	*agent
	dir     string
	now     time.Time
	journal spend.Store
}

func newBookkeeper(t *testing.T) *bookkeeper {
	b := &bookkeeper{dir: t.TempDir(), now: november.From}
	clock := func() time.Time { return b.now }
	parts := inFiles(b.dir, wakepurse.Parts{Now: clock, UBITerms: tenPercent})
	parts.Journal = spendfile.New(filepath.Join(b.dir, "journal"), parts.Ledger, parts.Switch, clock)
	b.journal = parts.Journal
	b.agent = newAgent(t, parts)
	b.network.Now = clock
	return b
}

func (b *bookkeeper) statement(period wakepurse.Period) wakepurse.Statement {
	s, err := b.Statement(b.t.Context(), period)
	require.NoError(b.t, err)
	return s
}

func (b *bookkeeper) reconcile() {
	b.now = b.now.Add(time.Minute)
	_, err := b.Reconcile(b.t.Context())
	require.NoError(b.t, err)
	b.now = b.now.Add(time.Minute)
}

func (b *bookkeeper) earn(claim wakepurse.Claim) {
	require.NoError(b.t, errorOf(b.Earn(b.t.Context(), claim)))
}

func (b *bookkeeper) record(e ledger.Entry) {
	require.NoError(b.t, errorOf(b.Record(b.t.Context(), e)))
}

// appendTo writes a line as another tool would.
func (b *bookkeeper) appendTo(file, line string) {
	f, err := os.OpenFile(filepath.Join(b.dir, file), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(b.t, err)
	_, err = fmt.Fprintln(f, line)
	require.NoError(b.t, err)
	require.NoError(b.t, f.Close())
}

// takeOut sends the wallet's money as another program with its key would.
func (b *bookkeeper) takeOut(to string, units chain.Units) (tx string) {
	return b.network.Batch(chain.Transfer{From: b.Wallet(), To: to, Amount: units})
}

func (b *bookkeeper) otherToolPaysUBI(units chain.Units) {
	tx := b.takeOut(recipient, units)
	b.appendTo("ubi", fmt.Sprintf(`{"kind":"ubi","ts":%d,"wallet":%q,"wake":%q,"outcome":"done","txs":[{"to":%q,"tx":%q,"amount_base":"%d","status":"0x1"}]}`,
		b.now.Unix(), b.Wallet(), tx, recipient, tx, units))
}

func (b *bookkeeper) transfer(key, amount string) {
	e := spend.Engine{Store: b.journal, Account: chain.USDC(sandbox.ChainID, b.Wallet()), Rail: b.network.Rail(b.Wallet())}
	require.NoError(b.t, errorOf(e.Send(b.t.Context(), spend.Request{Key: key, Payee: bystander, Amount: usdc(amount)})))
}

func (b *bookkeeper) files() map[string]string {
	contents := map[string]string{}
	entries, err := os.ReadDir(b.dir)
	require.NoError(b.t, err)
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(b.dir, entry.Name()))
		require.NoError(b.t, err)
		contents[entry.Name()] = string(data)
	}
	return contents
}

func TestAStatementShowsEachKindOfMoneyApartAndWritesNothing(t *testing.T) {
	b := newBookkeeper(t)
	b.record(ledger.Entry{Capital: true, Net: usdc("100"), Time: november.From.Add(-time.Second)})
	b.record(ledger.Entry{Source: "x402", Earn: usdc("7"), Time: november.Before})
	b.earn(b.sale(10_000_000))
	b.record(ledger.Entry{Capital: true, Net: usdc("-20")})
	b.record(ledger.Entry{Source: "swap", Earn: usdc("4")})
	b.record(ledger.Entry{Wallet: bystander, Earn: usdc("1000")})
	_, err := b.Spend(t.Context(), spend.Request{Key: "call", Amount: usdc("3"), Source: "x402"}, func(context.Context) (decimal.Decimal, error) {
		return usdc("2"), nil
	})
	require.NoError(t, err)
	require.NoError(t, b.reserve("open", "1"))
	b.transfer("rent", "3")
	b.otherToolPaysUBI(500_000)

	before := b.files()
	s := b.statement(november)
	require.Equal(t, before, b.files())
	require.Equal(t, "100", s.Opening.String())
	require.Equal(t, "8", s.Profit.String())
	require.Equal(t, "-20", s.Total.Capital.String())
	require.Equal(t, "4", s.Total.Own.String())
	require.Equal(t, "1.5", s.Total.UBI.String())
	require.Equal(t, "3", s.Total.OtherPayouts.String())
	require.Equal(t, "87.5", s.Closing.String())
	require.Len(t, s.Sources, 1)
	require.Equal(t, "2", s.Sources[0].Spent.String())
	require.Equal(t, wakepurse.NotCompared, s.Comparison.Result)

	require.NoError(t, b.reserve("adopts the other tool's payout", "1"))
	require.Equal(t, "1.5", b.statement(november).Total.UBI.String())

	_, err = b.Statement(t.Context(), wakepurse.Period{From: november.Before, Before: november.From})
	require.ErrorContains(t, err, "must start before it ends")
}

func TestAStatementSaysHowTheBooksComparedWithTheWallet(t *testing.T) {
	b := newBookkeeper(t)
	result := func() wakepurse.ComparisonResult { return b.statement(november).Comparison.Result }
	b.network.Pay(owner, b.Wallet(), 50_000_000)
	b.reconcile()
	require.Equal(t, wakepurse.OpeningNotBooked, result())

	_, _, err := b.Explain(t.Context(), reconcile.Explanation{Of: reconcile.OpeningID, As: reconcile.Capital})
	require.NoError(t, err)
	b.record(ledger.Entry{Task: "paid by card", Cost: usdc("2")})
	b.reconcile()
	require.Equal(t, wakepurse.Matched, result())

	b.takeOut(bystander, 5_000_000)
	unclaimed := b.sale(5_000_000)
	b.reconcile()
	s := b.statement(november)
	require.Equal(t, wakepurse.MoneyUnexplained, s.Comparison.Result)
	require.Equal(t, "5", s.Total.UnexplainedIn.String())
	require.Equal(t, "5", s.Total.UnexplainedOut.String(), "and not again for its hold")
	require.Equal(t, "48", s.Closing.String())

	b.earn(unclaimed)
	s = b.statement(november)
	require.Equal(t, "0", s.Total.UnexplainedIn.String(), "it is income now")
	require.Equal(t, "47.5", s.Closing.String())
}

func TestBooksThatHaveMoreThanTheWalletStartedWithDoNotMatchIt(t *testing.T) {
	b := newBookkeeper(t)
	b.record(ledger.Entry{Source: "x402", Earn: usdc("45")})
	b.reconcile()
	require.Equal(t, wakepurse.WalletLower, b.statement(november).Comparison.Result)
}

// live does one thing at random, and returns what that does to the balance, UBI aside.
func (b *bookkeeper) live(rng *rand.Rand, step int) decimal.Decimal {
	units := chain.Units(1 + rng.IntN(3_000_000))
	amount := units.USDC()
	anyTime := november.From.Add(time.Duration(rng.IntN(60*24)-5*24) * time.Hour)
	switch rng.IntN(10) {
	case 0:
		b.earn(b.sale(units))
	case 1:
		b.record(ledger.Entry{Source: []string{"a", "b", "swap"}[rng.IntN(3)], Earn: amount.Add(usdc("1")), Cost: usdc("1"), Time: anyTime})
	case 2:
		b.appendTo("ledger", fmt.Sprintf(`{"wallet":%q,"earn_usdc":%s,"cost_usdc":0,"net_usdc":%[2]s}`, b.Wallet(), amount))
	case 3:
		b.network.Pay(customer, b.Wallet(), units)
	case 4:
		b.takeOut(bystander, units)
		return amount.Neg()
	case 5:
		b.record(ledger.Entry{Capital: true, Net: amount.Neg(), Time: anyTime})
		return amount.Neg()
	case 6:
		b.record(ledger.Entry{Source: "a", Cost: amount, Time: anyTime})
		return amount.Neg()
	case 7:
		b.transfer(fmt.Sprint("invoice/", step), amount.String())
		return amount.Neg()
	case 8:
		b.otherToolPaysUBI(units)
		return decimal.Zero
	default:
		b.reconcile()
		return decimal.Zero
	}
	return amount
}

func TestStatementsAddUpAndFollowOneAnother(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			b := newBookkeeper(t)
			b.earn(b.sale(500_000_000))
			b.reconcile()
			want := usdc("500")
			for step := range 40 {
				b.now = b.now.Add(time.Duration(rng.IntN(48)) * time.Hour).Truncate(time.Hour).Add(time.Hour)
				want = want.Add(b.live(rng, step))
			}
			b.reconcile()
			b.appendTo("ledger", `{"earn_usdc":9,"torn`)

			var period wakepurse.Period
			var balance, ubi decimal.Decimal
			for _, days := range []int{rng.IntN(10), 10 + rng.IntN(10), 20 + rng.IntN(30), -1} {
				period = wakepurse.Period{From: period.Before}
				if days >= 0 {
					period.Before = november.From.AddDate(0, 0, days)
				}
				s := b.statement(period)
				require.Equal(t, balance.String(), s.Opening.String())
				for m, err := range b.Movements(t.Context(), period) {
					require.NoError(t, err)
					balance = balance.Add(m.Change())
				}
				require.Equal(t, balance.String(), s.Closing.String())
				require.Equal(t, s.Closing.String(), s.Opening.Add(s.Total.Change()).String())
				var profit decimal.Decimal
				for _, source := range s.Sources {
					profit = profit.Add(source.Profit)
				}
				require.Equal(t, s.Profit.String(), profit.String())
				require.Equal(t, 1, s.Unreadable)
				ubi = ubi.Add(s.Total.UBI)
			}
			require.Equal(t, b.shared().USDC().String(), ubi.String())
			require.Equal(t, want.Sub(ubi).String(), balance.String())
		})
	}
}
