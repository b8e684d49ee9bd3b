package wakepurse

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/grace"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/ledger"
)

// ErrNoCap means that a Purse has no window cap, and so no budget to give an Agent.
var ErrNoCap = errors.New("no cap limits what the agent may spend")

const (
	// agentPrefix starts the key of each hold that an Agent names. It is stored.
	agentPrefix = "client/"
	maxAgentKey = 200 // bytes
)

// Agent is the part of a Purse that may be handed to an agent which is not trusted.
// It spends within the policy, presents income and stops itself. It cannot resume,
// add capital, record what the chain does not show, or change a limit.
//
// Its keys have a namespace of their own, so it can neither see nor close anyone
// else's holds. Each error of its methods is a [*Refusal].
//
// What a call off the chain costs is still the agent's word: nothing here can check it.
type Agent struct{ purse *Purse }

// Agent fails unless the Purse has a wallet, books and a policy with a WindowCap.
func (p *Purse) Agent() (*Agent, error) {
	if _, err := p.engine(); err != nil {
		return nil, err
	}
	if !p.parts.Policy.WindowCap.Valid {
		return nil, ErrNoCap
	}
	return &Agent{p}, nil
}

// storedKey is the agent's key as the books have it.
func storedKey(key string) (string, error) {
	if strings.TrimSpace(key) == "" || len(key) > maxAgentKey {
		return "", badRequest("a key is text of 1 to %d bytes", maxAgentKey)
	}
	request := spend.Request{Key: agentPrefix + key}
	if err := request.Validate(); err != nil {
		return "", badRequest("%v", err)
	}
	return request.Key, nil
}

// storedRequest is the agent's request as the books have it.
func storedRequest(r spend.Request) (_ spend.Request, err error) {
	r.Key, err = storedKey(r.Key)
	if err != nil {
		return r, err
	}
	if err := r.Validate(); err != nil {
		return r, badRequest("%v", err)
	}
	return r, nil
}

// underAgentsKey is h with the key that the agent gave it.
func underAgentsKey(h spend.Hold) spend.Hold {
	h.Key = strings.TrimPrefix(h.Key, agentPrefix)
	return h
}

// shownToAgent also leaves out the signature, and the note, which may quote any error.
func shownToAgent(h spend.Hold) spend.Hold {
	h.Note = ""
	return underAgentsKey(h.WithoutSignedBytes())
}

// Reserve is [Purse.Reserve], for an amount above zero. It is rounded up to a millionth.
func (a *Agent) Reserve(ctx context.Context, request spend.Request) (spend.Hold, error) {
	request, err := storedRequest(request)
	if err != nil {
		return spend.Hold{}, err
	}
	if !request.Amount.IsPositive() { // which no limit would apply to
		return spend.Hold{}, badRequest("the amount must be above 0")
	}
	request.Amount = request.Amount.RoundCeil(6)
	hold, err := a.purse.Reserve(ctx, request)
	if errors.Is(err, ErrReservedBefore) {
		return spend.Hold{}, refusalOn(hold, ReservedBefore, "that key was reserved before, and is %s: do not make the call again", hold.State)
	}
	if err != nil {
		return spend.Hold{}, a.refusePayment(ctx, paymentOf(request), err)
	}
	return shownToAgent(hold), nil
}

func paymentOf(r spend.Request) guard.Payment {
	return guard.Payment{Payee: r.Payee, Source: r.Source, Amount: r.Amount}
}

// Settle is [Purse.Settle] for a call that the agent reserved.
func (a *Agent) Settle(ctx context.Context, key string, cost decimal.Decimal) (spend.Hold, error) {
	stored, err := storedKey(key)
	if err != nil {
		return spend.Hold{}, err
	}
	if ledger.CheckAmount(cost) != nil || cost.IsNegative() {
		return spend.Hold{}, badRequest("the cost is negative or out of range")
	}
	ctx, cancel := grace.Extend(ctx, closeGrace) // it has happened, even if the agent has gone
	defer cancel()
	hold, err := a.purse.Settle(ctx, stored, cost)
	if err == nil {
		return shownToAgent(hold), nil
	}
	if _, refused := a.openCall(ctx, key); refused != nil {
		return spend.Hold{}, refused
	}
	return spend.Hold{}, a.refuse(ctx, err)
}

// Release gives up the hold of a call that the agent reserved and did not make. It
// never releases a purchase.
func (a *Agent) Release(ctx context.Context, key string) (spend.Hold, error) {
	hold, err := a.openCall(ctx, key)
	if hold.Kind == spend.Call && hold.State == spend.Released {
		return hold, nil
	}
	if err != nil {
		return spend.Hold{}, err
	}
	hold, err = a.purse.Release(ctx, agentPrefix+key)
	if err != nil {
		return spend.Hold{}, a.refuse(ctx, err)
	}
	return shownToAgent(hold), nil
}

// openCall is Hold, and also refuses one that the agent may not close.
func (a *Agent) openCall(ctx context.Context, key string) (spend.Hold, error) {
	hold, err := a.Hold(ctx, key)
	switch {
	case err != nil:
		return hold, err
	case hold.Kind != spend.Call:
		return hold, refusalOn(hold, NotACall, "that key is a purchase's, and only the chain can close it")
	case !hold.Open():
		return hold, refusalOn(hold, HoldClosed, "that hold was %s before, at a cost of %s USDC", hold.State, hold.Cost)
	}
	return hold, nil
}

// Hold is the agent's call or purchase with that key, as the books have it.
func (a *Agent) Hold(ctx context.Context, key string) (spend.Hold, error) {
	stored, err := storedKey(key)
	if err != nil {
		return spend.Hold{}, err
	}
	v, err := a.purse.journal.Read(ctx, spend.Query{Account: a.purse.account, Keys: []string{stored}})
	if err != nil {
		return spend.Hold{}, a.refuse(ctx, err)
	}
	hold, found := v.Holds[stored]
	if !found {
		return spend.Hold{}, &Refusal{Reason: NoSuchHold, Message: "no hold of yours has that key"}
	}
	return shownToAgent(hold), nil
}

// OpenHolds lists the agent's calls and purchases whose money may yet leave, oldest first.
func (a *Agent) OpenHolds(ctx context.Context) (own []spend.Hold, _ error) {
	holds, err := holdsIn(ctx, a.purse.journal, true, func(account chain.Account) bool { return account == a.purse.account })
	if err != nil {
		return nil, a.refuse(ctx, err)
	}
	for _, h := range holds {
		if strings.HasPrefix(h.Key, agentPrefix) {
			own = append(own, shownToAgent(h))
		}
	}
	return own, nil
}

// Stop turns the kill switch on, and tells the owner, who alone can resume. A
// switch that is on already keeps its note.
func (a *Agent) Stop(ctx context.Context, reason string) error {
	const maxRunes = 500
	p := a.purse
	ctx, cancel := grace.Extend(ctx, closeGrace)
	defer cancel()
	if state, err := p.killSwitch.Read(ctx); err == nil && state.On {
		return nil
	}
	// In quotes, so that the agent's words cannot pass for ours in a notice.
	if err := p.stop(ctx, "the agent", fmt.Sprintf("%q", safetext.Clip(reason, maxRunes))); err != nil {
		return a.refuse(ctx, err)
	}
	if v := p.mayWake(ctx); !v.Allowed {
		p.tellOfHalt(ctx, p.Wallet(), v)
	}
	return nil
}
