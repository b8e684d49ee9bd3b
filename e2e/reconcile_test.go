//go:build integration

package e2e

import (
	"encoding/json"
	"fmt"
	"math/big"
	"net/http"
	"sync"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/internal/anvil"
	"github.com/wakepurse/wakepurse/internal/pgpeer"
	"github.com/wakepurse/wakepurse/internal/x402peer"
)

func (a *agent) reconcile(status int) (report reconcile.Report) {
	a.t.Helper()
	cmd := a.command("reconcile", "--json")
	out, _ := cmd.Output()
	require.Equal(a.t, status, cmd.ProcessState.ExitCode(), "%s", out)
	require.NoError(a.t, json.Unmarshal(out, &report))
	return report
}

// earned is the ledger's sum, in files or in a database.
func (a *agent) earned() string {
	out, err := a.command("report", "--json").Output()
	require.NoError(a.t, err)
	var report struct {
		Total struct {
			Earned string `json:"earn_usdc"`
		}
	}
	require.NoError(a.t, json.Unmarshal(out, &report))
	return report.Total.Earned
}

// in is the agent as a subtest uses it.
func (a *agent) in(t *testing.T) *agent {
	b := *a
	b.t = t
	return &b
}

// Each set of books starts before the sales, and then has the chain to itself.
func TestFiveHundredSalesThatNobodyPresentsAddUpToOnePayout(t *testing.T) {
	node, database := anvil.StartLikeBase(t), pgpeer.Start(t)
	person := address(7, 1)
	seller := newAgent(t, node).with("UBI_HUMAN_WALLETS=" + person)
	newMachine := func(p plan, databaseURL string) *agent {
		m := seller.machine(databaseURL).with("BASE_RPC_URL=" + startProvider(t, node, p).url)
		m.run(0, "init")
		m.run(0, "wake")
		return m
	}
	fleets := map[string][]*agent{}
	for _, p := range append(plans, wholeNode) {
		url := database.NewDatabase()
		fleets[p.name+", on files"] = []*agent{newMachine(p, "")}
		fleets[p.name+", two machines"] = []*agent{newMachine(p, url), newMachine(p, url)}
	}
	withoutLogs := newMachine(publicNode, "")

	shop := x402peer.StartSeller(t, x402peer.StartFacilitator(t, node), seller.wallet)
	key, customer := node.Wallet("customer")
	node.Transfer(anvil.Customer, customer.Address(), 5_000_000)
	buyer := x402peer.StartBuyer(t, key)
	for range 500 {
		require.Equal(t, http.StatusOK, buyer.Buy(t, shop.URL(x402peer.V2, "item")).Status)
	}
	node.Finalize()

	for name, machines := range fleets {
		t.Run(name, func(t *testing.T) {
			node := node.Borrow(t)
			for range 2 {
				var wakes sync.WaitGroup
				for _, m := range machines {
					wakes.Go(func() {
						out, err := m.command("wake").CombinedOutput()
						assert.NoError(t, err, "%s", out)
					})
				}
				wakes.Wait()
				node.Finalize()
			}
			m := machines[0].in(t)
			require.Equal(t, "5", m.earned())
			require.EqualValues(t, 500_000, node.Balance(person))
			require.Equal(t, `"0x1"`, string(node.Do("eth_getTransactionCount", seller.wallet, "latest")), "in one payout")
			require.Equal(t, "4.5", m.reconcile(0).Balance.String())
		})
	}
	report := withoutLogs.reconcile(1)
	require.Len(t, report.Unexplained, 1)
	require.Equal(t, "5", report.Unexplained[0].Amount.String())
	require.Contains(t, withoutLogs.run(0, "doctor"), "cannot find sales")
}

func TestAnEmptiedWalletIsFlaggedAndStopsANewSetUp(t *testing.T) {
	node, thief := anvil.Start(t), address(6, 6)
	for _, p := range []plan{wholeNode, publicNode} {
		t.Run(p.name, func(t *testing.T) {
			provider := startProvider(t, node, p)
			a := newAgent(t, node).with("BASE_RPC_URL=" + provider.url)
			a.claiming(node.Transfer(anvil.Customer, a.wallet, 100_000_000), "100").run(0, "earn")
			a.run(0, "doctor")
			node.Transfer(a.wallet, thief, 10_000_000)
			require.Contains(t, a.run(1, "doctor"), "10 is missing")

			a.run(0, "init", "--cap", "100")
			a.run(0, "wake")
			for range 3 { // until the first block is final, and the range is learned
				node.Finalize()
				provider.calls.Store(0)
				a.run(0, "wake")
			}
			require.LessOrEqual(t, provider.calls.Load(), int64(5+1), "five, and one range of logs")

			tx := node.Transfer(a.wallet, thief, 45_000_000)
			node.Finalize()
			require.Contains(t, a.run(1, "wake"), "45 USDC is missing")
			require.Contains(t, a.run(1, "spend", "reserve", "k", "1"), "stopped by reconciling")
			missing := a.reconcile(1).Unexplained[0]
			require.Equal(t, chain.Out, missing.Direction)
			require.Equal(t, p == wholeNode, missing.Tx == tx)

			a.run(0, "guard", "resume")
			a.run(1, "spend", "reserve", "k", "55.01")
			a.run(0, "reconcile", "explain", missing.ID, "--as", "withdrawal")
			a.reconcile(0)
			a.run(0, "spend", "reserve", "k", "55")
		})
	}
}

func TestAnOwnersDepositCountsOnceHoweverItIsPresented(t *testing.T) {
	node, person := anvil.Start(t), address(7, 2)
	a := newAgent(t, node).with("WAKEPURSE_OWN_WALLETS="+anvil.Customer, "UBI_HUMAN_WALLETS="+person)
	node.Transfer(anvil.Customer, a.wallet, 7_000_000)
	require.Contains(t, a.run(0, "reconcile"), "reconcile explain opening --as capital")
	a.run(0, "reconcile", "explain", "opening", "--as", "capital")

	byHand := node.Transfer(anvil.Customer, a.wallet, 100_000_000)
	a.run(0, "ledger", "capital", "100")
	require.NotContains(t, a.claiming(byHand, "100").run(0, "earn"), "GATE-0")
	verified := node.Transfer(anvil.Customer, a.wallet, 20_000_000)
	a.run(0, "ledger", "capital", "--tx", verified)
	a.run(0, "ledger", "capital", "20", "--tx", verified)
	a.run(1, "ledger", "capital", "--tx", node.Call(anvil.Customer, node.Token, "approve", common.HexToAddress(a.wallet), big.NewInt(1)))
	node.Transfer(anvil.Customer, a.wallet, 3_000_000)
	node.Finalize()

	require.Equal(t, 1, a.reconcile(0).Deposits.Count)
	require.Contains(t, a.run(0, "report", "--json"), fmt.Sprintf(`"earn_usdc":"0","cost_usdc":"0","capital_usdc":"%d"`, node.Balance(a.wallet)/1_000_000))
	require.Zero(t, node.Balance(person))
}
