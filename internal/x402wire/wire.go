// Package x402wire reads and writes the messages of the x402 protocol, versions 1
// and 2. It does no I/O. All that it reads is a stranger's text.
package x402wire

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/chain"
)

// MaxBytes bounds one message. A real offer with its schemas is a few KiB.
const MaxBytes = 256 << 10

// OfferHeader has the offer in version 2. In version 1 it is the body of the 402.
const OfferHeader = "Payment-Required"

// Version is that of the protocol.
type Version int

// The versions that are supported.
const (
	V1 Version = 1
	V2 Version = 2
)

// Versions is all of them, the newest first.
var Versions = []Version{V2, V1}

// PaymentHeader is the header of a request that carries a Payment.
func (v Version) PaymentHeader() string {
	if v == V1 {
		return "X-Payment"
	}
	return "Payment-Signature"
}

// ReceiptHeader is the header of a reply that carries a Receipt.
func (v Version) ReceiptHeader() string {
	if v == V1 {
		return "X-Payment-Response"
	}
	return "Payment-Response"
}

// networkNames are how version 1 spells a chain.
var networkNames = map[uint64]string{chain.Base: "base", 84532: "base-sepolia"}

// Network is the name of an EVM chain in a message of version v.
func (v Version) Network(chainID uint64) string {
	if name, has := networkNames[chainID]; has && v == V1 {
		return name
	}
	return fmt.Sprintf("eip155:%d", chainID)
}

// Receipt is the seller's word on a payment.
type Receipt struct {
	Success     bool   `json:"success"`
	Transaction string `json:"transaction"`
	Network     string `json:"network"`
	ErrorReason string `json:"errorReason,omitempty"`
}

// Message is what a header can carry.
type Message interface{ Offer | Payment | Receipt }

// Encode gives the value of a header.
func Encode[M Message](message M) (string, error) {
	data, err := json.Marshal(message, jsontext.AllowInvalidUTF8(true))
	return base64.StdEncoding.EncodeToString(data), err
}

// Decode reads the value of a header.
func Decode[M Message](header string) (message M, _ error) {
	if len(header) > MaxBytes {
		return message, errTooLarge
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(header, "="))
	if err != nil {
		return message, fmt.Errorf("it is not base64: %w", err)
	}
	return Parse[M](data)
}

var errTooLarge = fmt.Errorf("it is over the limit of %d KiB", MaxBytes>>10)

// Parse reads a message that is plain JSON.
func Parse[M Message](data []byte) (message M, _ error) {
	if len(data) > MaxBytes {
		return message, errTooLarge
	}
	if err := json.Unmarshal(data, &message, jsontext.AllowInvalidUTF8(true)); err != nil {
		return *new(M), fmt.Errorf("it is not the JSON that x402 prescribes: %s", Shown(err.Error()))
	}
	return message, nil
}
