package evm

import (
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"strings"

	"github.com/ethereum/go-ethereum/crypto"
)

// Signer holds a wallet's key, in this process or elsewhere.
type Signer interface {
	Address() string
	// SignHash returns the 65 bytes R, S and V, where V is 0 or 1.
	SignHash(ctx context.Context, hash [32]byte) ([]byte, error)
}

// AuthorizationSigner is a Signer that is shown each EIP-3009 authorization whole,
// so that it can judge the payee and the amount. A rail then asks SignHash only
// for transactions, and one that only buys may refuse them all.
//
// Before a transfer, a rail also has it sign an authorization of nothing to the
// wallet itself, to learn whether the token takes one.
type AuthorizationSigner interface {
	Signer
	// SignAuthorization signs a.Hash(), as eth_signTypedData_v4 does. It returns
	// the 65 bytes R, S and V, where V is 0, 1, 27 or 28.
	SignAuthorization(ctx context.Context, a TransferAuthorization) ([]byte, error)
}

// ParseKey makes a Signer of a private key in hex. Neither its error nor any
// formatting of the Signer shows the key.
func ParseKey(hexKey string) (Signer, error) {
	key, err := crypto.HexToECDSA(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(hexKey)), "0x"))
	if err != nil {
		return nil, errors.New("not a private key: it takes 64 hex digits, with or without 0x")
	}
	return localKey{lower(crypto.PubkeyToAddress(key.PublicKey)), func() *ecdsa.PrivateKey { return key }}, nil
}

type localKey struct {
	address string
	key     func() *ecdsa.PrivateKey // reflection cannot see into a closure
}

func (k localKey) Address() string { return k.address }

func (k localKey) SignHash(_ context.Context, hash [32]byte) ([]byte, error) {
	signature, err := crypto.Sign(hash[:], k.key())
	if err != nil {
		return nil, fmt.Errorf("sign: %w", err)
	}
	return signature, nil
}
