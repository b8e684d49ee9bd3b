package moneycmd

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/x402"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
)

func serve(t *testing.T, handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// buy pays a seller who takes the money, and then answers by afterPayment.
func buy(t *testing.T, curl curlFlags, timeout time.Duration, afterPayment http.HandlerFunc) (payResult, error) {
	const wallet, merchant = "0xa0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0", "0x5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e"
	one := decimal.NewFromInt(1)
	network := &sandbox.Chain{}
	network.Pay(merchant, wallet, 1_000_000)
	purse, err := wakepurse.Sandbox(network, wakepurse.Parts{Wallet: wallet})
	require.NoError(t, err)
	_, err = purse.AddCapital(t.Context(), one, "")
	require.NoError(t, err)

	seller := network.Seller(merchant, 10_000)
	url := serve(t, func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/goods" {
			if req.Header.Get("Payment-Signature") == "" {
				seller.ServeHTTP(w, req)
				return
			}
			seller.ServeHTTP(httptest.NewRecorder(), req)
		}
		afterPayment(w, req)
	})
	req, err := curl.request(t.Context(), url+"/goods?key=secret", nil)
	require.NoError(t, err)
	return send(&app.App{JSON: true}, purse.Transport(x402.Options{Max: decimal.NewNullDecimal(one)}), req, timeout)
}

func redirectTo(location string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", location)
		w.WriteHeader(http.StatusFound)
	}
}

func TestAFailureAfterThePaymentStillShowsTheHold(t *testing.T) {
	for name, afterPayment := range map[string]http.HandlerFunc{
		"timeout":       func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() },
		"redirect loop": redirectTo("/loop"),
		"bad redirect":  redirectTo("%%"),
	} {
		t.Run(name, func(t *testing.T) {
			result, err := buy(t, curlFlags{}, time.Second, afterPayment)
			require.Error(t, err)
			require.NotContains(t, err.Error(), "secret")
			require.Equal(t, x402.NoReply, result.Reason)
			require.Equal(t, spend.Settled, result.Hold.State)
			require.ErrorContains(t, err, "paid")
		})
	}
}

func TestARedirectToAnotherOriginCarriesNoSecret(t *testing.T) {
	curl := curlFlags{headers: []string{"Authorization: Bearer secret", "X-Api-Key: secret", "Accept: text/plain"}}
	received := make(chan http.Header, 2)
	elsewhere := serve(t, func(_ http.ResponseWriter, req *http.Request) { received <- req.Header })
	_, err := buy(t, curl, 0, func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/goods" {
			redirectTo("/download")(w, req)
			return
		}
		received <- req.Header
		redirectTo(elsewhere)(w, req)
	})
	require.NoError(t, err)
	require.Equal(t, "secret", (<-received).Get("X-Api-Key"), "the same origin gets every header")
	foreign := <-received
	require.Equal(t, "text/plain", foreign.Get("Accept"))
	for name := range foreign {
		require.NotContains(t, foreign.Get(name), "secret", name)
	}
}
