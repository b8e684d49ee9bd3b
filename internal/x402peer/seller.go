//go:build integration

package x402peer

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/internal/testpeer"
)

// Version is a version of the protocol.
type Version string

const (
	V1 Version = "v1"
	V2 Version = "v2"
)

// Goods is the body of a sale. The body of the request follows it.
const Goods = "goods"

// Fault is something that the seller does wrong with every payment.
type Fault string

const (
	LoseReply Fault = "lose-reply" // it settles, and then hangs up
	Fail      Fault = "fail"       // it answers 500, and does not settle
)

// Terms say how the seller sells. Prices are in USDC, such as "0.01".
type Terms struct {
	Price      string `json:"price"`
	LaterPrice string `json:"laterPrice,omitempty"` // replaces Price once a payment comes
	Fault      Fault  `json:"fault,omitempty"`
}

// Payment is a payment header as the seller got it.
type Payment struct {
	Method, Path  string
	Header, Value string
}

// Signature is that of the payment's authorization.
func (p Payment) Signature(t testing.TB) string {
	data, err := base64.StdEncoding.DecodeString(p.Value)
	require.NoError(t, err)
	var payment struct{ Payload struct{ Signature string } }
	require.NoError(t, json.Unmarshal(data, &payment))
	require.NotEmpty(t, payment.Payload.Signature)
	return payment.Payload.Signature
}

// Seller sells any item by either version, at first for 0.01 USDC.
type Seller struct {
	PayTo string
	url   string
}

// StartSeller runs a seller until the test ends.
func StartSeller(t testing.TB, facilitatorURL, payTo string) *Seller {
	port := testpeer.FreePort(t)
	testpeer.Serve(t, script(t, "seller.mjs", nil, strconv.Itoa(port), facilitatorURL, payTo), port)
	return &Seller{PayTo: payTo, url: localURL(port)}
}

// URL is where an item is sold.
func (s *Seller) URL(version Version, item string) string {
	return fmt.Sprintf("%s/%s/%s", s.url, version, item)
}

// SetTerms replaces the terms of all items.
func (s *Seller) SetTerms(t testing.TB, terms Terms) {
	body, err := json.Marshal(terms)
	require.NoError(t, err)
	request, err := http.NewRequest(http.MethodPut, s.url+"/terms", bytes.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode)
}

// Payments are all that came for a URL, good or bad, oldest first.
func (s *Seller) Payments(t testing.TB, url string) (payments []Payment) {
	response, err := http.Get(s.url + "/payments")
	require.NoError(t, err)
	defer response.Body.Close()
	var all []Payment
	require.NoError(t, json.NewDecoder(response.Body).Decode(&all))
	for _, p := range all {
		if s.url+p.Path == url {
			payments = append(payments, p)
		}
	}
	return payments
}

// Present hands the seller a payment once more, without its buyer. That is how
// a seller settles late, and how an authorization is sent again.
func (s *Seller) Present(p Payment) (status int, err error) {
	request, err := http.NewRequest(p.Method, s.url+p.Path, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set(p.Header, p.Value)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return response.StatusCode, nil
}
