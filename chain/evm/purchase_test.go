//go:build integration

package evm_test

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/evm"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/anvil"
)

func (s sender) authorize(t *testing.T, key string) (spend.Hold, error) {
	return s.Authorize(t.Context(), spend.Request{Key: key, Payee: other, Amount: decimal.NewFromInt(1)})
}

// submit is a seller who takes the payment.
func (s sender) submit(h spend.Hold) (tx string) {
	a := h.Attempts[0]
	return s.node.Call(anvil.Customer, s.node.Token, "transferWithAuthorization",
		common.HexToAddress(h.Wallet), common.HexToAddress(h.Payee), h.Amount.Shift(6).BigInt(),
		new(big.Int), big.NewInt(a.Authorization.ValidBefore.Unix()), common.HexToHash(a.Authorization.Nonce), a.Raw)
}

func (s sender) resumed(t *testing.T, key string) spend.Hold {
	_, err := s.Resume(t.Context())
	require.NoError(t, err)
	holds, err := s.Holds(t.Context(), key)
	require.NoError(t, err)
	return holds[key]
}

func TestWithNoLogsAPurchaseIsBookedAndHasATransactionOnlyIfItsReceiptProvesIt(t *testing.T) {
	s := newSender(t, chain.Latest, 0)
	s.stub.answer("eth_getLogs", `"error":{"code":-32005,"message":"the range is too wide"}`)
	honest, err := s.authorize(t, "honest")
	require.NoError(t, err)
	require.WithinRange(t, honest.LiveUntil(), time.Now().Add(time.Minute), time.Now().Add(10*time.Minute))
	tx := s.submit(honest)

	s.stub.answer("eth_getTransactionReceipt", `"result":null`, "")
	s.stub.answer("eth_call", `"result":"`+hashOf("0")+`"`, "")
	lagging, err := s.CheckPurchase(t.Context(), "honest", spend.SellerSaid{Tx: tx})
	require.NoError(t, err)
	require.Equal(t, spend.Signed, lagging.State)
	require.Equal(t, tx, s.resumed(t, "honest").Tx, "the seller's word was kept for the wake")

	lying, err := s.authorize(t, "lying")
	require.NoError(t, err)
	s.submit(lying)
	lying, err = s.CheckPurchase(t.Context(), "lying", spend.SellerSaid{Tx: tx})
	require.NoError(t, err)
	require.Equal(t, spend.Settled, lying.State)
	require.Empty(t, lying.Tx)

	s.node.Do("anvil_mine", "0x50")
	require.True(t, s.resumed(t, "honest").Final)
	require.True(t, s.resumed(t, "lying").Final)
	standing, err := s.Standing(t.Context(), "")
	require.NoError(t, err)
	require.Equal(t, "8", standing.Books.Wallet.Net.String())
	require.EqualValues(t, 8_000_000, s.node.Balance(s.Account.Wallet))
}

func TestAPurchaseIsBookedAtTheConfiguredFinality(t *testing.T) {
	s := newSender(t, chain.Finalized, 0)
	hold, err := s.authorize(t, "k")
	require.NoError(t, err)
	hold, err = s.CheckPurchase(t.Context(), "k", spend.SellerSaid{Tx: s.submit(hold)})
	require.NoError(t, err)
	require.True(t, hold.AwaitsFinality())
	s.node.Do("anvil_mine", "0x50")
	require.Equal(t, spend.Settled, s.resumed(t, "k").State)
}

func TestNoPurchaseIsSignedByAClockThatTheChainIsFarBehind(t *testing.T) {
	s := newSender(t, chain.Latest, 0)
	s.stub.answer("eth_getBlockByNumber", fmt.Sprintf(`"result":{"number":"0x1","timestamp":"0x%x"}`, time.Now().Add(-time.Hour).Unix()))
	hold, err := s.authorize(t, "k")
	require.ErrorContains(t, err, "clock is wrong")
	require.Empty(t, hold.Key)
}

// judge is a remote signer that pays one payee, and signs no bare hash.
type judge struct {
	key   evm.Signer
	shown []evm.TransferAuthorization
}

var errJudged = errors.New("the signer refuses")

func (j *judge) Address() string                                    { return j.key.Address() }
func (j *judge) SignHash(context.Context, [32]byte) ([]byte, error) { return nil, errJudged }

func (j *judge) SignAuthorization(ctx context.Context, a evm.TransferAuthorization) ([]byte, error) {
	j.shown = append(j.shown, a)
	if a.To != other {
		return nil, errJudged
	}
	signature, err := j.key.SignHash(ctx, a.Hash())
	signature[64] += 27
	return signature, err
}

func TestASignerIsShownTheWholeAuthorizationAndCanRefuseIt(t *testing.T) {
	s := newSender(t, chain.Latest, 0)
	signer := &judge{key: s.signer}
	s.Rail = s.client.Rail(signer, 0)
	hold, err := s.authorize(t, "k")
	require.NoError(t, err)
	require.Equal(t, []evm.TransferAuthorization{{
		Domain: evm.Domain{Name: "USD Coin", Version: "2", ChainID: chain.Base, VerifyingContract: s.node.Token},
		From:   s.Account.Wallet, To: other, Value: 1_000_000, ValidBefore: hold.LiveUntil().Unix(), Nonce: hold.Attempts[0].Authorization.Nonce,
	}}, signer.shown)
	s.submit(hold)
	require.EqualValues(t, 1_000_000, s.node.Balance(other))

	refused, err := s.Authorize(t.Context(), spend.Request{Payee: wallet, Amount: decimal.NewFromInt(1)})
	require.ErrorIs(t, err, errJudged)
	require.Equal(t, spend.Released, refused.State)
}
