// Package inflow reads what a transaction brought into a wallet, and finds the
// ledger line that books each part. Claims and reconciling both go through it, so
// that they book a transfer under the same identity, and therefore once.
package inflow

import (
	"slices"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/ledger"
)

// Kind is what the chain alone shows an inflow to be.
type Kind int

const (
	Other   Kind = iota // worth nothing until it is claimed or explained
	Sale                // by an authorization that someone other than the payer submitted
	Deposit             // from one of the owner's wallets
)

// Inflow is USDC that came in.
type Inflow struct {
	Tx string
	// Transfer is as in ledger.Entry: 0 for all that Tx brought, or else its place
	// among several.
	Transfer int
	Block    uint64
	Payer    string // empty if there are several
	Amount   chain.Units
	Kind     Kind
}

// Of lists what the transaction tx brought to wallet. All addresses are in lower case.
//
// Each transfer is an inflow of its own, unless the transaction is an exchange: then
// there is one, of what strangers sent less what went out for it.
func Of(r chain.Receipt, tx, wallet string, ownWallets []string) []Inflow {
	var all []Inflow
	for _, t := range incoming(r, wallet) {
		in := Inflow{Tx: tx, Transfer: len(all) + 1, Block: r.Block, Payer: t.From, Amount: t.Amount}
		switch {
		case slices.Contains(ownWallets, t.From):
			in.Kind = Deposit
		case t.Nonce != "" && r.Sender != "" && r.Sender != t.From:
			in.Kind = Sale
		}
		all = append(all, in)
	}
	if given := exchanged(r, wallet); given > 0 {
		return lessExchanged(all, given)
	}
	if len(all) == 1 {
		all[0].Transfer = 0
	}
	return all
}

func incoming(r chain.Receipt, wallet string) []chain.Transfer {
	return slices.DeleteFunc(slices.Clone(r.Transfers), func(t chain.Transfer) bool {
		return !r.Success || t.To != wallet || t.From == wallet || t.Amount == 0
	})
}

// exchanged is what left wallet in exchange for what came in, as in a swap. An
// authorization is a payment of its own, which a batch may carry beside a sale. So
// it is part of an exchange only if it went to a payer, and no hold can have made it.
func exchanged(r chain.Receipt, wallet string) (given chain.Units) {
	payers := map[string]bool{}
	for _, t := range incoming(r, wallet) {
		payers[t.From] = true
	}
	for _, t := range r.Transfers {
		leaves := t.From == wallet && t.To != wallet
		if leaves && len(payers) > 0 && (t.Nonce == "" || payers[t.To] && !debt.IsDerived(t.Nonce)) {
			given += t.Amount
		}
	}
	return given
}

// Outgoing is what left wallet, less what came back for it in an exchange.
func Outgoing(r chain.Receipt, wallet string) (out chain.Units) {
	for _, t := range r.Transfers {
		if r.Success && t.From == wallet && t.To != wallet {
			out += t.Amount
		}
	}
	var in chain.Units
	for _, t := range incoming(r, wallet) {
		in += t.Amount
	}
	return out - min(exchanged(r, wallet), in)
}

func lessExchanged(all []Inflow, given chain.Units) []Inflow {
	all = slices.DeleteFunc(all, func(in Inflow) bool { return in.Kind == Deposit })
	if Total(all) <= given {
		return nil
	}
	net := Inflow{Tx: all[0].Tx, Block: all[0].Block, Payer: all[0].Payer, Amount: Total(all) - given}
	if slices.ContainsFunc(all, func(in Inflow) bool { return in.Payer != net.Payer }) {
		net.Payer = ""
	}
	return []Inflow{net}
}

// Total is the sum of the amounts.
func Total(all []Inflow) (total chain.Units) {
	for _, in := range all {
		total += in.Amount
	}
	return total
}

// Income is e as the line that books in as income. It keeps e's wallet, source,
// task, wake, time and cost.
func (in Inflow) Income(e ledger.Entry) ledger.Entry {
	e = in.Proving(e)
	e.Earn = e.Moved
	if !ledger.IsSwap(e.Source) {
		e.Origin = ledger.External
	}
	return e
}

// Proving is e with the proof of in, and no amount that counts.
func (in Inflow) Proving(e ledger.Entry) ledger.Entry {
	e.Tx = in.Tx
	e.Transfer = in.Transfer
	e.Status = ledger.StatusSuccess
	e.Block = in.Block
	e.Payer = in.Payer
	e.Moved = in.Amount.USDC()
	return e
}
