package money

import (
	"errors"
	"fmt"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
)

// ownWallets fails on one that is mistyped, whose money would pass for income. A bad
// creator's wallet is left to UBI, which names it and pays nobody.
func ownWallets(v *settings.Values) (wallets []string, _ error) {
	for _, text := range v.List(settings.OwnWallets) {
		address, err := chain.ParseAddress(text)
		if err != nil {
			return nil, fmt.Errorf("%s has %.50q, which is %w", settings.OwnWallets, safetext.HideKeys(text), err)
		}
		wallets = append(wallets, address)
	}
	if creator, err := chain.ParseAddress(v.Get(settings.UBICreator)); err == nil {
		wallets = append(wallets, creator)
	}
	return wallets, v.RefuseStrays(settings.OwnWallets)
}

func reconciling(v *settings.Values) (options reconcile.Options, _ error) {
	const leastCalls, mostCalls = 10, 1_000_000
	var errs [4]error
	options.StartUnasked, errs[0] = v.Bool(settings.ReconcileStart)
	options.StopOnOutflow, errs[1] = v.Bool(settings.ReconcileStop)
	options.MaxCalls, errs[2] = v.Int(settings.ReconcileCalls, leastCalls, mostCalls)
	options.Dust.Decimal, errs[3] = amount(v, settings.ReconcileDust)
	options.Dust.Valid = true
	return options, errors.Join(errors.Join(errs[:]...), v.RefuseStrays(settings.Reconciling...))
}
