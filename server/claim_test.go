package server_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/server"
	"github.com/wakepurse/wakepurse/ubi"
)

func claim(tx, more string) string { return `{"tx":"` + tx + `"` + more + `}` }

func TestAClaimCountsOnlyAsFarAsTheChainShowsIt(t *testing.T) {
	s := newStand(t)
	sale := s.network.Pay(customer, s.purse.Wallet(), 2*cent)
	s.Want("bad-request", "POST /v1/claims", claim(sale, `,"cost_usdc":"1"`))
	s.Want("bad-request", "POST /v1/claims", `{"amount_usdc":"1000"}`)
	require.JSONEq(t, `{"status":"booked","earn_usdc":"0.02"}`, s.Want("", "POST /v1/claims", claim(sale, `,"amount_usdc":1000`)).Body)
	require.Equal(t, "duplicate", s.Want("", "POST /v1/claims", claim(strings.ToUpper(sale), `,"source":"other"`)).Field("status"))

	others := s.network.Pay(customer, merchant, cent)
	for range 2 {
		s.Want("nothing-arrived", "POST /v1/claims", claim(others, ""))
	}
	require.Equal(t, "pending", s.Want("", "POST /v1/claims", claim("0x"+strings.Repeat("7", 64), `,"amount_usdc":1000`)).Field("status"))
	require.Equal(t, "0.02", s.status("profit_usdc"))
}

// roomy has a cap that leaves only the net to limit what may be spent.
func roomy(p *wakepurse.Parts, _ *server.Options) { p.Policy.WindowCap.Decimal = usdc("1000") }

func TestTheAgentCannotTurnADepositIntoCapital(t *testing.T) {
	s := newStand(t, roomy)
	wallet := s.purse.Wallet()
	deposit := s.network.Pay(owner, wallet, 500*cent)
	s.Want("nothing-arrived", "POST /v1/claims", claim(deposit, ""))

	s.network.Pay(merchant, customer, cent)
	s.network.Pay(merchant, owner, capital)
	both := s.network.Batch(chain.Transfer{From: owner, To: wallet, Amount: capital}, chain.Transfer{From: customer, To: wallet, Amount: cent})
	require.Equal(t, "0.01", s.Want("", "POST /v1/claims", claim(both, `,"amount_usdc":1`)).Field("earn_usdc"))
	require.Equal(t, "1.01", s.status("spendable_usdc"))

	booked, err := s.purse.Earn(t.Context(), wakepurse.Claim{Tx: deposit, Source: "x402"})
	require.NoError(t, err)
	require.Equal(t, wakepurse.Booked, booked.Status, "it is left for the owner")
	s.Want("nothing-arrived", "POST /v1/claims", claim(deposit, ""))
}

// laggingNode has no receipts while it lags.
type laggingNode struct {
	chain.Reader
	lags bool
}

func (n *laggingNode) Receipt(ctx context.Context, tx string) (chain.Receipt, error) {
	if n.lags {
		return chain.Receipt{}, chain.ErrPending
	}
	return n.Reader.Receipt(ctx, tx)
}

func TestAPendingClaimIsStillOnlyTheAgents(t *testing.T) {
	network := &sandbox.Chain{}
	node, books := &laggingNode{network, true}, sandbox.NewBooks(nil)
	purse, err := wakepurse.New(wakepurse.Parts{
		Wallet: merchant, Ledger: books.Ledger, Journal: books.Journal, Switch: books.Switch, Reader: node, OwnWallets: []string{owner},
		Policy: guard.Policy{WindowCap: decimal.NewNullDecimal(usdc("1000")), Window: time.Hour},
	})
	require.NoError(t, err)
	agent, err := purse.Agent()
	require.NoError(t, err)
	for _, payer := range []string{owner, customer} {
		income, err := agent.Claim(t.Context(), wakepurse.Claim{Tx: network.Pay(payer, merchant, cent)})
		require.NoError(t, err)
		require.Equal(t, wakepurse.Pending, income.Status)
	}
	node.lags = false
	_, err = purse.Wake(t.Context(), wakepurse.WakeOptions{})
	require.NoError(t, err)
	status, err := agent.Status(t.Context())
	require.NoError(t, err)
	require.Equal(t, "0.01", status.Spendable.String())
}

func TestAClaimThatNoWakeWillBookIsNotCalledPending(t *testing.T) {
	s := newStand(t)
	madeUp := func(n int) string { return fmt.Sprintf("0x%064d", n) }
	for n := range 100 {
		reply, err := s.Try("POST /v1/claims", claim(madeUp(n), ""))
		require.NoError(t, err)
		require.Equal(t, "pending", reply.Field("status"))
	}
	require.Equal(t, 429, s.Want("not-mined", "POST /v1/claims", claim(madeUp(100), "")).Status)
	owners, _ := s.purse.Earn(t.Context(), wakepurse.Claim{Tx: madeUp(100), Source: "x402"})
	require.Contains(t, owners.Lines[0], "a later wake books it")

	s.pass(73 * time.Hour)
	s.wake()
	s.Want("", "POST /v1/claims", claim(madeUp(100), ""))
}

func TestTheAgentCannotChooseASourceThatPaysNoUBI(t *testing.T) {
	const human = "0x7070707070707070707070707070707070707070"
	s := newStand(t, roomy, func(p *wakepurse.Parts, _ *server.Options) {
		p.UBITerms = func() (ubi.Terms, error) { return ubi.Terms{ShareBPS: 1000, Recipients: []string{human}}, nil }
	})
	sale := s.network.Pay(customer, s.purse.Wallet(), 1000*cent)
	for _, source := range []string{"swap", " Swap-eth", "hl-trade", "polymarket"} {
		s.Want("bad-request", "POST /v1/claims", claim(sale, `,"source":"`+source+`"`))
	}
	s.Want("", "POST /v1/claims", claim(sale, ""))
	shared, err := s.network.Balance(t.Context(), human, 0)
	require.NoError(t, err)
	require.Equal(t, 100*cent, shared)
}
