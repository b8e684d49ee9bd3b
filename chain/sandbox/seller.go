package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/x402wire"
)

// Mishap is what a Seller does wrong with one request that carries a good payment.
type Mishap int

// The mishaps.
const (
	// LoseReply takes the payment, and breaks the connection.
	LoseReply Mishap = iota + 1
	// KeepPayment answers 500, and keeps the authorization for SettleLate.
	KeepPayment
)

// ErrReplyLost is what a Seller's RoundTrip gives for [LoseReply].
var ErrReplyLost = errors.New("the sandbox's seller broke the connection")

// Seller sells by x402 on a Chain, at any URL. It is an http.Handler, and also an
// http.RoundTripper that needs no network: make it the Base of a paying transport.
type Seller struct {
	chain   *Chain
	address string

	mu      sync.Mutex
	price   chain.Units
	version x402wire.Version
	mishaps []Mishap
	kept    []transaction
}

// Goods is the body of each reply that is paid for.
const Goods = "the goods\n"

// Seller is a new seller who is paid at address. It speaks version 2 of the protocol.
func (c *Chain) Seller(address string, price chain.Units) *Seller {
	return &Seller{chain: c, address: strings.ToLower(address), price: price, version: x402wire.V2}
}

// SetPrice changes the price. A payment of the old one is then refused.
func (s *Seller) SetPrice(price chain.Units) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.price = price
}

// SetVersion chooses version 1 or 2 of the protocol.
func (s *Seller) SetVersion(version int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version = x402wire.Version(version)
}

// Next queues one mishap for each of the next good payments.
func (s *Seller) Next(mishaps ...Mishap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mishaps = append(s.mishaps, mishaps...)
}

// SettleLate submits every authorization that the seller has kept. One that is used
// or has expired reverts.
func (s *Seller) SettleLate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.chain.lock()()
	for _, t := range s.kept {
		s.chain.relay(t)
	}
	s.kept = nil
}

// ServeHTTP implements http.Handler.
func (s *Seller) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	reply, err := s.RoundTrip(req)
	if err != nil {
		panic(http.ErrAbortHandler) // which is how a handler breaks its connection
	}
	defer reply.Body.Close()
	maps.Copy(w.Header(), reply.Header)
	w.WriteHeader(reply.StatusCode)
	_, _ = io.Copy(w, reply.Body)
}

// RoundTrip implements http.RoundTripper.
func (s *Seller) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		req.Body.Close()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.chain.lock()()
	t, err := s.verify(req.Header.Get(s.version.PaymentHeader()))
	if err != nil {
		return s.offer(err)
	}
	var mishap Mishap
	if len(s.mishaps) > 0 {
		mishap, s.mishaps = s.mishaps[0], s.mishaps[1:]
	}
	if mishap == KeepPayment {
		s.kept = append(s.kept, t)
		return newReply(http.StatusInternalServerError, []byte("the seller failed\n")), nil
	}
	tx := s.chain.relay(t)
	if mishap == LoseReply {
		return nil, ErrReplyLost
	}
	receipt, err := x402wire.Encode(x402wire.Receipt{Success: true, Transaction: tx, Network: s.version.Network(ChainID)})
	reply := newReply(http.StatusOK, []byte(Goods))
	reply.Header.Set(s.version.ReceiptHeader(), receipt)
	return reply, err
}

// verify is the transfer in a payment header, if the token would make it now.
func (s *Seller) verify(header string) (transaction, error) {
	if header == "" {
		return transaction{}, errors.New("payment required")
	}
	payment, err := x402wire.Decode[x402wire.Payment](header)
	a := payment.Payload.Authorization
	t := transaction{From: strings.ToLower(a.From), To: strings.ToLower(a.To), Amount: a.Value, TokenNonce: a.Nonce, ValidBefore: a.ValidBefore}
	_, used := s.chain.used[authorizationID{t.From, t.TokenNonce}]
	switch {
	case err != nil, payment.Payload.Signature != fmt.Sprintf("0x%x", t.signature()):
		return t, cmp.Or(err, errors.New("invalid signature"))
	case t.To != s.address || t.Amount != s.price:
		return t, errors.New("the payment is not what is asked")
	case used || s.chain.now().Unix() >= t.ValidBefore:
		return t, errors.New("the authorization is used or has expired")
	case s.chain.balances[t.From] < t.Amount:
		return t, errors.New("insufficient funds")
	}
	return t, nil
}

func (s *Seller) offer(why error) (*http.Response, error) {
	way := x402wire.Way{Scheme: x402wire.Exact, Network: s.version.Network(ChainID), Asset: token.Address, PayTo: s.address}
	price := strconv.FormatUint(uint64(s.price), 10)
	if s.version == x402wire.V1 {
		way.AmountV1 = price
	} else {
		way.Amount = price
	}
	raw, err := json.Marshal(way)
	if err != nil {
		return nil, err
	}
	offer := x402wire.Offer{Version: s.version, Error: why.Error(), Accepts: []jsontext.Value{raw}}
	if s.version == x402wire.V1 {
		body, err := json.Marshal(offer)
		return newReply(http.StatusPaymentRequired, body), err
	}
	header, err := x402wire.Encode(offer)
	reply := newReply(http.StatusPaymentRequired, []byte("{}"))
	reply.Header.Set(x402wire.OfferHeader, header)
	return reply, err
}

func newReply(status int, body []byte) *http.Response {
	return &http.Response{
		StatusCode: status, Status: fmt.Sprint(status, " ", http.StatusText(status)), Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}
}
