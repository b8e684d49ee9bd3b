//go:build integration

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/anvil"
	"github.com/wakepurse/wakepurse/internal/testpeer"
	"github.com/wakepurse/wakepurse/internal/x402peer"
)

// exampleSeller is a running examples/seller.
type exampleSeller struct{ url, log string }

// startExampleSeller runs the example as the agent, with the peer's packages.
func startExampleSeller(t *testing.T, a *agent, facilitatorURL string) exampleSeller {
	dir, port := t.TempDir(), testpeer.FreePort(t)
	program := filepath.Join(dir, "seller.mjs")
	require.NoError(t, os.Symlink(filepath.Join(testpeer.Root(), "examples/seller/seller.mjs"), program))
	require.NoError(t, os.Symlink(testpeer.Path(t, "x402", "node_modules"), filepath.Join(dir, "node_modules")))
	cmd := exec.Command("node", "--preserve-symlinks-main", program)
	cmd.Dir = a.dir
	cmd.Env = a.with("PATH="+filepath.Dir(a.binary), "PAY_TO="+a.wallet, "FACILITATOR_URL="+facilitatorURL, fmt.Sprint("PORT=", port)).env
	testpeer.Serve(t, cmd, port)
	return exampleSeller{url: fmt.Sprintf("http://127.0.0.1:%d/fortune", port), log: cmd.Stdout.(*os.File).Name()}
}

// await returns once the seller has printed text.
func (s exampleSeller) await(t *testing.T, text string) {
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		printed, err := os.ReadFile(s.log)
		require.NoError(t, err)
		if strings.Contains(string(printed), text) {
			return
		}
		require.Less(t, time.Since(start), time.Minute, "no %q in:\n%s", text, printed)
	}
}

func TestTheExampleSellerPresentsItsIncome(t *testing.T) {
	node := anvil.StartLikeBase(t)
	facilitatorURL := x402peer.StartFacilitator(t, node)
	key, customer := node.Wallet("customer")
	node.Transfer(anvil.Customer, customer.Address(), 1_000_000)
	buyer := x402peer.StartBuyer(t, key)
	oneSale := []line{{Earn: "0.01", Net: "0.01", Status: "0x1", External: true}}

	t.Run("a sale is booked once", func(t *testing.T) {
		a := newAgent(t, node)
		seller := startExampleSeller(t, a, facilitatorURL)
		purchase := buyer.Buy(t, seller.url)
		require.Equal(t, http.StatusOK, purchase.Status)
		seller.await(t, gate)
		require.Equal(t, oneSale, a.ledger())
		require.EqualValues(t, 10_000, node.Balance(a.wallet))

		require.Contains(t, a.claiming(purchase.Tx, "0.01").run(0, "earn"), "already booked")
		require.Equal(t, oneSale, a.ledger())
	})

	t.Run("a failure to book is printed, and the buyer is served", func(t *testing.T) {
		a := newAgent(t, node)
		seller := startExampleSeller(t, a.with("WAKEPURSE_CHAIN_ID=84532"), facilitatorURL)
		purchase := buyer.Buy(t, seller.url)
		require.Equal(t, http.StatusOK, purchase.Status)
		seller.await(t, "present "+purchase.Tx+" again")
		seller.await(t, "wrong chain")
		require.Empty(t, a.ledger())

		a.claiming(purchase.Tx, "0.01").run(0, "earn")
		require.Equal(t, oneSale, a.ledger())
	})
}
