package x402wire

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/chain"
)

// Payment is what a buyer sends with its request.
type Payment struct {
	Version Version `json:"x402Version"`
	// Version 1 names the way that it pays.
	Scheme  string `json:"scheme,omitempty"`
	Network string `json:"network,omitempty"`
	// Version 2 repeats it, and other parts of the offer.
	Resource   jsontext.Value `json:"resource,omitzero"`
	Accepted   jsontext.Value `json:"accepted,omitzero"`
	Extensions jsontext.Value `json:"extensions,omitzero"`

	Payload Payload `json:"payload"`
}

// Payload is a signed authorization, which anyone who has it can submit.
type Payload struct {
	Signature     string        `json:"signature"` // 0x and hex digits
	Authorization Authorization `json:"authorization"`
}

// Authorization is that of EIP-3009.
type Authorization struct {
	From        string      `json:"from"`
	To          string      `json:"to"`
	Value       chain.Units `json:"value,string"`
	ValidAfter  int64       `json:"validAfter,string"`
	ValidBefore int64       `json:"validBefore,string"`
	Nonce       string      `json:"nonce"`
}

// Payment answers o in the chosen way.
func (o Offer) Payment(choice Choice, payload Payload) Payment {
	if o.Version == V1 {
		return Payment{Version: V1, Scheme: Exact, Network: choice.network, Payload: payload}
	}
	return Payment{Version: o.Version, Resource: o.Resource, Accepted: choice.raw, Extensions: o.Extensions, Payload: payload}
}
