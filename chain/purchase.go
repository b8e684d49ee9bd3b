package chain

import (
	"context"
	"time"

	"github.com/shopspring/decimal"
)

// PurchaseRail is a [Rail] that also signs authorizations for a payee to submit.
// The payee pays the gas, so the wallet needs none. Only chain/spend should call it.
type PurchaseRail interface {
	// Token is what the rail pays in.
	Token() Token
	// Expiry is the ValidBefore of a purchase that begins now. It fails if the
	// rail could not sign one.
	Expiry(ctx context.Context) (time.Time, error)
	// Terms is what another program's authorization must agree with. It too fails
	// if the rail could not sign one.
	Terms(ctx context.Context) (Terms, error)
	// Authorize signs a payment, and sends nothing. The signature is the 65 bytes
	// R, S and V, where V is 27 or 28.
	Authorize(ctx context.Context, payee string, amount decimal.Decimal, a Authorization) (signature []byte, err error)
	// Trace gives one Evidence for each purchase. Dead means that a finalized block
	// is past its expiry, and that it is unused.
	Trace(ctx context.Context, purchases []Purchase) []Evidence
}

// Token is a contract on an EVM chain.
type Token struct {
	ChainID uint64
	Address string // in lower case
}

// Terms is how a Token judges an Authorization.
type Terms struct {
	Name, Version string    // of its EIP-712 domain
	Now           time.Time // by the later of the chain's clock and this machine's
}

// Purchase is an Authorization that its payee may submit.
type Purchase struct {
	Authorization
	// Tx is where to look first. It may be a stranger's word, so it proves nothing.
	Tx string
	// PaidIn is the block that was seen to have it, if any. Until that block is
	// finalized there is nothing new to learn, and the Outcome is Unknown.
	PaidIn uint64
	// JustPaid means that it cannot be final yet, which saves asking.
	JustPaid bool
}
