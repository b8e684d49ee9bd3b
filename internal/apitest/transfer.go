package apitest

import (
	"crypto/rand"
	"fmt"
	"time"

	"github.com/wakepurse/wakepurse/chain"
)

// Transfer is a payment as an x402 client draws it up.
type Transfer struct {
	Token    chain.Token
	From, To string
	Value    chain.Units
	Until    time.Time
	Nonce    string
}

// NewNonce is one that nobody has used.
func NewNonce() string { return fmt.Sprintf("0x%064x", rand.Text()) }

// TypedData is the body of a request to /v1/sign.
func (t Transfer) TypedData() string {
	return fmt.Sprintf(`{"domain":{"name":"USD Coin","version":"2","chainId":%d,"verifyingContract":%q},
"types":{"TransferWithAuthorization":[{"name":"from","type":"address"},{"name":"to","type":"address"},{"name":"value","type":"uint256"},
{"name":"validAfter","type":"uint256"},{"name":"validBefore","type":"uint256"},{"name":"nonce","type":"bytes32"}]},
"primaryType":"TransferWithAuthorization",
"message":{"from":%q,"to":%q,"value":"%d","validAfter":"0","validBefore":"%d","nonce":%q}}`,
		t.Token.ChainID, t.Token.Address, t.From, t.To, uint64(t.Value), t.Until.Unix(), t.Nonce)
}
