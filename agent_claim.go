package wakepurse

import (
	"cmp"
	"context"
	"errors"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/ledger"
)

// Income is what came of an agent's claim.
type Income struct {
	// Status is Booked, Duplicate or Pending. A later wake books what is pending.
	Status EarnStatus `json:"status"`
	// Earned is what the chain shows, whatever was claimed. What the owner sent is
	// Capital instead.
	Earned  decimal.Decimal `json:"earn_usdc"`
	Capital decimal.Decimal `json:"capital_usdc"`
}

// Claim is [Purse.Earn] for the agent. The source is x402 unless the claim or the
// Purse names another.
//
// The claim can have no Cost, which takes a hold instead. A cost beside a transaction
// would explain money that left in it, and that is the owner's to do.
func (a *Agent) Claim(ctx context.Context, claim Claim) (Income, error) {
	p := a.purse
	claim.Source = cmp.Or(claim.Source, p.parts.Source, "x402")
	claim.Wake = ""
	if err := a.checkClaim(claim); err != nil {
		return Income{}, err
	}
	e, err := p.Earn(ctx, claim)
	switch {
	case errors.Is(err, ErrNothingArrived):
		return Income{}, &Refusal{Reason: NothingArrived, Message: "that transaction brought no USDC into the wallet", cause: err}
	case e.Status == Pending:
		return Income{Status: Pending}, nil
	case e.Status != Booked && e.Status != Duplicate:
		return Income{}, a.refuse(ctx, err)
	case err != nil:
		p.warn(ctx, "the agent's income is booked, and its UBI is left for a wake: "+err.Error())
	}
	return Income{Status: e.Status, Earned: e.Line.Earn, Capital: amountsOf(e.Line).Capital}, nil
}

func (a *Agent) checkClaim(c Claim) error {
	if _, isHash := ledger.TxHash(c.Tx); !isHash {
		return badRequest("the transaction is not a hash of 64 hex digits")
	}
	if !c.Cost.IsZero() {
		return badRequest("a claim can have no cost: reserve and settle that as a call")
	}
	err := spend.Request{Key: "the claim", Amount: c.Amount.Decimal, Source: c.Source, Task: c.Task}.Validate()
	err = cmp.Or(err, earn.Books{Sources: a.purse.parts.Sources}.Admit(ledger.Entry{Source: c.Source}))
	if err != nil {
		return badRequest("%v", err)
	}
	return nil
}
