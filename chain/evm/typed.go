package evm

import (
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/wakepurse/wakepurse/chain"
)

// The names of EIP-712, and of the token's part in it.
const (
	domainType        = "EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)"
	authorizationType = "TransferWithAuthorization(address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce)"
	domainFunction    = "DOMAIN_SEPARATOR()"
	nameFunction      = "name()"
	versionFunction   = "version()"
)

// firstV is what the token adds to a signature's V of 0 or 1.
const firstV = 27

// Domain is a token's EIP-712 domain.
type Domain struct {
	Name              string `json:"name"`
	Version           string `json:"version"`
	ChainID           uint64 `json:"chainId"`
	VerifyingContract string `json:"verifyingContract"`
}

// TransferAuthorization is the whole of an EIP-3009 TransferWithAuthorization.
// Addresses are in lower case.
type TransferAuthorization struct {
	Domain      Domain      `json:"domain"`
	From        string      `json:"from"`
	To          string      `json:"to"`
	Value       chain.Units `json:"value,string"`
	ValidAfter  int64       `json:"validAfter"` // in Unix seconds
	ValidBefore int64       `json:"validBefore"`
	Nonce       string      `json:"nonce"` // 0x and 64 hex digits
}

// Hash is the EIP-712 hash, which is what gets signed.
func (a TransferAuthorization) Hash() [32]byte { return a.hashIn(a.Domain.separator()) }

func (a TransferAuthorization) hashIn(domainSeparator common.Hash) common.Hash {
	message := crypto.Keccak256(keccak(authorizationType).Bytes(), a.words())
	return crypto.Keccak256Hash([]byte("\x19\x01"), domainSeparator[:], message)
}

// words is the fields, as both the hash and the token's function take them.
func (a TransferAuthorization) words() []byte {
	return calldata(nil, common.HexToAddress(a.From).Bytes(), common.HexToAddress(a.To).Bytes(),
		new(big.Int).SetUint64(uint64(a.Value)).Bytes(),
		big.NewInt(a.ValidAfter).Bytes(), big.NewInt(a.ValidBefore).Bytes(), common.HexToHash(a.Nonce).Bytes())
}

func (d Domain) separator() common.Hash {
	return crypto.Keccak256Hash(calldata(nil, keccak(domainType).Bytes(), keccak(d.Name).Bytes(), keccak(d.Version).Bytes(),
		new(big.Int).SetUint64(d.ChainID).Bytes(), common.HexToAddress(d.VerifyingContract).Bytes()))
}

// describe leaves out the Domain, which only an AuthorizationSigner needs.
func (r *rail) describe(t transfer, a chain.Authorization) TransferAuthorization {
	return TransferAuthorization{
		From: lower(r.wallet), To: lower(t.to), Value: chain.Units(t.units.Uint64()),
		ValidAfter: a.ValidAfter, ValidBefore: a.ValidBefore.Unix(), Nonce: a.Nonce,
	}
}

// signAuthorization gives R, S and V as the token takes them.
func (r *rail) signAuthorization(ctx context.Context, a TransferAuthorization) ([]byte, error) {
	separator, err := r.domainSeparator(ctx)
	if err != nil {
		return nil, err
	}
	hash := a.hashIn(separator)
	var signature []byte
	if judge, judges := r.signer.(AuthorizationSigner); judges {
		signature, err = r.showToSigner(ctx, judge, a)
	} else {
		signature, err = r.signer.SignHash(ctx, hash)
	}
	if err != nil {
		return nil, err
	}
	signature, err = r.checkSignature(signature, hash)
	if err != nil {
		return nil, err
	}
	signature[crypto.RecoveryIDOffset] += firstV
	return signature, nil
}

func (r *rail) showToSigner(ctx context.Context, signer AuthorizationSigner, a TransferAuthorization) (_ []byte, err error) {
	a.Domain, err = r.wholeDomain(ctx)
	if err != nil {
		return nil, err
	}
	return signer.SignAuthorization(ctx, a)
}

// checkSignature gives a copy with a V of 0 or 1, if it is the wallet's. A
// Signer may be someone else's, and then nothing that it gives is taken on trust.
func (r *rail) checkSignature(signature []byte, hash common.Hash) ([]byte, error) {
	if len(signature) != crypto.SignatureLength {
		return nil, rejected("the signer gave %d bytes, not 65", len(signature))
	}
	signature = slices.Clone(signature)
	signature[crypto.RecoveryIDOffset] %= firstV
	if _, isOurs := r.signer.(localKey); isOurs {
		return signature, nil
	}
	key, err := crypto.SigToPub(hash[:], signature)
	if err != nil || crypto.PubkeyToAddress(*key) != r.wallet {
		return nil, rejected("the signature is not that of wallet %s", r.wallet)
	}
	return signature, nil
}

// domainSeparator comes from the token, since its name differs from chain to chain.
func (c *Client) domainSeparator(ctx context.Context) (common.Hash, error) {
	if known := c.separator.Load(); known != nil {
		return *known, nil
	}
	word, err := c.view(ctx, string(chain.Latest), selector(domainFunction))
	if err == nil {
		c.separator.Store(&word)
	}
	return word, err
}

// wholeDomain is what the token's separator is the hash of.
func (c *Client) wholeDomain(ctx context.Context) (d Domain, _ error) {
	if known := c.domain.Load(); known != nil {
		return *known, nil
	}
	separator, err := c.domainSeparator(ctx)
	if err != nil {
		return d, err
	}
	d = Domain{ChainID: c.config.ChainID, VerifyingContract: lower(c.token)}
	d.Name, err = c.viewText(ctx, nameFunction)
	if err != nil {
		return d, err
	}
	d.Version, err = c.viewText(ctx, versionFunction)
	if err != nil {
		return d, err
	}
	if d.separator() != separator {
		return d, rejected("the token's name and version do not give its domain separator, so the signer cannot be shown its domain")
	}
	c.domain.Store(&d)
	return d, nil
}

// viewText calls a function of the token that gives a string.
func (c *Client) viewText(ctx context.Context, function string) (string, error) {
	const header = 2 * common.HashLength // an offset and a length
	data, err := must[hexutil.Bytes](ctx, c, "eth_call", message{To: c.token, Data: selector(function)}, string(chain.Latest))
	if err != nil {
		return "", err
	}
	if len(data) >= header {
		length := new(big.Int).SetBytes(data[common.HashLength:header])
		if length.IsInt64() && length.Int64() <= int64(len(data)-header) {
			return string(data[header:][:length.Int64()]), nil
		}
	}
	return "", fmt.Errorf("the token's %s gave no text", function)
}
