package reconcile_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/crashsim"
	"github.com/wakepurse/wakepurse/ledger"
)

const (
	wallet   = "0xa0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0"
	owner    = "0x0101010101010101010101010101010101010101"
	customer = "0xc0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0"
	merchant = "0x5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e"
	thief    = "0xbadbadbadbadbadbadbadbadbadbadbadbadbad0"
	person   = "0x1111111111111111111111111111111111111111"

	depth = 3 // blocks that are not final
)

const one chain.Units = 1_000_000

var usdc = decimal.RequireFromString

// quirks are the ways in which a provider's node falls short.
type quirks struct {
	widest     uint64 // range of logs; 0 is any
	noLogs     bool
	emptyLogs  bool // it answers with none
	latestOnly bool // it keeps no older state
	noFinality bool
	noReceipts bool   // it answers that each transaction is pending
	behind     uint64 // blocks by which its latest lags
}

// node is the sandbox as a provider serves it, with the faults of a process.
type node struct {
	*sandbox.Chain
	a *agent
	p *crashsim.Process
}

var errRefused = errors.New("request limit reached")

func call[T any](n node, name string, do func() (T, error)) (T, error) {
	n.a.calls[name]++
	return crashsim.Call(n.p, name, do, nil)
}

func (n node) Head(ctx context.Context, level chain.Finality) (chain.Block, error) {
	return call(n, "head", func() (chain.Block, error) {
		if n.a.noFinality && level != chain.Latest {
			return chain.Block{}, chain.ErrNoFinality
		}
		head, err := n.Chain.Head(ctx, level)
		if err == nil && level == chain.Latest {
			return n.BlockAt(ctx, head.Number-n.a.behind)
		}
		return head, err
	})
}

func (n node) BalanceAt(ctx context.Context, wallet string, block uint64) (chain.Units, error) {
	return call(n, "balance", func() (chain.Units, error) {
		if latest, _ := n.Chain.Head(ctx, chain.Latest); n.a.latestOnly && block < latest.Number {
			return 0, chain.ErrNoState
		}
		return n.Chain.BalanceAt(ctx, wallet, block)
	})
}

func (n node) Mined(ctx context.Context, tx string) (chain.Receipt, error) {
	return call(n, "receipt", func() (chain.Receipt, error) {
		if n.a.noReceipts {
			return chain.Receipt{}, chain.ErrPending
		}
		return n.Chain.Mined(ctx, tx)
	})
}

func (n node) Transfers(ctx context.Context, wallet string, direction chain.Direction, first, last uint64) ([]chain.Logged, error) {
	return call(n, "logs", func() ([]chain.Logged, error) {
		switch {
		case n.a.noLogs, n.a.widest > 0 && last-first >= n.a.widest:
			return nil, errRefused
		case n.a.emptyLogs:
			return nil, nil
		}
		return n.Chain.Transfers(ctx, wallet, direction, first, last)
	})
}

// tester is a test, or one case of a property.
type tester interface {
	require.TestingT
	Helper()
	Context() context.Context
}

// agent is a wallet on a sandbox, and its books.
type agent struct {
	*wakepurse.Purse
	quirks
	t       tester
	ctx     context.Context
	world   *crashsim.World
	network *sandbox.Chain
	parts   wakepurse.Parts // for each start
	calls   map[string]int
	notices []wakepurse.Notice
	nonces  int
}

func newAgent(t tester, q quirks) *agent {
	a := &agent{t: t, ctx: t.Context(), quirks: q, world: crashsim.NewWorld(1), calls: map[string]int{}}
	a.network = &sandbox.Chain{Depth: depth, Now: a.world.Clock}
	a.parts = wakepurse.Parts{OwnWallets: []string{owner}, Source: "x402", Wait: time.Nanosecond}
	a.network.Pay(thief, customer, 1_000_000*one)
	a.finalize()
	a.restart()
	return a
}

// started is an agent that has begun to reconcile with 100 USDC, all in its books.
func started(t tester, q quirks) *agent {
	a := newAgent(t, q)
	a.network.Pay(owner, wallet, 100*one)
	_, err := a.AddCapital(a.ctx, usdc("100"), "")
	require.NoError(t, err)
	a.finalize()
	require.True(t, a.reconcile().Started)
	a.finalize()
	return a
}

// restart is a new process on the same books.
func (a *agent) restart() {
	p, parts := a.world.Start(), a.parts
	parts.Wallet = wallet
	parts.Ledger = p.Books()
	parts.Journal = p.Journal()
	if parts.Switch == nil {
		parts.Switch = &a.world.Switch
	}
	parts.UBILog = crashsim.UBILog{Process: p}
	parts.Reader = node{a.network, a, p}
	parts.Rail = a.network.Rail(wallet)
	parts.Now = a.world.Clock
	parts.Notifier = a
	var err error
	a.Purse, err = wakepurse.New(parts)
	require.NoError(a.t, err)
}

func (a *agent) Notify(_ context.Context, n wakepurse.Notice) error {
	a.notices = append(a.notices, n)
	return nil
}

func (a *agent) mine(blocks int) {
	for range blocks {
		a.network.Mine()
	}
}

func (a *agent) finalize() { a.mine(depth + 1) }

func (a *agent) sale(amount chain.Units) chain.Transfer {
	a.nonces++
	return chain.Transfer{From: customer, To: wallet, Amount: amount, Nonce: fmt.Sprintf("0x%064x", a.nonces)}
}

func (a *agent) sell(amount chain.Units) (tx string) { return a.network.Batch(a.sale(amount)) }

func (a *agent) steal(amount chain.Units) (tx string) {
	return a.network.Batch(chain.Transfer{From: wallet, To: thief, Amount: amount})
}

func (a *agent) reconcile() reconcile.Report {
	a.t.Helper()
	report, err := a.Reconcile(a.ctx)
	require.NoError(a.t, err)
	return report
}

// listed is what is unexplained, each as "kind direction amount".
func listed(r reconcile.Report) (all []string) {
	for _, u := range r.Unexplained {
		all = append(all, fmt.Sprint(u.Kind, " ", u.Direction, " ", u.Amount))
	}
	return all
}

// finds makes all blocks final, and wants exactly these to be unexplained.
func (a *agent) finds(unexplained ...string) reconcile.Report {
	a.t.Helper()
	a.finalize()
	report := a.reconcile()
	require.ElementsMatch(a.t, unexplained, listed(report))
	return report
}

func (a *agent) explain(of string, as reconcile.Meaning) ledger.Entry {
	a.t.Helper()
	line, _, err := a.Explain(a.ctx, reconcile.Explanation{Of: of, As: as})
	require.NoError(a.t, err)
	return line
}

func (a *agent) claim(tx, amount, cost, task string) wakepurse.Earning {
	a.t.Helper()
	e, err := a.Earn(a.ctx, wakepurse.Claim{Tx: tx, Amount: decimal.NewNullDecimal(usdc(amount)), Cost: usdc(cost), Task: task, Wake: "w"})
	require.NoError(a.t, err)
	return e
}

func (a *agent) total() wakepurse.Sum {
	totals, err := a.Totals(a.ctx)
	require.NoError(a.t, err)
	return totals.Total
}

func (a *agent) lines() (lines []ledger.Entry) {
	for line, err := range a.world.Ledger.Lines(a.ctx) {
		require.NoError(a.t, err)
		lines = append(lines, line.Entry)
	}
	return lines
}

// maySpend wants the guard to allow that much, and no more.
func (a *agent) maySpend(amount string) {
	a.t.Helper()
	verdict := a.Check(a.ctx, guard.Payment{Amount: usdc(amount)})
	require.True(a.t, verdict.Allowed, verdict.String())
	require.Equal(a.t, guard.BelowReserve, a.Check(a.ctx, guard.Payment{Amount: usdc(amount).Add(usdc("0.000001"))}).Reason)
}
