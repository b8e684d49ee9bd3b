package x402wire_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/x402wire"
)

const (
	usdc   = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913"
	wallet = "0xa0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0"
	payee  = "0x5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e"
)

var token = chain.Token{ChainID: chain.Base, Address: strings.ToLower(usdc)}

// way is a payable one of version 2, with pairs of old and new text replaced.
func way(replace ...string) string {
	return strings.NewReplacer(replace...).Replace(fmt.Sprintf(
		`{"scheme":"exact","network":"eip155:8453","amount":"10000","asset":%q,"payTo":%q,"maxTimeoutSeconds":315360000,"extra":{"name":"Not USDC"}}`, usdc, payee))
}

func offerOf(version int, ways ...string) string {
	return fmt.Sprintf(`{"x402Version":%d,"resource":{"url":"u"},"accepts":[%s],"extensions":{"bazaar":{}}}`, version, strings.Join(ways, ","))
}

func choices(text string) ([]x402wire.Choice, error) {
	offer, err := x402wire.Parse[x402wire.Offer]([]byte(text))
	if err != nil {
		return nil, err
	}
	return offer.Choices(token, wallet)
}

func TestTheCheapestWayThatCanBePaidIsChosenAndRepeatedAsItCame(t *testing.T) {
	cheapest := way("10000", "9000", `"name"`, `"assetTransferMethod":"eip3009","name"`)
	text := offerOf(2, way(), way("10000", "1", "exact", "upto"), "7", way("10000", "9000", `"name"`, `"paymentFlow":"upfront","name"`), cheapest, way("10000", "90000"))
	offer, err := x402wire.Decode[x402wire.Offer](base64.StdEncoding.EncodeToString([]byte(text)))
	require.NoError(t, err)
	all, err := offer.Choices(token, wallet)
	require.NoError(t, err)
	require.Len(t, all, 4)

	header, err := x402wire.Encode(offer.Payment(all[0], x402wire.Payload{
		Signature: "0x01", Authorization: x402wire.Authorization{From: wallet, To: payee, Value: all[0].Price, ValidBefore: 60, Nonce: "0x02"},
	}))
	require.NoError(t, err)
	sent, err := base64.StdEncoding.DecodeString(header)
	require.NoError(t, err)
	require.JSONEq(t, fmt.Sprintf(`{"x402Version":2,"resource":{"url":"u"},"accepted":%s,"extensions":{"bazaar":{}},"payload":{"signature":"0x01",
		"authorization":{"from":%q,"to":%q,"value":"9000","validAfter":"0","validBefore":"60","nonce":"0x02"}}}`, cheapest, wallet, payee), string(sent))
}

func TestVersion1HasItsOwnNames(t *testing.T) {
	offer, err := x402wire.Parse[x402wire.Offer]([]byte(offerOf(1, way("eip155:8453", "base", `"amount"`, `"maxAmountRequired"`))))
	require.NoError(t, err)
	all, err := offer.Choices(token, wallet)
	require.NoError(t, err)
	require.EqualValues(t, 10_000, all[0].Price)
	require.Equal(t, x402wire.Payment{Version: 1, Scheme: "exact", Network: "base"}, offer.Payment(all[0], x402wire.Payload{}))
}

var refusals = map[string]string{
	offerOf(2, way("exact", "upto"), way("exact", "auth-capture")):      `"upto" on "eip155:8453" is not the scheme "exact"; "auth-capture" on`,
	offerOf(2, way("8453", "84532")):                                    `"eip155:84532" is not on the wallet's chain`,
	offerOf(2, way(usdc, payee)):                                        "wants the token",
	offerOf(2, way(`"name"`, `"assetTransferMethod":"permit2","name"`)): `is paid by "permit2"`,
	offerOf(2, way(`"name"`, `"paymentFlow":"later","name"`)):           `unknown payment flow "later"`,
	offerOf(2, way("10000", "-1")):                                      `has the price "-1"`,
	offerOf(2, way("10000", "0.01")):                                    `has the price "0.01"`,
	offerOf(2, way("10000", "1e9999999")):                               "has the price",
	offerOf(2, way("10000", "18446744073709551616")):                    "has the price",
	offerOf(2, way(`"10000"`, "10000")):                                 "cannot be read",
	offerOf(2, way(`"amount"`, `"amount":"1","amount"`)):                "duplicate",
	offerOf(1, way()):                                                   `has the price ""`,
	offerOf(2, way(payee, "0x"+strings.Repeat("0", 40))):                "the zero address",
	offerOf(2, way(payee, wallet)):                                      "pays this wallet itself",
	offerOf(2, way("exact", `\u001b[2J`)):                               `"\x1b[2J"`,
	offerOf(3, way()):                                                   "version 3",
	offerOf(2):                                                          "no way to pay",
	offerOf(2, strings.Repeat("{},", 99)+"{}"):                          "and 92 more",
	offerOf(2, strings.Repeat("{},", 999)+"{}"):                         "the limit is 256",
	offerOf(2, way("Not USDC", strings.Repeat("x", x402wire.MaxBytes))): "over the limit of 256 KiB",
}

func TestAWayThatCannotBePaidIsRefusedByName(t *testing.T) {
	for text, why := range refusals {
		_, err := choices(text)
		require.ErrorContains(t, err, why)
	}
}

func FuzzOffer(f *testing.F) {
	f.Add(offerOf(2, way(), way("10000", "5")))
	f.Add(offerOf(1, way("eip155:8453", "base", `"amount"`, `"maxAmountRequired"`)))
	for text := range refusals {
		if len(text) < 4<<10 {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		offer, err := x402wire.Decode[x402wire.Offer](base64.StdEncoding.EncodeToString([]byte(text)))
		var all []x402wire.Choice
		if err == nil {
			all, err = offer.Choices(token, wallet)
		}
		if err != nil {
			require.Equal(t, safetext.Line(err.Error()), err.Error(), "a terminal would obey it")
			require.Less(t, len(err.Error()), 16<<10)
			return
		}
		for _, choice := range all {
			require.GreaterOrEqual(t, choice.Price, all[0].Price)
			require.Regexp(t, `^0x[0-9a-f]{40}$`, choice.Payee)
			require.NotEqual(t, wallet, choice.Payee)
		}
		payload := x402wire.Payload{Authorization: x402wire.Authorization{To: all[0].Payee, Value: all[0].Price}}
		header, err := x402wire.Encode(offer.Payment(all[0], payload))
		require.NoError(t, err)
		if len(header) <= x402wire.MaxBytes {
			payment, err := x402wire.Decode[x402wire.Payment](header)
			require.NoError(t, err)
			require.Equal(t, payload, payment.Payload, "nothing that the seller wrote gets into the authorization")
		}
	})
}
