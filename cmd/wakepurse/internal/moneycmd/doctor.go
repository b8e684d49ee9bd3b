package moneycmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/evm"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/plain"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ubi"
)

func doctor(ctx context.Context, a *app.App) []app.Finding {
	p, err := money.Open(ctx, a.Values)
	if err == nil {
		defer p.Close()
		err = p.Broken.Books
	}
	if err != nil {
		return []app.Finding{app.Found("books", "", err, fmt.Sprintf("check %s and %s", settings.EnvFile, settings.Database))}
	}
	var findings []app.Finding
	if p.Books.DB != nil {
		findings = append(findings, app.Finding{Check: "database", Detail: "connected, and its schema is current"})
	}
	if _, err := os.Stat(p.Values.Get(settings.EnvFile)); err == nil {
		findings = append(findings, app.Private("env file", p.Values.Get(settings.EnvFile)))
	}
	overview := p.Overview(ctx)
	wallet, v := overview.Wallet, overview.Guard
	switch {
	case !v.Allowed:
		findings = append(findings, app.Finding{Check: "guard", Detail: fmt.Sprintf("HALT: %s: %s", v.Reason, v.Detail), Fix: cmp.Or(v.Remedy, "correct what it names")})
	case wallet == "":
		findings = append(findings, app.Finding{Check: "earning", Detail: "no wallet is set, so a wake neither earns nor pays", Next: "`wakepurse wallet new` makes the agent's wallet"})
	default:
		findings = append(findings, app.Finding{Check: "guard", Detail: fmt.Sprintf("%s is solvent, and the kill switch is off", wallet)})
	}
	if wallet == "" {
		if err := errors.Join(p.Broken.Reserve, p.Broken.Spending); err != nil {
			findings = append(findings, app.Found("settings", "", err, "correct what it names"))
		}
		return findings
	}
	if path := money.KeyFile(p.Values); path != "" {
		findings = append(findings, app.Private("key file", path))
	}
	findings = append(findings, examineCap(overview))
	if p.Books.DB == nil {
		findings = append(findings, app.Writable("ledger", p.Books.LedgerFile), app.Writable("UBI ledger", p.Books.UBILedger))
	}
	holds, err := p.Holds(ctx, true)
	fix := "correct what it names; an older copy of the journal would pay again what was paid since"
	if errors.Is(err, journal.ErrMoved) {
		fix = fmt.Sprintf("set %s to that database", settings.Database)
	}
	findings = append(findings, app.Found("spend journal", fmt.Sprintf("%d open holds", len(holds)), err, fix))
	return append(findings, examineChain(ctx, p, overview)...)
}

func examineCap(o wakepurse.Overview) app.Finding {
	if !o.Cap.Valid {
		return app.Finding{Check: "cap", Detail: "none, so the agent may spend all that it has", Next: fmt.Sprintf("set %s to the most that may leave in a day", settings.WindowCap)}
	}
	return app.Finding{Check: "cap", Detail: fmt.Sprintf("%s USDC in %s", o.Cap.Decimal, plain.Span(time.Duration(o.Window)*time.Second))}
}

// needed is the Finding of the first need that has one of those reasons, or else fine.
func needed(o wakepurse.Overview, fine app.Finding, reasons ...guard.Reason) app.Finding {
	for _, need := range o.NeedsYou {
		if slices.Contains(reasons, need.Reason) {
			trouble, advice, _ := strings.Cut(strings.TrimSuffix(need.Text, "."), ". ")
			return app.Finding{Check: fine.Check, Detail: trouble, Fix: fmt.Sprintf("%s: `%s`", advice, need.Command)}
		}
	}
	return fine
}

func examineChain(ctx context.Context, p *money.Purse, overview wakepurse.Overview) []app.Finding {
	wallet := p.Wallet()
	terms, err := money.Terms(p.Values)()
	var plan ubi.Plan
	if err == nil {
		plan, err = ubi.Split(0, wallet, terms)
	}
	pays := plan.Recipients > 0 || terms.CreatorBPS > 0
	findings := []app.Finding{app.Found("UBI", fmt.Sprintf("%s%% is shared with %s", decimal.New(int64(terms.ShareBPS), -2), plain.Count(plan.Recipients, "recipient")), err,
		"correct what it names; income stays owed until then")}
	if _, hasKey, _ := money.Address(p.Values); !hasKey && pays {
		findings = append(findings, app.Finding{Check: "key", Detail: "UBI has recipients, and no key is set", Fix: "set " + p.Values.Get(settings.KeyVar) + " or " + settings.KeyFile.String()})
	}
	if err := cmp.Or(p.Broken.Reserve, p.Broken.Spending, p.Broken.Rail, p.Broken.UBI); err != nil {
		return append(findings, app.Found("settings", "", err, "correct what it names"))
	}
	client, err := money.Client(p.Values)
	var balance chain.Units
	if err == nil {
		balance, err = client.Balance(ctx, wallet, 0)
	}
	findings = append(findings, app.Found("chain", fmt.Sprintf("the node answers, with chain id %s", p.Values.Get(settings.ChainID)), err,
		fmt.Sprintf("check %s, %s and %s", settings.RPCURL, settings.ChainID, settings.Token)))
	if err != nil {
		return findings
	}
	findings = append(findings, examineSending(ctx, p, client)...)
	funds := app.Finding{Check: "funds", Detail: fmt.Sprintf("the wallet has %s USDC", balance.USDC())}
	if balance == 0 { // a slow node leaves the overview without the balance
		funds.Fix = "send USDC to " + wallet
	}
	gas := app.Finding{Check: "gas", Detail: "none is needed, since there is nobody to pay UBI to"}
	if pays {
		wei, err := client.GasBalance(ctx, wallet)
		gas = app.Found("gas", wei.Shift(-18).String()+" ETH", err, "check "+settings.RPCURL.String())
	}
	return append(findings,
		examineBalance(ctx, p), needed(overview, funds, wakepurse.WalletIsEmpty, wakepurse.UnbookedMoney), needed(overview, gas, wakepurse.GasIsLow),
		examineReconciling(ctx, p), examineLogs(ctx, p, client))
}

// examineSending says how transfers are sent, and whether they can become final.
func examineSending(ctx context.Context, p *money.Purse, client *evm.Client) []app.Finding {
	block, err := client.Finalized(ctx)
	findings := []app.Finding{app.Found("finality", fmt.Sprintf("the node's finalized block is %d", block), err,
		fmt.Sprintf("set %s to a node that has a finalized block; until then no transfer leaves the cap's window, and UBI on profit stops after one payout", settings.RPCURL))}
	signer, _ := money.Signer(p.Values) // the guard's finding names a bad key
	if signer == nil {
		return findings
	}
	whyPlain, err := client.WhyPlain(ctx, signer)
	how := "EIP-3009 authorizations, so the token itself refuses a second payment of any debt"
	if whyPlain != "" {
		how = "plain transfers, since " + whyPlain + "; only the books keep a debt from being paid twice, so back them up"
	}
	return append(findings, app.Found("transfers", how, err, "correct what it names"))
}
