package reconcile_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// story is an agent to whom anything happens.
type story struct {
	*agent
	rapid  *rapid.T
	seller *sandbox.Seller
	paid   []string // transactions that paid the wallet
	// stolen is all that was ever sent to the thief, whatever reorgs made of it.
	stolen chain.Units
}

func (s *story) amount() chain.Units {
	return rapid.SampledFrom([]chain.Units{7, one / 100, one, 2 * one}).Draw(s.rapid, "amount")
}

func (s *story) transfer() chain.Transfer {
	amount := s.amount()
	switch rapid.SampledFrom([]string{"sale", "deposit", "gift", "theft"}).Draw(s.rapid, "transfer") {
	case "sale":
		return s.sale(amount)
	case "deposit":
		return chain.Transfer{From: owner, To: wallet, Amount: amount}
	case "gift":
		return chain.Transfer{From: customer, To: wallet, Amount: amount}
	}
	s.stolen += amount
	theft := s.sale(amount) // by an authorization, so that it is no exchange
	theft.From, theft.To = wallet, thief
	return theft
}

// crashing runs do in a process of its own, any step of which may fail or die.
func (s *story) crashing(do func()) {
	s.world.Rand = rand.New(rand.NewPCG(rapid.Uint64().Draw(s.rapid, "faults"), 1))
	s.world.Rate = rapid.SampledFrom([]float64{0, 0, 0.03, 0.1}).Draw(s.rapid, "rate")
	s.restart()
	do()
	s.world.Rate = 0
	s.restart()
	require.NoError(s.t, s.Resume(s.ctx)) // a failed read of the ledger turns the switch on
}

func (s *story) actions() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"transfers": func(t *rapid.T) {
			var batch []chain.Transfer
			for range rapid.SampledFrom([]int{1, 1, 2, 3}).Draw(t, "size") {
				batch = append(batch, s.transfer())
			}
			s.paid = append(s.paid, s.network.Batch(batch...))
		},
		"claim": func(t *rapid.T) {
			claim := wakepurse.Claim{Tx: rapid.SampledFrom(s.paid).Draw(t, "tx"), Task: fmt.Sprint(rapid.IntRange(0, 1).Draw(t, "task"))}
			if rapid.Bool().Draw(t, "names its amount") {
				claim.Amount = decimal.NewNullDecimal(s.amount().USDC())
			}
			s.crashing(func() { _, _ = s.Earn(s.ctx, claim) })
		},
		"buy": func(t *rapid.T) {
			s.seller.Next(rapid.SampledFrom([]sandbox.Mishap{0, sandbox.LoseReply, sandbox.KeepPayment}).Draw(t, "mishap"))
			s.crashing(func() { s.buy(s.seller, fmt.Sprint(rapid.IntRange(0, 9).Draw(t, "key"))) })
		},
		"settle late": func(*rapid.T) { s.seller.SettleLate() },
		"mine":        func(t *rapid.T) { s.mine(rapid.IntRange(1, 6).Draw(t, "blocks")) },
		"wait":        func(*rapid.T) { s.world.Now = s.world.Now.Add(3 * time.Minute) },
		"reorg": func(t *rapid.T) {
			s.network.ReorgLast(rapid.IntRange(1, depth).Draw(t, "depth"))
			if rapid.Bool().Draw(t, "for good") {
				s.network.Drop()
			}
		},
		"wake": func(*rapid.T) { s.crashing(func() { _, _ = s.Wake(s.ctx, wakepurse.WakeOptions{}) }) },
		"explain": func(t *rapid.T) {
			report := s.reconcile()
			// At the latest block the owner's word is a bet, like a claim's.
			if len(report.Unexplained) == 0 || !report.Final {
				return
			}
			u := rapid.SampledFrom(report.Unexplained).Draw(t, "unexplained")
			e := reconcile.Explanation{Of: u.ID, As: rapid.SampledFrom(u.Meanings()).Draw(t, "meaning")}
			if u.Kind != reconcile.Reorged || s.isDropped(u.Tx) {
				s.crashing(func() { _, _, _ = s.Explain(s.ctx, e) })
			}
		},
		"": func(*rapid.T) {
			if report, err := s.Reconciled(s.ctx); err == nil {
				left := report.Missing().Sub(reorged(report))
				require.True(s.t, left.LessThanOrEqual(s.stolen.USDC()), "a false alarm: %s", listed(report))
			}
		},
	}
}

// isDropped reports whether a transaction that is in no block will never be in one.
func (s *story) isDropped(tx string) bool {
	s.network.Drop()
	_, err := s.network.Mined(s.ctx, tx)
	return err != nil
}

// settle lets all that is under way end.
func (s *story) settle() reconcile.Report {
	for range 3 {
		s.world.Now = s.world.Now.Add(2 * time.Hour)
		s.finalize()
		_, _ = s.Wake(s.ctx, wakepurse.WakeOptions{}) // which fails while money is missing
	}
	s.finalize()
	return s.reconcile()
}

// explained is the change in the balance that the books have, read without the code under test.
func (s *story) explained() (sum decimal.Decimal) {
	for _, e := range s.lines() {
		sum = sum.Add(e.Moved)
		if e.Earn.IsNegative() || e.Capital && e.Moved.IsZero() && e.Net.IsNegative() { // taken back
			sum = sum.Add(e.Net)
		}
	}
	holds, err := s.Holds(s.ctx, false)
	require.NoError(s.t, err)
	for _, h := range holds {
		if h.State == spend.Settled {
			sum = sum.Sub(h.Cost)
		}
	}
	return sum
}

func (s *story) checkBookedOnce() {
	booked := map[string]decimal.Decimal{}
	for _, e := range s.lines() {
		if e.Tx != "" && e.Moved.IsPositive() {
			booked[e.Tx] = booked[e.Tx].Add(e.Moved)
		}
	}
	for tx, sum := range booked {
		receipt, err := s.network.Mined(s.ctx, tx)
		if err != nil {
			continue // a reorg removed it
		}
		var arrived chain.Units
		for _, t := range receipt.Transfers {
			if t.To == wallet {
				arrived += t.Amount
			}
		}
		require.True(s.t, sum.LessThanOrEqual(arrived.USDC()), "%s brought %s, and is booked at %s", tx, arrived.USDC(), sum)
	}
}

func TestExplainedAndUnexplainedAddUpToTheBalanceAndNothingIsBookedTwice(t *testing.T) {
	testpeer.Property(t, func(t *rapid.T) { rapid.SyncTest(t, tellStory) }) // in which pauses take no time
}

func tellStory(t *rapid.T) {
	// Without finality no purchase ever ends, so the sums are never free of doubt.
	kinds := slices.DeleteFunc(slices.Sorted(maps.Keys(nodes)), func(name string) bool { return nodes[name].noFinality })
	q := nodes[rapid.SampledFrom(kinds).Draw(t, "node")]
	s := &story{agent: started(t, q), rapid: t}
	s.parts.UBITerms = tenPercent
	s.parts.Wait = time.Minute
	s.restart()
	s.seller = s.network.Seller(merchant, one/2)
	s.network.Pay(thief, owner, 1000*one)
	s.finalize()
	s.paid = []string{s.sell(one)}
	t.Repeat(s.actions())

	report := s.settle()
	sum := s.explained()
	for _, u := range report.Unexplained {
		if u.Direction == chain.In {
			sum = sum.Add(u.Amount)
		} else {
			sum = sum.Sub(u.Amount)
		}
		if !q.noLogs && !q.emptyLogs {
			require.NotEqual(t, reconcile.Rest, u.Kind, "the logs name everything: %s", listed(report))
		}
	}
	require.Equal(t, report.Balance.Sub(report.Opening).String(), sum.String(), listed(report))
	s.checkBookedOnce()
}
