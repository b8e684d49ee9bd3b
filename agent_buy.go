package wakepurse

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/x402"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// Sign is the signer of an x402 client. It reserves the draft's value, and gives the
// 65 bytes R, S and V. [spend.Engine.Sign] says what it refuses. The cost is booked
// by the first wake after the seller has taken it.
func (a *Agent) Sign(ctx context.Context, d spend.Draft) (signature []byte, _ error) {
	_, err := a.purse.purchase(ctx, debt.DraftPrefix+safetext.Clip(d.Nonce, maxAgentKey), func(e *spend.Engine) (hold spend.Hold, err error) {
		signature, hold, err = e.Sign(ctx, d)
		return hold, err
	})
	if err != nil {
		return nil, a.refusePayment(ctx, guard.Payment{Payee: d.To, Source: d.Source, Amount: d.Value.USDC()}, err)
	}
	return signature, nil
}

// Transport is [Purse.Transport] for the agent. It needs no Max, since the cap limits
// each request too. A failure to pay is a [*Refusal]; any other error is the Base's.
func (a *Agent) Transport(options x402.Options) http.RoundTripper {
	return agentsTransport{a, x402.NewTransport(agentsBuyer{a}, options)}
}

type agentsTransport struct {
	agent  *Agent
	paying http.RoundTripper
}

func (t agentsTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	reply, err := t.paying.RoundTrip(req)
	unpaid, ok := errors.AsType[*x402.Error](err)
	if !ok {
		return reply, err
	}
	hold := shownToAgent(unpaid.Hold)
	r := &Refusal{Reason: unpaid.Reason, cause: err}
	switch unpaid.Reason {
	case x402.AlreadyPaid:
		r.Message = "that key's purchase is paid, and its reply is not kept: " + describe.Purchase(hold)
	case x402.KeyUsedUp:
		r.Message = "that key's purchase ended with nothing paid, so buying it now takes a new key"
	case x402.NoReply:
		r.Message = "the payment was sent, and the seller's reply was lost: " + describe.Purchase(hold)
	default:
		r = t.agent.refuse(req.Context(), unpaid.Err)
	}
	r.Hold = hold
	return nil, r
}

// agentsBuyer is an x402.Payer whose keys are in the agent's namespace.
type agentsBuyer struct{ agent *Agent }

func (b agentsBuyer) Wallet() (x402.Wallet, error) {
	p := b.agent.purse
	wallet, err := buyer{p}.Wallet()
	if !wallet.MaxSingle.Valid {
		wallet.MaxSingle = p.parts.Policy.WindowCap
	}
	return wallet, err
}

func (b agentsBuyer) Authorize(ctx context.Context, request spend.Request) (spend.Hold, error) {
	request.Key = cmp.Or(request.Key, "x402/"+strings.ToLower(rand.Text()))
	request, err := storedRequest(request)
	if err != nil {
		return spend.Hold{}, err
	}
	hold, err := buyer{b.agent.purse}.Authorize(ctx, request)
	if _, refused := errors.AsType[*spend.RefusedError](err); refused {
		err = b.agent.refusePayment(ctx, paymentOf(request), err)
	}
	return underAgentsKey(hold), err
}

func (b agentsBuyer) CheckPurchase(ctx context.Context, key string, said spend.SellerSaid) (spend.Hold, error) {
	stored, err := storedKey(key)
	if err != nil {
		return spend.Hold{}, err
	}
	hold, err := buyer{b.agent.purse}.CheckPurchase(ctx, stored, said)
	return underAgentsKey(hold), err
}
