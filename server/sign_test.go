package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/apitest"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/x402wire"
)

// transfer is a new payment of the seller's price.
func (s *stand) transfer() apitest.Transfer {
	wallet := s.purse.Wallet()
	return apitest.Transfer{
		Token: s.network.Rail(wallet).(chain.PurchaseRail).Token(), From: wallet, To: merchant, Value: cent,
		Until: s.now().Add(5 * time.Minute), Nonce: apitest.NewNonce(),
	}
}

// present pays the seller directly, as an x402 client does.
func (s *stand) present(t apitest.Transfer, signature string) (status int) {
	header, err := x402wire.Encode(x402wire.Payment{Payload: x402wire.Payload{
		Signature: signature, Authorization: x402wire.Authorization{From: t.From, To: t.To, Value: t.Value, ValidBefore: t.Until.Unix(), Nonce: t.Nonce},
	}})
	require.NoError(s.t, err)
	reply, err := s.seller.RoundTrip(&http.Request{Header: http.Header{"Payment-Signature": {header}}})
	require.NoError(s.t, err)
	defer reply.Body.Close()
	return reply.StatusCode
}

func TestASignatureCountsUntilTheTokenShowsItUsedOrExpired(t *testing.T) {
	s := newStand(t)
	used, unused := s.transfer(), s.transfer()
	require.Equal(t, 200, s.present(used, s.Want("", "POST /v1/sign", used.TypedData()).Field("signature")))
	s.Want("", "POST /v1/sign", unused.TypedData())
	for _, key := range []string{unused.Nonce, debt.DraftPrefix + unused.Nonce} {
		s.Want("no-such-hold", "POST /v1/holds/"+key+"/release", "")
	}
	s.wake()
	require.Equal(t, "0.03", s.status("spendable_usdc"))

	s.pass(6 * time.Minute)
	s.wake()
	require.Equal(t, "0.04", s.status("spendable_usdc"))
	require.Equal(t, "-0.01", s.status("profit_usdc"))
	require.Equal(t, cent, s.lost())
}

func TestNothingButAPaymentFromTheWalletIsSigned(t *testing.T) {
	s := newStand(t)
	good := s.transfer()
	until := fmt.Sprint(good.Until.Unix())
	for _, change := range [][2]string{
		{"TransferWithAuthorization", "ReceiveWithAuthorization"},
		{"TransferWithAuthorization", "Permit"},
		{`"primaryType":"TransferWithAuthorization"`, `"primaryType":"CancelAuthorization"`},
		{`"types":{`, `"types":{"Permit":[],`},
		{`"types":{`, `"types":{"EIP712Domain":[{"name":"name","type":"string"}],`},
		{`"value","type":"uint256"`, `"value","type":"uint8"`},
		{`"domain":{`, `"domain":{"salt":"0x01",`},
		{`"message":{`, `"message":{"spender":"` + merchant + `",`},
		{"USD Coin", "Other Coin"},
		{`"version":"2"`, `"version":"1"`},
		{`"chainId":`, `"chainId":1`},
		{good.Token.Address, merchant},
		{`"from":"` + good.From, `"from":"` + customer},
		{`"to":"` + merchant, `"to":"` + good.From},
		{`"to":"` + merchant, `"to":"0x5e`},
		{`"value":"10000"`, `"value":"0"`},
		{`"value":"10000"`, `"value":-1`},
		{`"value":"10000"`, `"value":1e4`},
		{`"value":"10000"`, `"value":"18446744073709561616"`}, // which is 10000 in its last 64 bits
		{`"validAfter":"0",`, ``},
		{`"validAfter":"0"`, `"validAfter":"` + until + `"`},
		{until, fmt.Sprint(s.now().Add(61 * time.Minute).Unix())},
		{until, fmt.Sprint(s.now().Unix())},
		{until, "0x" + strings.Repeat("f", 64)},
		{good.Nonce, good.Nonce[:64]},
	} {
		body := strings.ReplaceAll(good.TypedData(), change[0], change[1])
		require.NotEqual(t, good.TypedData(), body)
		require.Equal(t, 403, s.Want("not-signable", "POST /v1/sign", body).Status)
	}
	for _, other := range []string{`{"hash":"` + good.Nonce + `"}`, `{"message":"hello"}`, `{"to":"` + merchant + `","data":"0x"}`} {
		s.Want("not-signable", "POST /v1/sign", other)
	}
	require.Equal(t, "0", s.status("held_usdc"))
}

func TestEachClientsSpellingGivesASignatureThatPays(t *testing.T) {
	s := newStand(t)
	for _, change := range [][2]string{
		{`"value":"10000"`, `"value":10000`},
		{`"value":"10000"`, `"value":"0x2710"`},
		{merchant, "0x" + strings.ToUpper(merchant[2:])},
		{`{"domain"`, `{"account":"a","source":"x402","domain"`},
		{`"types":{`, `"types":{"EIP712Domain":[{"name":"name","type":"string"},{"name":"version","type":"string"},
			{"name":"chainId","type":"uint256"},{"name":"verifyingContract","type":"address"}],`},
	} {
		transfer := s.transfer()
		body := strings.Replace(transfer.TypedData(), change[0], change[1], 1)
		if strings.Contains(body, `"source"`) { // which must have earned what it spends
			s.Want("", "POST /v1/claims", `{"tx":"`+s.network.Pay(customer, s.purse.Wallet(), 2*cent)+`"}`)
		}
		require.Equal(t, 200, s.present(transfer, s.Want("", "POST /v1/sign", body).Field("signature")), body)
	}
	s.Want("over-window-cap", "POST /v1/sign", s.transfer().TypedData())
}

func TestANonceThatIsKnownUsedOrOursIsNotSigned(t *testing.T) {
	s := newStand(t)
	known := s.transfer()
	var signed atomic.Int32
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			if reply, _ := s.Try("POST /v1/sign", known.TypedData()); reply.Status == 200 {
				signed.Add(1)
			}
		})
	}
	racers.Wait()
	require.EqualValues(t, 1, signed.Load())

	used := apitest.NewNonce()
	s.network.Batch(chain.Transfer{From: known.From, To: customer, Amount: 1, Nonce: used})
	share := debt.Nonce(debt.Share{Income: "0x" + strings.Repeat("1", 64), Payee: customer}.Key(1), customer, debt.Task)
	for _, nonce := range []string{known.Nonce, used, share, debt.PurchaseNonce("client/later")} {
		for _, spelling := range []string{nonce, "0x" + strings.ToUpper(nonce[2:])} {
			again := s.transfer()
			again.Nonce = spelling
			again.Value = 2 * cent
			s.Want("nonce-taken", "POST /v1/sign", again.TypedData())
		}
	}
	require.Equal(t, "0.01", s.status("held_usdc"))
}
