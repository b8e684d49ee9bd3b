package moneycmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/settings"
)

func examineBalance(ctx context.Context, p *money.Purse) app.Finding {
	backing, err := p.Backing(ctx)
	if err == nil && backing.Short().IsPositive() {
		return app.Finding{
			Check:  "balance",
			Detail: fmt.Sprintf("the wallet has %s USDC, and its verified income less all costs and payouts is %s: %s is missing", backing.Balance, backing.Least, backing.Short()),
			Fix:    "look up the wallet's transfers, since its key may be stolen. Record what left as a cost with `wakepurse ledger record`, unless `wakepurse reconcile` lists it",
		}
	}
	return app.Found("balance", "the wallet holds at least its verified income less all costs and payouts", err, "correct what it names")
}

func examineReconciling(ctx context.Context, p *money.Purse) app.Finding {
	const check = "reconcile"
	report, err := p.Reconciled(ctx)
	notStarted := errors.Is(err, reconcile.ErrNotStarted)
	if notStarted {
		err = nil
	}
	switch err := cmp.Or(p.Broken.OwnWallets, p.Broken.Reconciling, err); {
	case err != nil:
		return app.Found(check, "", err, "correct what it names")
	case notStarted:
		return app.Finding{Check: check, Detail: "not started, so no sale or theft is noticed", Next: "`wakepurse reconcile` starts to compare the books with the chain"}
	case report.Missing().IsPositive():
		return app.Finding{Check: check, Detail: fmt.Sprintf("%s USDC left unexplained", report.Missing()), Fix: "`wakepurse reconcile` lists it"}
	}
	return app.Finding{Check: check, Detail: fmt.Sprintf("nothing was missing at %s, and %d inflows were unexplained", report.Time.Format(time.RFC3339), len(report.Unexplained))}
}

// examineLogs has no Fix: books that are fed by claims need no logs.
func examineLogs(ctx context.Context, p *money.Purse, node chain.History) app.Finding {
	advice := fmt.Sprintf("set %s to one that serves eth_getLogs for thousands of blocks at once, as a provider's paid plan or a node of your own does", settings.RPCURL)
	blocks, err := reconcile.LogRange(ctx, node, p.Wallet())
	finding := app.Finding{Check: "logs", Detail: "the endpoint serves logs, so reconciling can find sales"}
	switch {
	case err != nil:
		finding.Detail = fmt.Sprintf("the endpoint cannot find sales, since it serves no logs (%v). Only income that is presented is booked. To find the rest, %s", err, advice)
	case blocks > 0:
		const blocksInADay = 432_000 // on Base
		finding.Detail = fmt.Sprintf("the endpoint serves the logs of about %d blocks at once, so finding sales on Base takes %d calls a day, within %s for each wake. For fewer, %s",
			blocks, blocksInADay/blocks, settings.ReconcileCalls.Key, advice)
	}
	return finding
}
