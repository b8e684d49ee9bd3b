package wakepurse

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/wakepurse/wakepurse/chain/spend"
)

// settledPayouts yields the USDC that has left with no line in the ledger: the
// wallet's, or with no wallet, everyone's. Other tools' payouts from the given
// wallets are among them, whether or not the journal has them yet.
func (p *Purse) settledPayouts(ctx context.Context, wallets []string) iter.Seq2[spend.Hold, error] {
	return func(yield func(spend.Hold, error) bool) {
		unadopted, err := p.unadoptedPayouts(ctx, wallets)
		if err != nil {
			yield(spend.Hold{}, err)
			return
		}
		for h, err := range p.journal.Holds(ctx, true) {
			if err != nil {
				yield(spend.Hold{}, err)
				return
			}
			covered := h.Account == p.account || p.Wallet() == "" && h.Asset == p.account.Asset
			if !covered || h.State != spend.Settled || h.Kind.InLedger() {
				continue
			}
			delete(unadopted, h.Key) // another process may have adopted it meanwhile
			if !yield(h, nil) {
				return
			}
		}
		inOrder := func(a, b spend.Hold) int { return cmp.Or(a.ClosedAt.Compare(b.ClosedAt), cmp.Compare(a.Key, b.Key)) }
		for _, h := range slices.SortedFunc(maps.Values(unadopted), inOrder) {
			if !yield(h, nil) {
				return
			}
		}
	}
}

// unadoptedPayouts is other tools' payouts that the journal lacks, by key. It stores nothing.
func (p *Purse) unadoptedPayouts(ctx context.Context, wallets []string) (map[string]spend.Hold, error) {
	payouts := map[string]spend.Hold{}
	for _, wallet := range wallets {
		if wallet == "" {
			continue
		}
		account := p.account
		account.Wallet = wallet
		journal := &preview{Store: p.parts.Journal}
		if err := p.adopt(ctx, &spend.Engine{Store: journal, Account: account}); err != nil {
			return nil, err
		}
		for _, h := range journal.payouts {
			payouts[h.Key] = h
		}
	}
	return payouts, nil
}
