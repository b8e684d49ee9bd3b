//go:build integration

package evm_test

import (
	"bytes"
	"context"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/anvil"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/ledger"
)

// signUnmined leaves a transfer signed, and unknown to the node.
func (s sender) signUnmined(t *testing.T) chain.Attempt {
	s.node.Do("evm_setAutomine", false)
	hold, err := s.pay(t, "k")
	require.ErrorIs(t, err, spend.ErrOpen)
	s.node.Do("anvil_dropAllTransactions")
	s.node.Do("evm_setAutomine", true)
	return hold.Attempts[0]
}

func TestWithNoLogsAUsedNonceCountsInFullAndItsAmountIsUnknown(t *testing.T) {
	s := newSender(t, chain.Latest, 0)
	_, err := s.pay(t, "k")
	require.NoError(t, err)
	s.loseBooks(t)
	s.stub.answer("eth_getLogs", `"error":{"code":-32005,"message":"the range is too wide"}`)
	hold, err := s.pay(t, "k")
	require.NoError(t, err)
	require.True(t, hold.FoundOnChain)
	require.True(t, hold.AmountUnknown)
	require.Empty(t, hold.Tx)
	require.Equal(t, "1", hold.Cost.String())

	s.node.Do("anvil_mine", "0x50")
	hold, err = s.pay(t, "k")
	require.NoError(t, err)
	require.True(t, hold.Final)
	require.EqualValues(t, 1_000_000, s.node.Balance(other))
}

func TestAnEmptyAnswerOnTheNonceIsNotTakenForATokenWithoutAuthorizations(t *testing.T) {
	s := newSender(t, chain.Latest, 0)
	_, err := s.pay(t, "k")
	require.NoError(t, err)
	s.loseBooks(t)
	s.stub.answer("eth_call", `"result":"0x"`, "")
	hold, err := s.pay(t, "k")
	require.NoError(t, err)
	require.True(t, hold.FoundOnChain)
	require.EqualValues(t, 1_000_000, s.node.Balance(other))
}

func TestSigningShowsTheNodeNothingThatPays(t *testing.T) {
	s := newSender(t, chain.Latest, 0)
	attempt, err := s.Rail.Sign(t.Context(), chain.Order{Payee: other, Amount: decimal.NewFromInt(1), TokenNonce: debt.Nonce("k", other, "")})
	require.NoError(t, err)
	require.WithinRange(t, attempt.Authorization.ValidBefore, time.Now().Add(10*time.Minute), time.Now().Add(time.Hour))
	// The nonce is in the one question of whether it is used.
	require.Equal(t, 1, bytes.Count(s.stub.heard, []byte(attempt.Authorization.Nonce[2:])))
}

func TestADelegatedWalletGetsAPlainTransfer(t *testing.T) {
	s := newSender(t, chain.Latest, 0)
	why, err := s.client.WhyPlain(t.Context(), s.signer)
	require.NoError(t, err)
	require.Empty(t, why)
	_, err = s.pay(t, "before")
	require.NoError(t, err)

	s.node.Delegate(s.Account.Wallet)
	why, err = s.client.WhyPlain(t.Context(), s.signer)
	require.NoError(t, err)
	require.Contains(t, why, "takes no authorization from this wallet")
	hold, err := s.pay(t, "k")
	require.NoError(t, err)
	require.Nil(t, hold.Attempts[0].Authorization)

	s.loseBooks(t)
	hold, err = s.pay(t, "before")
	require.NoError(t, err)
	require.True(t, hold.FoundOnChain, "what an authorization paid is still found")
	require.EqualValues(t, 2_000_000, s.node.Balance(other))
}

func TestOneHoldNeverHasBothKindsLive(t *testing.T) {
	s := newSender(t, chain.Latest, 0)
	s.signUnmined(t)
	s.node.Delegate(s.Account.Wallet)
	_, err := s.pay(t, "k")
	require.ErrorContains(t, err, "reverted")
	_, err = s.pay(t, "k")
	require.ErrorContains(t, err, "until the earlier authorization has expired")

	s.node.Do("evm_increaseTime", 3600)
	s.node.Do("anvil_mine", "0x50")
	hold, err := s.pay(t, "k")
	require.NoError(t, err)
	require.Nil(t, hold.Attempts[len(hold.Attempts)-1].Authorization)
	require.EqualValues(t, 1_000_000, s.node.Balance(other))
}

func TestACancelledAuthorizationIsNotTakenForPaid(t *testing.T) {
	s := newSender(t, chain.Latest, 0)
	nonce := common.HexToHash(s.signUnmined(t).Authorization.Nonce)
	wallet := common.HexToAddress(s.Account.Wallet)
	message := crypto.Keccak256(s.node.View("CANCEL_AUTHORIZATION_TYPEHASH"), common.LeftPadBytes(wallet[:], 32), nonce[:])
	signature, err := s.signer.SignHash(t.Context(), crypto.Keccak256Hash([]byte("\x19\x01"), s.node.View("DOMAIN_SEPARATOR"), message))
	require.NoError(t, err)
	s.node.Call(anvil.Customer, s.node.Token, "cancelAuthorization", wallet, nonce, 27+signature[64], common.Hash(signature[:32]), common.Hash(signature[32:64]))
	s.node.Do("anvil_mine", "0x50")
	hold, err := s.pay(t, "k")
	require.ErrorIs(t, err, spend.ErrNotPaid)
	require.Equal(t, spend.Released, hold.State)
	require.Contains(t, hold.Note, "cancelled")
}

func TestAWalletWithNoGasGetsNoNewSignatureEachHour(t *testing.T) {
	s := newSender(t, chain.Latest, 0)
	s.signUnmined(t)
	s.node.Do("anvil_setBalance", s.Account.Wallet, "0x0")
	s.node.Do("evm_increaseTime", 3600)
	s.node.Do("evm_mine")
	hold, err := s.pay(t, "k")
	require.ErrorContains(t, err, "needs ether")
	require.Len(t, hold.Attempts, 1)
}

func TestAnotherProgramsWaitingTransactionIsNeverOutbid(t *testing.T) {
	s := newSender(t, chain.Latest, 0)
	s.node.Do("evm_setAutomine", false)
	const dear = "0x10000000000"
	theirs := s.node.Do("eth_sendTransaction", map[string]string{"from": s.Account.Wallet, "to": anvil.Customer, "maxFeePerGas": dear, "maxPriorityFeePerGas": dear})
	s.stub.answer("eth_getTransactionCount", `"result":"0x0"`) // as on Base, which counts nothing that waits
	s.Patience = time.Nanosecond
	now := time.Now()
	books := sandbox.NewBooks(func() time.Time { return now })
	require.NoError(t, books.Ledger.Append(t.Context(), ledger.Entry{Wallet: s.Account.Wallet, Net: decimal.NewFromInt(10), Capital: true}))
	s.Store = books.Journal
	s.Sleep = func(_ context.Context, d time.Duration) error { now = now.Add(d); return nil }
	hold, err := s.pay(t, "k")
	require.ErrorIs(t, err, chain.ErrBusy)
	require.Len(t, hold.Attempts, 1)

	s.stub.answer("eth_getTransactionCount")
	s.node.Do("evm_mine")
	s.node.Do("evm_setAutomine", true)
	s.Sleep = func(context.Context, time.Duration) error { s.idle(t); return nil }
	_, err = s.pay(t, "k")
	require.NoError(t, err)
	require.NotEqual(t, "null", string(s.node.Do("eth_getTransactionReceipt", theirs)))
}

func TestAPrunedNodeShowsNoReorg(t *testing.T) {
	s := newSender(t, chain.Latest, 0)
	books := sandbox.NewBooks(nil).Ledger
	require.NoError(t, books.Append(t.Context(), ledger.Entry{
		Time: time.Now(), Wallet: s.Account.Wallet, Tx: hashOf("1"), Status: ledger.StatusSuccess, Earn: decimal.NewFromInt(1), Net: decimal.NewFromInt(1),
	}))
	s.node.Do("anvil_mine", "0x100")
	for _, want := range []earn.Flaw{earn.Reorged, earn.Pruned} {
		audit, err := earn.Recheck(t.Context(), books, s.client)
		require.NoError(t, err)
		require.Equal(t, want, audit.Findings[0].Flaw)
		s.stub.answer("eth_getTransactionReceipt", `"result":null`)
	}
}
