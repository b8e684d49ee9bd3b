package spendtest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/ledger"
)

// A store need not answer the limits that are tested here. If it leaves one
// unanswered, its test checks that the limit refuses, and is then skipped.

const otherPayee = "0xefefefefefefefefefefefefefefefefefefefef"

func limit(amount string) decimal.NullDecimal { return decimal.NewNullDecimal(usdc(amount)) }

// askEverything asks for all that any limit needs, within an hour.
func askEverything(t *testing.T, e *spend.Engine, source string, payees ...string) spend.View {
	q := spend.Query{Account: e.Account, Standing: true, Window: time.Hour, Source: source, Payees: payees, SourceInWindow: true, Loss: true}
	v, err := e.Store.Read(t.Context(), q)
	require.NoError(t, err)
	require.NoError(t, v.StandingErr)
	return v
}

func skipUnless(t *testing.T, answered bool, e *spend.Engine) {
	if !answered {
		refused(t, e.Check(t.Context(), spend.Request{Key: "k", Amount: usdc("0.01"), Payee: payee, Source: "gig"}), guard.Undecided)
		t.Skip("this store does not answer that limit, so a policy with it refuses")
	}
}

// paidCall reserves a call with no limit set, and settles it in full.
func (s Subject) paidCall(t *testing.T, r spend.Request) {
	e := s.engine(guard.Policy{})
	_, _, err := e.Reserve(t.Context(), r)
	require.NoError(t, err)
	_, err = e.Settle(t.Context(), r.Key, r.Amount)
	require.NoError(t, err)
}

func ubiShare(income int, amount string) spend.Request {
	share := debt.Share{Income: fmt.Sprintf("0x%064x", income), Payee: payee}
	return spend.Request{Key: share.Key(1), Payee: payee, Task: debt.Task, Amount: usdc(amount)}
}

// requireRoom checks that r may have exactly that amount, and not a millionth more.
func requireRoom(t *testing.T, e *spend.Engine, r spend.Request, room string, reason guard.Reason) {
	t.Helper()
	r.Key = "room"
	r.Amount = usdc(room)
	require.NoError(t, e.Check(t.Context(), r))
	r.Amount = r.Amount.Add(usdc("0.000001"))
	refused(t, e.Check(t.Context(), r), reason)
}

func capsPayees(t *testing.T, s Subject) {
	caps := guard.Caps{Each: limit("1"), Named: map[string]decimal.Decimal{otherPayee: usdc("2")}}
	e := s.engine(guard.Policy{PayeeCaps: caps, Window: time.Hour})
	_, answered := askEverything(t, e, "", payee).Payees[payee]
	skipUnless(t, answered, e)

	s.paidCall(t, spend.Request{Key: "before the cap", Amount: usdc("0.3"), Payee: strings.ToUpper(payee)})
	require.NoError(t, e.Queue(t.Context(), spend.Request{Key: "open", Amount: usdc("0.2"), Payee: payee}, ubiShare(1, "3")))
	requireRoom(t, e, spend.Request{Payee: payee}, "0.5", guard.OverPayeeCap)
	requireRoom(t, e, spend.Request{Payee: otherPayee}, "2", guard.OverPayeeCap)
	requireRoom(t, e, spend.Request{}, "6.5", guard.BelowReserve)

	together := []spend.Request{
		{Key: "a", Amount: usdc("0.25"), Payee: payee},
		{Key: "b", Amount: usdc("2"), Payee: otherPayee},
		{Key: "c", Amount: usdc("0.25"), Payee: strings.ToUpper(payee)},
		{Key: "d", Amount: usdc("0.000001"), Payee: payee},
	}
	refused(t, e.Queue(t.Context(), together...), guard.OverPayeeCap)
	require.NoError(t, e.Queue(t.Context(), together[:3]...))
}

func capsSources(t *testing.T, s Subject) {
	e := s.engine(guard.Policy{SourceCaps: guard.Caps{Each: limit("1")}, Window: time.Hour})
	skipUnless(t, askEverything(t, e, "gig").Standing.SourceInWindow.Valid, e)

	s.paidCall(t, spend.Request{Key: "before the cap", Amount: usdc("0.3"), Source: " GIG"})
	s.paidCall(t, spend.Request{Key: "the wallet's alone", Amount: usdc("2")})
	refused(t, e.Check(t.Context(),
		spend.Request{Key: "a", Amount: usdc("0.4"), Source: "gig"},
		spend.Request{Key: "b", Amount: usdc("0.4"), Source: "gig"}), guard.OverSourceCap)
	requireRoom(t, e, spend.Request{Source: "Gig"}, "0.7", guard.OverSourceCap)
	requireRoom(t, e, spend.Request{}, "7.7", guard.BelowReserve)
}

func limitsLoss(t *testing.T, s Subject) {
	e := s.engine(guard.Policy{MaxLoss: limit("2"), Window: time.Hour})
	v := askEverything(t, e, "")
	skipUnless(t, v.Standing.Loss.Valid, e)

	for _, line := range []ledger.Entry{
		{Time: v.Now.Add(-2 * time.Hour), Cost: usdc("1")},
		{Time: v.Now.Add(-time.Minute), Cost: usdc("0.6"), Earn: usdc("0.1")},
		{Time: v.Now.Add(-time.Minute), Earn: usdc("0.25")},
		{Time: v.Now.Add(time.Hour), Earn: usdc("5")},
	} {
		line.Wallet = wallet
		line, err := line.Complete(v.Now)
		require.NoError(t, err)
		require.NoError(t, s.Ledger.Append(t.Context(), line))
	}
	s.paidCall(t, spend.Request{Key: "call", Amount: usdc("0.3")})
	require.NoError(t, e.Queue(t.Context(), spend.Request{Key: "open", Amount: usdc("0.2"), Payee: payee}, ubiShare(1, "3")))
	require.NoError(t, e.Adopt(t.Context(),
		spend.Past{Key: "a transfer", Amount: usdc("0.05"), At: v.Now},
		spend.Past{Key: "ubi-ledger/0x1/" + payee, Amount: usdc("1"), At: v.Now}))

	// The loss is 0.5 - 0.25 in recorded lines, 0.3 called, 0.2 held and 0.05 transferred.
	requireRoom(t, e, spend.Request{}, "1.2", guard.OverLossLimit)
	refused(t, e.Check(t.Context(), spend.Request{Key: "a", Amount: usdc("1")}, spend.Request{Key: "b", Amount: usdc("0.3")}), guard.OverLossLimit)
	require.NoError(t, e.Check(t.Context(), ubiShare(2, "3"), spend.Request{Key: "a", Amount: usdc("1.2")}))
}

func sharesLossLimit(t *testing.T, s Subject) {
	e := s.engine(guard.Policy{MaxLoss: limit("1.7"), Window: time.Hour})
	skipUnless(t, askEverything(t, e, "").Standing.Loss.Valid, e)
	require.EqualValues(t, 17, race(t, s, e.Policy, func(worker, n int) string { return fmt.Sprint(worker, "/", n) }))
}

// history is holds of every kind that go through every state, at random.
type history struct {
	rng   *rand.Rand
	now   time.Time
	holds map[int]spend.Hold
}

func pick[T string | spend.Kind | spend.State | time.Duration](rng *rand.Rand, choices ...T) T {
	return choices[rng.IntN(len(choices))]
}

// next gives the hold numbered n its next state. Those numbered in tens are UBI.
func (m history) next(e *spend.Engine, n int) spend.Hold {
	h, known := m.holds[n]
	if !known {
		h = spend.Hold{Account: e.Account, Kind: pick(m.rng, spend.Call, spend.Purchase, spend.Transfer)}
		h.Key = fmt.Sprint(n)
		h.Amount = decimal.New(int64(1+n), -3)
		h.Payee = pick(m.rng, "", payee, strings.ToUpper(payee), "api.example")
		h.Source = pick(m.rng, "", "gig", "GIG", "x402")
		if n%10 == 0 {
			h.Kind = spend.Transfer
			h.Request = ubiShare(n, "0.5")
		}
	}
	h.State = pick(m.rng, spend.Reserved, spend.Signed, spend.Settled, spend.Settled, spend.Released)
	h.Final = h.State == spend.Released || h.State == spend.Settled && m.rng.IntN(2) == 0
	h.Cost = h.Amount.Sub(decimal.New(1, -4))
	h.ClosedAt = m.now.Add(pick(m.rng, -3*time.Hour, -2*time.Hour, -30*time.Minute, -time.Minute, time.Hour))
	m.holds[n] = h
	return h
}

// sum adds up what counts within an hour, of the holds that match and are not UBI.
func (m history) sum(matches func(spend.Hold) bool) string {
	sum := decimal.Zero
	for n, h := range m.holds {
		switch {
		case n%10 == 0 || !matches(h):
		case h.Open():
			sum = sum.Add(h.Amount)
		case h.State == spend.Settled && (!h.Final || h.ClosedAt.After(m.now.Add(-time.Hour))):
			sum = sum.Add(h.Cost)
		}
	}
	return sum.String()
}

func sumsAnyHistory(t *testing.T, s Subject) {
	e := s.engine(guard.Policy{})
	v := askEverything(t, e, "gig", payee)
	if v.Payees == nil && !v.Standing.SourceInWindow.Valid && !v.Standing.Loss.Valid {
		t.Skip("this store answers none of these limits")
	}
	m := history{rng: rand.New(rand.NewPCG(1, 14)), now: v.Now, holds: map[int]spend.Hold{}}
	for range 40 {
		q := spend.Query{Account: e.Account}
		var change spend.Change
		for _, n := range m.rng.Perm(100)[:5] {
			if !m.holds[n].Final {
				h := m.next(e, n)
				q.Keys = append(q.Keys, h.Key)
				change.Holds = append(change.Holds, h)
			}
		}
		require.NoError(t, e.Store.Update(t.Context(), q, func(spend.View) (spend.Change, error) { return change, nil }))

		v := askEverything(t, e, "gig", payee, "api.example", otherPayee)
		for key, got := range v.Payees {
			require.Equal(t, m.sum(func(h spend.Hold) bool { return strings.EqualFold(h.Payee, key) }), got.String(), key)
		}
		if got := v.Standing.SourceInWindow; got.Valid {
			require.Equal(t, m.sum(func(h spend.Hold) bool { return strings.EqualFold(h.Source, "gig") }), got.Decimal.String())
		}
		if got := v.Standing.Loss; got.Valid { // no cost was booked, so the ledger adds nothing
			require.Equal(t, m.sum(func(h spend.Hold) bool { return h.Open() || h.Kind == spend.Transfer }), got.Decimal.String())
		}
	}
}
