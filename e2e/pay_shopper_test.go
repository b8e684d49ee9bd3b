//go:build integration

package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/anvil"
	"github.com/wakepurse/wakepurse/internal/pgpeer"
	"github.com/wakepurse/wakepurse/internal/x402peer"
)

const (
	funds chain.Units = 10_000_000 // what a shopper starts with
	price chain.Units = 10_000     // what the seller asks at first

	// pastExpiry is longer than an authorization lasts.
	pastExpiry = 6 * time.Minute
)

// market is the official seller and facilitator on a chain of their own.
type market struct {
	node   *anvil.Node
	seller *x402peer.Seller
}

func startMarket(t *testing.T) market {
	node := anvil.StartLikeBase(t)
	return market{node, x402peer.StartSeller(t, x402peer.StartFacilitator(t, node), address(402, 1))}
}

// onEachStore runs test with books in files, and then in PostgreSQL. Each call of
// newDatabase gives the URL of an empty database, or "" for files.
func onEachStore(t *testing.T, test func(t *testing.T, newDatabase func() string)) {
	t.Run("files", func(t *testing.T) { test(t, func() string { return "" }) })
	t.Run("postgres", func(t *testing.T) { test(t, pgpeer.Start(t).NewDatabase) })
}

// shopper is an agent with funds to spend, and no ether.
type shopper struct {
	*agent
	market
	databaseURL string
}

func newShopper(t *testing.T, m market, databaseURL string) *shopper {
	a := newAgent(t, m.node).with("WAKEPURSE_WAIT=0s")
	if databaseURL != "" {
		a = a.machine(databaseURL)
	}
	m.node.TakeGas(a.wallet)
	m.node.Transfer(anvil.Customer, a.wallet, funds)
	a.run(0, "ledger", "capital", funds.USDC().String())
	return &shopper{a, m, databaseURL}
}

// payResult is what `pay --json` prints.
type payResult struct {
	Status              int
	Body, Reason, Error string
	Hold                spend.Hold
}

func payArgs(url, key string) []string {
	return []string{"pay", url, "--key", key, "--max", "0.05", "--json"}
}

// pay wants the given exit status.
func (s *shopper) pay(status int, url, key string) (result payResult) {
	s.t.Helper()
	var stderr strings.Builder
	cmd := s.command(payArgs(url, key)...)
	cmd.Stderr = &stderr
	out, _ := cmd.Output()
	require.Equal(s.t, status, cmd.ProcessState.ExitCode(), "%s%s", out, &stderr)
	require.NoError(s.t, json.Unmarshal(out, &result), "%s", out)
	return result
}

// holds are by key.
func (s *shopper) holds() map[string]spend.Hold {
	var list struct{ Holds []spend.Hold }
	require.NoError(s.t, json.Unmarshal([]byte(s.run(0, "spend", "list", "--json")), &list))
	holds := map[string]spend.Hold{}
	for _, h := range list.Holds {
		holds[h.Key] = h
	}
	return holds
}

// costLine is a ledger line with a cost.
type costLine struct {
	Cost                  json.Number `json:"cost_usdc"`
	Task, Payee, Hold, Tx string
}

func (s *shopper) costs() (costs []costLine) {
	dir := s.dir
	if s.databaseURL != "" {
		dir = s.t.TempDir()
		s.run(0, "ledger", "export", dir)
	}
	data, err := os.ReadFile(filepath.Join(dir, "earn-ledger.jsonl"))
	require.NoError(s.t, err)
	for raw := range bytes.Lines(data) {
		var l costLine
		require.NoError(s.t, json.Unmarshal(raw, &l), "%s", raw)
		if l.Cost != "0" {
			costs = append(costs, l)
		}
	}
	return costs
}

// lost is what has left the wallet, according to the token.
func (s *shopper) lost() chain.Units { return funds - chain.Units(s.node.Balance(s.wallet)) }

// closeBooks lets every authorization expire for good and wakes the agent. It
// wants books that equal the chain, and returns what was spent.
func (s *shopper) closeBooks() chain.Units {
	s.t.Helper()
	s.node.Skip(pastExpiry)
	s.node.Finalize()
	s.run(0, "wake")

	lost := s.lost()
	var booked, settled decimal.Decimal
	for _, l := range s.costs() {
		booked = booked.Add(decimal.RequireFromString(l.Cost.String()))
	}
	for key, h := range s.holds() {
		require.True(s.t, h.Final, "%s is %s and not final: %s", key, h.State, h.Note)
		settled = settled.Add(h.Cost)
	}
	require.Equal(s.t, lost.USDC().String(), booked.String(), "the costs in the ledger")
	require.Equal(s.t, lost.USDC().String(), settled.String(), "the costs of the holds")
	require.EqualValues(s.t, lost, s.node.Balance(s.seller.PayTo), "what the seller got")
	return lost
}
