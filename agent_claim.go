package wakepurse

import (
	"cmp"
	"context"
	"errors"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/ledger"
)

// Income is what came of an agent's claim.
type Income struct {
	// Status is Booked, Duplicate or Pending. A later wake books what is pending.
	Status EarnStatus `json:"status"`
	// Earned is what the chain shows, whatever was claimed.
	Earned decimal.Decimal `json:"earn_usdc"`
}

// Claim is [Purse.Earn] for the agent. The source is x402 unless the claim or the
// Purse names another. What the owner sent is no income, and is left for the owner.
//
// The claim can have no Cost, which takes a hold instead. A cost beside a transaction
// would explain money that left in it, and that is the owner's to do.
func (a *Agent) Claim(ctx context.Context, claim Claim) (Income, error) {
	p := a.purse
	claim.Source = cmp.Or(claim.Source, p.parts.Source, "x402")
	claim.Wake = ""
	claim.byAgent = true
	if err := a.checkClaim(claim); err != nil {
		return Income{}, err
	}
	e, err := p.Earn(ctx, claim)
	switch {
	case errors.Is(err, earn.ErrNoIncome), e.Status == Duplicate && e.Line.Earn.IsZero():
		return Income{}, &Refusal{Reason: NothingArrived, Message: "that transaction brought the wallet no USDC that is left to book as income", cause: err}
	case e.notKept != nil:
		p.warn(ctx, "the agent's pending claim could not be remembered: "+e.notKept.Error())
		return Income{}, &Refusal{Reason: NotMined, Message: "that transaction is not mined yet: claim it again once it is", RetryAfter: soon, cause: err}
	case e.Status == Pending:
		return Income{Status: Pending}, nil
	case e.Status != Booked && e.Status != Duplicate:
		return Income{}, a.refuse(ctx, err)
	case err != nil:
		p.warn(ctx, "the agent's income is booked, and its UBI is left for a wake: "+err.Error())
	}
	return Income{Status: e.Status, Earned: e.Line.Earn}, nil
}

func (a *Agent) checkClaim(c Claim) error {
	if _, isHash := ledger.TxHash(c.Tx); !isHash {
		return badRequest("the transaction is not a hash of 64 hex digits")
	}
	if !c.Cost.IsZero() {
		return badRequest("a claim can have no cost: reserve and settle that as a call")
	}
	// Such income would pay no UBI, or never be checked for a reorg.
	if hasOwnRules := ledger.IsSwap(c.Source) || !inflow.OnBase(ledger.Entry{Source: c.Source}); hasOwnRules && c.Source != a.purse.parts.Source {
		return badRequest("only the owner can book under the source of a swap or of another chain")
	}
	err := spend.Request{Key: "the claim", Amount: c.Amount.Decimal, Source: c.Source, Task: c.Task}.Validate()
	err = cmp.Or(err, earn.Books{Sources: a.purse.parts.Sources}.Admit(ledger.Entry{Source: c.Source}))
	if err != nil {
		return badRequest("%v", err)
	}
	return nil
}
