package spend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/chain"
)

// payment is the attempts of one hold of which at most one can pay.
type payment struct {
	key      string
	attempts []chain.Attempt
	evidence chain.Evidence
}

func (p payment) newest() chain.Attempt { return p.attempts[len(p.attempts)-1] }

// retired reports whether p is a plain transfer that is no longer sent.
func (p payment) retired() bool { return p.newest().Dead && p.newest().Authorization == nil }

// nonce is the wallet's nonce of the newest attempt, or 0 if it has none.
func (p payment) nonce() uint64 { return *cmp.Or(p.newest().Nonce, new(uint64)) }

// payments is what to ask the chain about h, oldest first. Ordinarily that is one
// payment. A plain transfer that was signed anew has one for each nonce, since a
// reorg can put back a transaction that was taken for dead.
func (h Hold) payments() (payments []payment) {
	if h.authorized() {
		return []payment{{key: h.Key, attempts: h.Attempts}}
	}
	for _, a := range h.Attempts {
		if a.Authorization != nil || a.Dead && a.Nonce == nil {
			continue // it has expired, which no reorg undoes
		}
		if n := len(payments); n == 0 || !samePayment(payments[n-1].newest(), a) {
			payments = append(payments, payment{key: h.Key})
		}
		last := &payments[len(payments)-1]
		last.attempts = append(last.attempts, a)
	}
	return payments
}

func samePayment(a, b chain.Attempt) bool {
	sameNonce := a.Nonce == nil || b.Nonce == nil || *a.Nonce == *b.Nonce
	return sameNonce && a.Dead == b.Dead
}

// finding is what the evidence on all of a hold's payments comes to.
type finding struct {
	chain.Evidence
	// ofRetired says that a plain transfer which is no longer sent is Absent. It
	// can land until its nonce is used, and until then nothing else may be sent.
	ofRetired bool
	nonce     uint64
}

// probe asks the chain about each hold that was signed, and returns the findings by key.
func (r *run) probe(ctx context.Context, holds []Hold) (map[string]finding, error) {
	var payments []payment
	for _, h := range holds {
		payments = append(payments, h.payments()...)
	}
	findings := map[string]finding{}
	if len(payments) == 0 {
		return findings, nil
	}
	slices.SortStableFunc(payments, func(a, b payment) int { return cmp.Compare(a.nonce(), b.nonce()) })
	asked := make([][]chain.Attempt, len(payments))
	for i, p := range payments {
		asked[i] = p.attempts
	}
	answers := r.Rail.Probe(ctx, asked)
	if len(answers) != len(payments) {
		return nil, fmt.Errorf("the rail gave %d answers about %d payments", len(answers), len(payments))
	}
	byKey := map[string][]payment{}
	for i, p := range payments {
		p.evidence = answers[i]
		if p.retired() && !p.evidence.Rechecked {
			p.evidence = chain.Evidence{Outcome: chain.Dead}
		}
		byKey[p.key] = append(byKey[p.key], p)
	}

	// A payment that cannot be traced must not end the wait for one that can.
	anyAwaited := slices.ContainsFunc(answers, func(e chain.Evidence) bool { return e.Outcome == chain.Absent })
	for _, h := range holds {
		if byKey[h.Key] == nil {
			continue
		}
		f := weigh(h, byKey[h.Key])
		findings[h.Key] = f
		switch {
		case f.Err != nil:
			r.problems[h.Key] = f.Err
			r.railFailed = r.railFailed || !anyAwaited
		case f.Outcome == chain.Included && f.Detail != "":
			r.block(errors.New(f.Detail), h)
		case f.Outcome == chain.Included:
			r.block(ErrNotFinal, h)
		}
	}
	return findings, nil
}

// weigh makes one finding of a hold's payments. It is paid if any of them is, and
// is signed anew only if all are dead.
func weigh(h Hold, payments []payment) finding {
	var paid, undecided []payment
	for _, p := range payments {
		switch e := p.evidence; {
		case e.Outcome == chain.Confirmed:
			paid = append(paid, p)
		case e.Outcome == chain.Dead:
		case e.Outcome == chain.Reverted && e.Final && p.newest().Dead:
		case e.Err != nil && p.newest().Dead && len(h.live()) > 0: // it has no receipt, and a pruned node knows no more
		default:
			undecided = append(undecided, p)
		}
	}
	switch {
	case paid != nil:
		return weighPaid(h, paid, undecided)
	case undecided == nil:
		f := finding{Evidence: payments[len(payments)-1].evidence}
		f.Outcome = chain.Dead
		return f
	}
	first := undecided[0]
	f := finding{Evidence: first.evidence, nonce: first.nonce()}
	f.ofRetired = first.retired() && f.Outcome == chain.Absent
	if first.retired() && f.Outcome == chain.Reverted {
		f.Evidence = chain.Evidence{Outcome: chain.Included} // a reorg could make it succeed
	}
	return f
}

func weighPaid(h Hold, paid, undecided []payment) finding {
	f := finding{Evidence: paid[0].evidence}
	mayLandToo := slices.ContainsFunc(undecided, func(p payment) bool { return p.evidence.Err == nil })
	f.Final = f.Final && !mayLandToo
	for _, also := range paid[1:] {
		f.Final = f.Final && also.evidence.Final
		f.Amount = decimal.NewNullDecimal(h.Amount.Mul(decimal.NewFromInt(int64(len(paid)))))
		f.Detail = "it was paid again, by " + also.evidence.ID + ": a reorg put back a transaction that had been taken for dead"
	}
	return f
}
