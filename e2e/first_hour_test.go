//go:build integration

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/anvil"
	"github.com/wakepurse/wakepurse/internal/testpeer"
)

func TestANewOwnerIsLedToMoneyAndGas(t *testing.T) {
	node := anvil.StartLikeBase(t)
	a := &agent{t: t, binary: testpeer.Binary(t), dir: t.TempDir(), key: "0xnot made yet"}
	notices := filepath.Join(a.dir, "notices")
	a.env = []string{"HOME=" + a.dir, "PATH=" + os.Getenv("PATH"), "WAKEPURSE_ENV_FILE=" + os.DevNull, "WAKEPURSE_NOTIFY_COMMAND=tee,-a," + notices}
	a.run(0, "init", "--rpc-url", node.URL, "--ubi-wallet", address(2, 1))
	var made struct {
		Wallet  string
		KeyFile string `json:"key_file"`
	}
	require.NoError(t, json.Unmarshal([]byte(a.run(0, "wallet", "new", "--json")), &made))
	key, err := os.ReadFile(made.KeyFile)
	require.NoError(t, err)
	a.key = strings.TrimSpace(string(key))

	doctor := a.run(1, "doctor")
	require.Contains(t, doctor, "PROBLEM  funds: The wallet is empty")
	require.Contains(t, doctor, "Next: Send USDC to "+made.Wallet)

	// The sale is booked by its transaction alone, and its UBI waits for gas.
	sale := node.Transfer(anvil.Customer, made.Wallet, 5_000_000)
	require.Contains(t, a.run(1, "earn", "--tx", sale), "source=x402 earn=5 ")
	a.run(1, "wake")
	require.Contains(t, a.run(0, "status"), "The wallet has 0 ETH")
	told, err := os.ReadFile(notices)
	require.NoError(t, err)
	require.Regexp(t, `"kind":"stuck_payout".*needs ether for gas; send some ETH to `+made.Wallet, string(told))
	require.Contains(t, string(told), `"kind":"low_gas"`)
	require.NotRegexp(t, `UBI_NOOP|eth_send`, string(told))

	node.GiveGas(made.Wallet)
	a.run(0, "ubi", "resume")
	require.EqualValues(t, 500_000, node.Balance(address(2, 1)))
	require.Contains(t, a.run(0, "earn", "--tx", sale), "already booked")
	require.Contains(t, a.run(0, "status"), "Nothing needs you")
	a.run(0, "doctor")
}
