//go:build integration

package e2e

import (
	"math/big"
	"os/exec"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/anvil"
)

const gate = "GATE-0 MET"

func TestEarnOnAnvil(t *testing.T) {
	node := anvil.Start(t)

	t.Run("a real transfer is booked once, however it is spelled or raced", func(t *testing.T) {
		a := newAgent(t, node).with("EARN_COST=0.05")
		tx := node.Transfer(anvil.Customer, a.wallet, 500_000)
		var racers []*exec.Cmd
		outputs := make([]strings.Builder, 9)
		for i := range outputs {
			cmd := a.claiming([]string{tx, strings.ToUpper(tx), " " + tx[2:]}[i%3], "0.5").command("earn")
			cmd.Stdout = &outputs[i]
			require.NoError(t, cmd.Start())
			racers = append(racers, cmd)
		}
		met := 0
		for i, cmd := range racers {
			require.NoError(t, cmd.Wait())
			met += strings.Count(outputs[i].String(), gate)
		}
		require.Equal(t, 1, met)
		require.Equal(t, []line{{Earn: "0.5", Net: "0.45", Status: "0x1", External: true}}, a.ledger())
		require.Equal(t, "0.5\n", a.run(0, "chain", "balance"))
		require.Equal(t, "0x1\n", a.run(0, "chain", "receipt", tx))
		a.run(0, "ledger", "verify")
	})

	t.Run("a high claim books what arrived", func(t *testing.T) {
		a := newAgent(t, node)
		require.Contains(t, a.claiming(node.Transfer(anvil.Customer, a.wallet, 300_000), "5").run(0, "earn"), "claim was higher")
		require.EqualValues(t, "0.3", a.ledger()[0].Earn)
	})

	t.Run("false claims earn nothing and keep their cost", func(t *testing.T) {
		a := newAgent(t, node).with("EARN_COST=0.01")
		a.run(0, "ledger", "capital", "1", "--source", "x402")
		node.Transfer(anvil.Customer, a.wallet, 1_000_000)
		me, one := common.HexToAddress(a.wallet), big.NewInt(1_000_000)
		for name, c := range map[string]struct{ tx, status string }{
			"approval":      {node.Call(anvil.Customer, node.Token, "approve", me, one), "0x1"},
			"another token": {node.Call(anvil.Customer, node.DeployToken(), "transfer", me, one), "0x1"},
			"another payee": {node.Transfer(anvil.Customer, address(1, 1), 1_000_000), "0x1"},
			"self-payment":  {node.Transfer(a.wallet, a.wallet, 1_000_000), "0x1"},
			"reverted":      {node.Transfer(anvil.Admin, a.wallet, 1_000_000), "0x0"},
		} {
			require.NotContains(t, a.claiming(c.tx, "1").run(1, "earn"), gate, name)
			lines := a.ledger()
			require.Equal(t, line{Earn: "0", Net: "-0.01", Status: c.status}, lines[len(lines)-1], name)
		}
	})

	t.Run("an x402 settlement is sent by a facilitator", func(t *testing.T) {
		a := newAgent(t, node)
		_, payer := node.Wallet("payer")
		node.Transfer(anvil.Customer, payer.Address(), 250_000)
		from, to := common.HexToAddress(payer.Address()), common.HexToAddress(a.wallet)
		value, after, before, nonce := big.NewInt(250_000), big.NewInt(0), big.NewInt(1<<40), [32]byte{1}
		word := func(b []byte) []byte { return common.LeftPadBytes(b, 32) }
		authorization := crypto.Keccak256(node.View("TRANSFER_WITH_AUTHORIZATION_TYPEHASH"),
			word(from[:]), word(to[:]), word(value.Bytes()), word(after.Bytes()), word(before.Bytes()), nonce[:])
		signature, err := payer.SignHash(t.Context(), crypto.Keccak256Hash([]byte{0x19, 1}, node.View("DOMAIN_SEPARATOR"), authorization))
		require.NoError(t, err)
		signature[64] += 27
		tx := node.Call(anvil.Admin, node.Token, "transferWithAuthorization", from, to, value, after, before, nonce, signature)
		require.Contains(t, a.claiming(tx, "0.25").run(0, "earn"), gate)
	})

	t.Run("a pending transfer can be presented again", func(t *testing.T) {
		a := newAgent(t, node)
		node.Do("evm_setAutomine", false)
		defer node.Do("evm_setAutomine", true)
		a = a.claiming(node.Transfer(anvil.Customer, a.wallet, 1), "0.000001")
		require.Contains(t, a.run(1, "earn"), "pending")
		node.Do("evm_mine")
		require.Contains(t, a.run(1, "earn", "--finality", "finalized"), "pending")
		require.Contains(t, a.with("WAKEPURSE_CHAIN_ID=84532").run(1, "earn"), "wrong chain")
		require.Empty(t, a.ledger())
		node.Do("anvil_mine", "0x50")
		require.Contains(t, a.run(0, "earn", "--finality", "finalized"), gate)
	})

	t.Run("under HALT a payment is still booked, and nothing starts", func(t *testing.T) {
		a := newAgent(t, node).with("UBI_HUMAN_WALLETS=" + address(2, 1))
		a.run(0, "ledger", "record", `{"wallet":"`+a.wallet+`","source":"gig","cost_usdc":1}`)
		require.Contains(t, a.run(1, "earn"), "HALT")
		out := a.claiming(node.Transfer(anvil.Customer, a.wallet, 5_000_000), "5").with("WAKE_ID=w").run(0, "earn")
		require.Contains(t, out, "HALT: kill-switch")
		require.Len(t, a.ledger(), 2)
		require.Contains(t, a.run(0, "ubi", "status"), "it stays owed")
		require.Zero(t, node.Balance(address(2, 1)))
		a.run(0, "guard", "resume")
		require.Contains(t, a.run(0, "wake"), "paid 0.5 USDC of UBI")
		require.EqualValues(t, 500_000, node.Balance(address(2, 1)))
	})

	t.Run("verify flags reorged, reverted, overstated and repeated lines", func(t *testing.T) {
		a := newAgent(t, node)
		kept, reverted := node.Transfer(anvil.Customer, a.wallet, 1_000_000), node.Transfer(anvil.Admin, a.wallet, 1)
		before := node.Do("evm_snapshot")
		a.claiming(node.Transfer(anvil.Customer, a.wallet, 7), "1").run(0, "earn")
		node.Do("evm_revert", before)
		old := func(tx string) string {
			return `{"wallet":"` + a.wallet + `","source":"x402","earn_usdc":2,"cost_usdc":0,"net_usdc":2,"status":"0x1","tx":"` + tx + `"}`
		}
		a.append("earn-ledger.jsonl", old(reverted), old(kept), old(strings.ToUpper(kept)))
		require.Regexp(t, `line 1: reorged.*\nline 2: reverted.*\nline 3: overstated.*\nline 4: repeated`, a.run(1, "ledger", "verify"))
	})
}
