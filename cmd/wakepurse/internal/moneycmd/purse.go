package moneycmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/evm"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/stores"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

const ubiLedgerName = "ubi-ledger.jsonl"

// purse wires the settings to the books, the wallet and the chain. Each part is
// made when it is asked for, so a bad setting stops only what needs it.
type purse struct {
	*app.App
	*stores.Set
	sandbox *sandbox.Chain // in place of Base, in a sandbox wake
	warned  map[string]bool
}

// withPurse runs do on the books. ledgerPath, unless empty, beats the setting.
func withPurse(ctx context.Context, a *app.App, ledgerPath string, do func(*purse) error) error {
	p, err := openPurse(ctx, a, ledgerPath)
	if err != nil {
		return err
	}
	defer p.Close()
	return do(p)
}

func openPurse(ctx context.Context, a *app.App, ledgerPath string) (*purse, error) {
	a, err := withEnvFile(a)
	if err != nil {
		return nil, err
	}
	hideKeys(a)
	set, err := stores.Open(ctx, a, ledgerPath)
	if err != nil {
		return nil, err
	}
	return &purse{App: a, Set: set, warned: map[string]bool{}}, nil
}

func hideKeys(a *app.App) {
	for _, secret := range []string{a.Getenv(a.Get(settings.KeyVar)), a.Get(settings.DefaultKey)} {
		a.Hide(strings.TrimPrefix(strings.TrimSpace(secret), "0x"))
	}
}

// configured reports whether the user has named a wallet in any way.
func (p *purse) configured() bool {
	return p.Getenv(p.Get(settings.KeyVar)) != "" || p.IsSet(settings.KeyVar) || p.IsSet(settings.KeyFile) || p.IsSet(settings.WalletAddress)
}

// signer is nil if no key is set.
func (p *purse) signer() (evm.Signer, error) {
	from, key := p.Get(settings.KeyVar), p.Getenv(p.Get(settings.KeyVar))
	if _, err := evm.ParseKey(from); err == nil {
		return nil, fmt.Errorf("%s holds a key; it takes the name of the variable that does", settings.KeyVar)
	}
	if strings.TrimSpace(key) == "" {
		if !p.IsSet(settings.KeyFile) {
			return nil, nil
		}
		if _, err := evm.ParseKey(p.Raw(settings.KeyFile)); err == nil {
			return nil, fmt.Errorf("%s holds a key; it takes the path of a file", settings.KeyFile)
		}
		data, err := disk.ReadText(p.Get(settings.KeyFile), 4096)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", settings.KeyFile, err)
		}
		from, key = p.Get(settings.KeyFile), string(data)
		p.Hide(strings.TrimPrefix(strings.TrimSpace(key), "0x"))
	}
	signer, err := evm.ParseKey(key)
	if err != nil {
		return nil, fmt.Errorf("%s is %w", from, err)
	}
	return signer, nil
}

// wallet is the agent's address. Its error is a missing-wallet HALT.
func (p *purse) wallet() (string, error) {
	missing := func(format string, args ...any) (string, error) {
		return "", &spend.RefusedError{Verdict: guard.Verdict{Reason: guard.MissingWallet, Detail: fmt.Sprintf(format, args...)}}
	}
	signer, err := p.signer()
	if err != nil {
		return missing("%v", err)
	}
	if !p.IsSet(settings.WalletAddress) {
		if signer == nil {
			return missing("no wallet is set; put its private key in %s, or its address in %s", p.Get(settings.KeyVar), settings.WalletAddress)
		}
		return signer.Address(), nil
	}
	address, err := chain.ParseAddress(p.Get(settings.WalletAddress))
	if err != nil {
		return missing("%s is %v", settings.WalletAddress, err)
	}
	if signer != nil && signer.Address() != address {
		return missing("%s is %s, and the key is that of %s", settings.WalletAddress, address, signer.Address())
	}
	return address, nil
}

// walletOr is the given wallet, or else the agent's.
func (p *purse) walletOr(given string) (string, error) {
	if given != "" {
		return given, nil
	}
	return p.wallet()
}

func (p *purse) books() (earn.Books, error) {
	b := earn.Books{Ledger: p.Ledger, Switch: p.Switch, StopOnSourceHalt: p.IsSet(settings.KillSwitch), Sources: p.List(settings.Sources), Now: p.Now}
	check, err := p.Bool(settings.IdentityCheck)
	if check {
		b.Environ = os.Environ()
	}
	var reserveErr error
	b.Reserve, reserveErr = amountOf(p.App, settings.Reserve)
	return b, errors.Join(err, reserveErr)
}

func (p *purse) chainID() (uint64, error) {
	if p.InSandbox {
		return sandbox.ChainID, nil
	}
	id, err := p.Int(settings.ChainID, 1, math.MaxInt32)
	return uint64(id), err
}

func (p *purse) client() (*evm.Client, error) {
	return p.clientAt(chain.Finality(strings.ToLower(p.Get(settings.Finality))))
}

func (p *purse) clientAt(level chain.Finality) (*evm.Client, error) {
	id, err := p.chainID()
	if err != nil {
		return nil, err
	}
	return evm.New(evm.Config{URL: p.Get(settings.RPCURL), ChainID: id, Token: p.Get(settings.Token), Finality: level})
}

func (p *purse) reader() (chain.Reader, error) {
	if p.sandbox != nil {
		return p.sandbox, nil
	}
	return p.client()
}

func (p *purse) policy() (policy guard.Policy, err error) {
	var errs [4]error
	policy.Payees = p.List(settings.Payees)
	policy.Reserve, errs[0] = amountOf(p.App, settings.Reserve)
	policy.MaxSingle, errs[1] = limitOf(p.App, settings.MaxSingle)
	policy.WindowCap, errs[2] = limitOf(p.App, settings.WindowCap)
	policy.Window, errs[3] = p.Duration(settings.Window)
	if err := errors.Join(errs[:]...); err != nil {
		return policy, err
	}
	return policy, policy.Validate()
}

// engine has no rail. If claim is set, the caller may write to the journal.
func (p *purse) engine(ctx context.Context, wallet string, claim bool) (*spend.Engine, error) {
	id, err := p.chainID()
	if err != nil {
		return nil, err
	}
	e := &spend.Engine{Account: chain.USDC(id, ledger.WalletKey(wallet))}
	if e.Policy, err = p.policy(); err != nil {
		return nil, err
	}
	if e.Wait, err = p.Duration(settings.Wait); err != nil {
		return nil, err
	}
	e.Wait = max(e.Wait, time.Nanosecond) // to the engine, zero means its default
	e.Store, err = p.Journal(ctx, claim)
	return e, err
}

func (p *purse) rail(wallet string) (chain.Rail, error) {
	if p.sandbox != nil {
		return p.sandbox.Rail(wallet), nil
	}
	client, err := p.client()
	if err != nil {
		return nil, err
	}
	signer, err := p.signer()
	if err != nil || signer == nil {
		return client.Watch(wallet), err
	}
	gwei, err := amountOf(p.App, settings.FeeCeiling)
	if wei := gwei.Shift(9).BigInt(); err == nil && wei.IsUint64() && wei.Sign() > 0 {
		return client.Rail(signer, evm.Wei(wei.Uint64())), nil
	}
	return nil, fmt.Errorf("%s is %q: set a fee above 0, in gwei", settings.FeeCeiling, p.Get(settings.FeeCeiling))
}

// sender is the agent's engine with its rail.
func (p *purse) sender(ctx context.Context, claim bool) (*spend.Engine, error) {
	wallet, err := p.wallet()
	if err != nil {
		return nil, err
	}
	e, err := p.engine(ctx, wallet, claim)
	if err == nil {
		e.Rail, err = p.rail(wallet)
	}
	return e, err
}

// payerOn shares the income of an engine's wallet. It has no Reader.
func (p *purse) payerOn(e *spend.Engine) *payout.Payer {
	return &payout.Payer{Engine: e, Ledger: p.Ledger, Log: p.UBILog(p.PathOr(settings.UBILedger, ubiLedgerName)), Terms: p.terms}
}

func (p *purse) payer(ctx context.Context, claim bool) (*payout.Payer, error) {
	e, err := p.sender(ctx, claim)
	if err != nil {
		return nil, err
	}
	payer := p.payerOn(e)
	if payer.DryRun, err = p.Bool(settings.UBIDryRun); err != nil {
		return nil, err
	}
	payer.Reader, err = p.reader()
	return payer, err
}

func (p *purse) terms() (ubi.Terms, error) {
	t := ubi.Terms{Creator: p.Get(settings.UBICreator)}
	var errs [5]error
	t.ShareBPS, errs[0] = p.Int(settings.UBIShareBPS, 0, 10_000)
	t.CreatorBPS, errs[1] = p.Int(settings.UBICreatorBPS, 0, 10_000)
	least, err := amountOf(p.App, settings.UBIMinPool)
	if errs[2] = err; err == nil {
		t.MinPool, errs[2] = chain.ToUnits(least.RoundCeil(6))
	}
	t.Recipients, errs[3] = p.recipients(settings.UBIChildrenFile, "children.jsonl", payout.ReadChildren)
	people := p.List(settings.UBIHumans)
	if people == nil {
		people, errs[4] = p.recipients(settings.UBIHumansFile, "ubi-recipients.json", payout.ReadHumans)
	}
	t.Recipients = append(t.Recipients, people...)
	return t, errors.Join(errs[:]...)
}

// recipients reads one of the two files. A missing one lists nobody, which is
// worth a word if the user named it.
func (p *purse) recipients(s settings.Setting, name string, read func(string) ([]string, error)) ([]string, error) {
	path := p.PathOr(s, name)
	wallets, err := read(path)
	if _, absent := os.Lstat(path); !errors.Is(absent, fs.ErrNotExist) {
		return wallets, err
	}
	if p.IsSet(s) && !p.warned[path] {
		p.warned[path] = true
		p.Warnf("note: %s names %s, which does not exist, so it lists nobody\n", s, path)
	}
	return nil, nil
}
