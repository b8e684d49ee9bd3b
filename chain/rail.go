package chain

import (
	"context"
	"errors"
	"time"

	"github.com/shopspring/decimal"
)

// Errors by which a Rail tells the spend engine what to do next. Any other
// error means "no answer": the engine tries again and concludes nothing.
var (
	// ErrRejected means trying again now is pointless: the payee is blocked,
	// the fee is over the ceiling, or the wallet is short.
	ErrRejected = errors.New("rejected")
	// ErrUnderpriced means the node wants a higher fee for these bytes.
	ErrUnderpriced = errors.New("the fee is too low")
	// ErrBusy means the node takes no more until other transactions land: earlier
	// ones, or one that already waits at the same nonce and must not be outbid.
	ErrBusy = errors.New("too many transactions in flight")
)

// Rail signs, sends and traces the transactions of one Account. Only
// chain/spend should call it.
type Rail interface {
	// Sign builds and signs a transaction, and sends nothing. The engine may
	// throw the result away unsent.
	Sign(ctx context.Context, order Order) (Attempt, error)
	// Broadcast hands signed bytes to the network. Sending the same bytes again
	// is harmless, and "already have it" is success. No result, not even an
	// error, says whether the transaction will land.
	Broadcast(ctx context.Context, attempt Attempt) error
	// Probe gives one Evidence for each payment. A payment is the attempts, oldest
	// first, of which at most one can pay: all that carry one Authorization's
	// nonce, or else all that share one nonce of the wallet. Payments come in
	// order of that nonce. One that is Dead is asked about until its hold is final;
	// see Evidence.Rechecked.
	Probe(ctx context.Context, payments [][]Attempt) []Evidence
}

// Order is what a Rail is asked to sign.
type Order struct {
	Payee  string
	Amount decimal.Decimal // in whole units of the asset
	Data   []byte          // whatever else the rail needs, in a form of its own

	// Replaces, if set, asks for the same payment at the same nonce with a higher fee.
	Replaces *Attempt
	// Otherwise the nonce must be at least MinNonce and none of Taken.
	MinNonce uint64
	Taken    []uint64 // in rising order

	// TokenNonce, if set, asks for an [Authorization] with that nonce. A rail that
	// cannot make one signs a plain transfer, unless AuthorizationOnly is set.
	// If the token has used the nonce already, the rail signs nothing, and gives
	// an Attempt that has the Authorization and no ID.
	TokenNonce        string
	AuthorizationOnly bool
}

// Authorization is an EIP-3009 permission to move tokens, which anyone may
// submit. The token takes each Nonce once, so of all the authorizations that
// share one, at most one pays.
type Authorization struct {
	Nonce       string    `json:"nonce"`        // 0x and 64 hex digits
	ValidBefore time.Time `json:"valid_before"` // by the chain's clock
	// ValidAfter is in Unix seconds, and in the past. Only another program's has one.
	ValidAfter int64 `json:"valid_after,omitzero"`
}

// Attempt is one signed transaction.
type Attempt struct {
	ID  string `json:"id"`           // hash or signature
	Raw []byte `json:"raw,omitzero"` // dropped once it can never be sent again
	// Nonce is set on a chain that has nonces, and Expiry, the last block in
	// which the transaction is valid, on a chain that has that instead.
	Nonce  *uint64 `json:"nonce,omitzero"`
	Expiry uint64  `json:"expiry,omitzero"`
	// Authorization is what the transaction submits. A plain transfer has none.
	Authorization *Authorization `json:"authorization,omitzero"`

	// The engine sets these. A Dead transaction is never sent again, but its
	// Authorization stays usable until it expires.
	SignedAt time.Time `json:"signed_at"`
	Dead     bool      `json:"dead,omitzero"`
}

// Outcome is what the chain says of a payment.
type Outcome int

// The outcomes. The first three resolve nothing.
const (
	Unknown   Outcome = iota // no answer, or answers that disagree
	Absent                   // not in the chain as of Evidence.Block, and it may still land
	Included                 // in a block that is not yet of the wanted finality
	Confirmed                // it landed and succeeded
	Reverted                 // it landed and failed: only the fee was paid
	Dead                     // none of the attempts can ever pay
	Cancelled                // the key's holder has cancelled the authorization's nonce, for good
)

// Evidence is an Outcome and what backs it.
type Evidence struct {
	Outcome Outcome
	ID      string // the attempt that landed
	Block   uint64
	// Final means no reorg can undo a Confirmed or Reverted outcome. Until
	// then the engine keeps probing.
	Final  bool
	Fee    decimal.Decimal // in the chain's smallest unit
	Detail string          // why it reverted, died or cannot become final
	// Found says that an authorization's nonce was used by none of the attempts.
	// Amount and ID are then set only if a log shows them.
	Found  bool
	Amount decimal.NullDecimal
	// Replaceable says a payment may be signed again with Order.Replaces. For an
	// authorization that is not paid, false means that it needs a new transaction.
	Replaceable bool
	// Expired says that the newest authorization is too old to be worth sending.
	Expired bool
	// Gap says an Absent payment waits behind a nonce that nothing fills.
	Gap bool
	// Rechecked says that the rail looks again at plain transfers that are Dead,
	// in case a reorg has put one back. Without it they stay Dead, whatever it answers.
	Rechecked bool
	Err       error // why the outcome is Unknown
}
