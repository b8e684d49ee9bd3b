//go:build integration

package evm_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/evm"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/anvil"
	"github.com/wakepurse/wakepurse/internal/chaintest"
	"github.com/wakepurse/wakepurse/ledger"
)

func TestChainContractOnAnvil(t *testing.T) { runChainContract(t, anvil.Start(t), false) }

func TestChainContractOnATokenWithoutEIP3009(t *testing.T) {
	node := anvil.Start(t)
	node.Token = node.DeployPlainToken()
	runChainContract(t, node, true)
}

func runChainContract(t *testing.T, node *anvil.Node, plain bool) {
	node.Do("evm_setAutomine", false)
	chaintest.Run(t, plain, func(t *testing.T) chaintest.Subject {
		_, signer := node.Wallet(t.Name())
		client, err := evm.New(evm.Config{URL: node.URL, Token: node.Token})
		require.NoError(t, err)
		wallet := signer.Address()
		return chaintest.Subject{
			Wallet: wallet, Reader: client, Rail: client.Rail(signer, 0), Blacklist: node.Blacklist,
			Fund:     func(amount chain.Units) string { return node.Transfer(anvil.Customer, wallet, amount) },
			UseNonce: func() { node.Submit(anvil.Transaction{From: wallet, To: anvil.Customer, Gas: "0x5208"}) },
			Mine:     func() { node.Do("evm_mine") },
			Drop:     func() { node.Do("anvil_dropAllTransactions") },
			Relay:    func(a chain.Attempt) { node.Relay(a.Raw) },
			PassTime: func(d time.Duration) { node.Do("evm_increaseTime", int(d.Seconds())) },
		}
	})
}

// sender has 10 USDC on a node of its own, and reaches it through a stub that
// passes on whatever the test does not answer.
type sender struct {
	*spend.Engine
	node   *anvil.Node
	stub   *stub
	client *evm.Client
	signer evm.Signer
}

func newSender(t *testing.T, level chain.Finality, ceiling evm.Wei) sender {
	s := sender{node: anvil.Start(t), stub: newStub(t)}
	s.stub.upstream = s.node.URL
	_, signer := s.node.Wallet("sender")
	s.node.Transfer(anvil.Customer, signer.Address(), 10_000_000)
	s.idle(t)
	client, err := evm.New(evm.Config{URL: s.stub.URL, Token: s.node.Token, Finality: level})
	require.NoError(t, err)
	s.client, s.signer = client, signer
	s.Engine = &spend.Engine{Account: chain.USDC(chain.Base, signer.Address()), Rail: client.Rail(signer, ceiling),
		Wait: 5 * time.Second, Sleep: func(context.Context, time.Duration) error { s.idle(t); return nil }}
	s.loseBooks(t)
	return s
}

// loseBooks starts again with nothing but the capital. The books' clock stands
// still, so that only the engine's pauses count as waiting.
func (s sender) loseBooks(t *testing.T) {
	start := time.Now()
	books := sandbox.NewBooks(func() time.Time { return start })
	require.NoError(t, books.Ledger.Append(t.Context(), ledger.Entry{Wallet: s.Account.Wallet, Net: decimal.NewFromInt(10), Capital: true}))
	s.Store = books.Journal
}

// idle waits until the node has mined all that it is going to. The engine's
// pauses last that long, so no outcome depends on the machine's speed.
func (s sender) idle(t *testing.T) {
	for start := time.Now(); string(s.node.Do("anvil_getAutomine")) == "true"; time.Sleep(2 * time.Millisecond) {
		var pool struct{ Pending string }
		require.NoError(t, json.Unmarshal(s.node.Do("txpool_status"), &pool))
		if pool.Pending == "0x0" {
			return
		}
		require.Less(t, time.Since(start), time.Minute, "the node does not mine")
	}
}

func (s sender) pay(t *testing.T, key string) (spend.Hold, error) {
	defer s.idle(t)
	holds, err := s.Send(t.Context(), spend.Request{Key: key, Payee: other, Amount: decimal.NewFromInt(1)})
	require.Len(t, holds, 1)
	return holds[0], err
}

func TestANodeThatLagsCannotMakeAMinedTransferLookDead(t *testing.T) {
	s := newSender(t, chain.Latest, 0)
	// While Anvil mines, its answers about one block disagree, and only the receipt is to lag here.
	s.stub.afterSend = func() { s.idle(t) }
	s.stub.answer("eth_getTransactionReceipt", `"result":null`)
	hold, err := s.pay(t, "k")
	require.ErrorIs(t, err, spend.ErrOpen)
	require.Len(t, hold.Attempts, 1)
	s.stub.answer("eth_getTransactionReceipt")
	_, err = s.pay(t, "k")
	require.NoError(t, err)

	// Nor can an old nonce make a second payment the very same transaction.
	s.node.Do("anvil_mine", "0x50")
	_, err = s.Resume(t.Context())
	require.NoError(t, err)
	s.stub.answer("eth_getTransactionCount", `"result":"0x0"`)
	hold, err = s.pay(t, "next")
	require.NoError(t, err)
	require.EqualValues(t, 1, *hold.Attempts[0].Nonce)
	require.EqualValues(t, 2_000_000, s.node.Balance(other))
}

func TestAReorgedTransferIsSentAgain(t *testing.T) {
	s := newSender(t, chain.Latest, 0)
	before := s.node.Do("evm_snapshot")
	first, err := s.pay(t, "k")
	require.NoError(t, err)
	require.False(t, first.Final)
	s.node.Do("evm_revert", before)
	s.node.Do("anvil_mine", "0x2")
	require.Zero(t, s.node.Balance(other))
	holds, err := s.Resume(t.Context())
	require.NoError(t, err)
	require.Equal(t, first.Tx, holds[0].Tx)
	require.EqualValues(t, 1_000_000, s.node.Balance(other))
}

func TestFinalizedWaitsForFinality(t *testing.T) {
	s := newSender(t, chain.Finalized, 0)
	_, err := s.pay(t, "k")
	require.ErrorContains(t, err, "not final enough")
	s.node.Do("anvil_mine", "0x50")
	hold, err := s.pay(t, "k")
	require.NoError(t, err)
	require.True(t, hold.Final)
}

func TestTheDelegatedAccountLimitIsWaitedOut(t *testing.T) {
	s := newSender(t, chain.Latest, 0)
	const limit = `"error":{"code":-32000,"message":"in-flight transaction limit reached for delegated accounts"}`
	s.stub.answer("eth_sendRawTransaction", limit, limit, limit, limit, limit, limit, "")
	hold, err := s.pay(t, "k")
	require.NoError(t, err)
	require.Len(t, hold.Attempts, 1)
	require.EqualValues(t, 1_000_000, s.node.Balance(other))
}

func TestNothingIsSignedOverTheFeeCeiling(t *testing.T) {
	s := newSender(t, chain.Latest, 2e9)
	s.node.Do("anvil_setNextBlockBaseFeePerGas", "0x12a05f200") // 5 gwei
	s.node.Do("evm_mine")
	hold, err := s.pay(t, "k")
	require.ErrorContains(t, err, "over the ceiling")
	require.Empty(t, hold.Attempts)

	s.node.Do("anvil_setNextBlockBaseFeePerGas", "0x59682f00") // 1.5 gwei
	s.node.Do("evm_mine")
	hold, err = s.pay(t, "k")
	require.NoError(t, err)
	var tx struct{ MaxFeePerGas string }
	require.NoError(t, json.Unmarshal(s.node.Do("eth_getTransactionByHash", hold.Tx), &tx))
	require.Equal(t, "0x77359400", tx.MaxFeePerGas)
}

func TestAWalletWithNoGasPaysOnceItHasSome(t *testing.T) {
	s := newSender(t, chain.Latest, 0)
	s.node.Do("anvil_setBalance", s.Account.Wallet, "0x0")
	_, err := s.pay(t, "k")
	require.ErrorIs(t, err, chain.ErrRejected)
	s.node.GiveGas(s.Account.Wallet)
	_, err = s.Resume(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 1_000_000, s.node.Balance(other))
}

func TestTheNonceSearchReadsABlockWithADeposit(t *testing.T) {
	s := newSender(t, chain.Latest, 0)
	s.node.Delegate(s.Account.Wallet) // only a plain transfer needs the search
	s.node.Do("evm_setAutomine", false)
	_, err := s.pay(t, "k")
	require.ErrorIs(t, err, spend.ErrOpen)
	s.node.Do("anvil_dropAllTransactions")
	s.node.Do("eth_sendTransaction", map[string]any{
		"type": "0x7e", "from": anvil.Admin, "to": other, "gas": "0x10000", "sourceHash": hashOf("7"), "mint": "0x0", "isSystemTx": false,
	})
	s.node.Submit(anvil.Transaction{From: s.Account.Wallet, To: anvil.Customer, Gas: "0x5208"})
	s.node.Do("evm_mine")
	require.Contains(t, string(s.node.Do("eth_getBlockByNumber", "latest", true)), `"0x7e"`)
	s.node.Do("anvil_mine", "0x50")
	s.node.Do("evm_setAutomine", true)
	hold, err := s.pay(t, "k")
	require.NoError(t, err)
	require.True(t, hold.Attempts[0].Dead)
	require.EqualValues(t, 1_000_000, s.node.Balance(other))
}
