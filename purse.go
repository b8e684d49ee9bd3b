package wakepurse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/notify"
	"github.com/wakepurse/wakepurse/internal/vouch"
	"github.com/wakepurse/wakepurse/internal/wakelog"
	"github.com/wakepurse/wakepurse/ledger"
)

// Purse is one wallet's books under the guard. It owns every sequence in which
// a wrong order would lose money.
//
// It is safe for concurrent use, and any number of purses and commands, in any
// number of processes, may share the same books. Its waits end with their
// context. It keeps nothing that a crash could lose, except notices if it has no
// Outbox.
type Purse struct {
	parts      Parts
	account    chain.Account
	killSwitch guard.Switch // every switch as one
	journal    spend.Store  // obeys killSwitch and checker
	checker    *vouch.Checker
	outbox     notify.Outbox
	wakeLog    wakelog.Log
	profit     runningProfit
}

// New joins parts into a Purse. It reads and creates nothing yet.
func New(parts Parts) (*Purse, error) {
	return newPurse(parts, cmp.Or(parts.ChainID, chain.Base))
}

func newPurse(parts Parts, chainID uint64) (*Purse, error) {
	if names := parts.missing(); names != nil {
		return nil, missingPart(names...)
	}
	if parts.Broken.Spending == nil {
		if err := checkPolicy(parts.Policy); err != nil {
			return nil, fmt.Errorf("the policy: %w", err)
		}
	}
	if parts.Logger == nil {
		parts.Logger = slog.New(slog.DiscardHandler)
	}
	if parts.Redact == nil {
		parts.Redact = func(text string) string { return text }
	}
	if parts.Now == nil {
		parts.Now = time.Now
	}
	p := &Purse{parts: parts, account: chain.USDC(chainID, ledger.WalletKey(parts.Wallet))}
	p.killSwitch = joinSwitches(parts)
	books := vouch.Books{Account: p.account, Ledger: parts.Ledger, Journal: parts.Journal}
	if !isNil(parts.UBILog) {
		books.UBILog = parts.UBILog
	}
	p.checker = &vouch.Checker{Books: books}
	p.journal = p.guardedJournal(p.checker.CheckAndSave)
	p.outbox = newOutbox(parts)
	p.wakeLog.Path = parts.WakeLog
	return p, nil
}

// guardedJournal is the journal under the kill switch and a check of the books.
func (p *Purse) guardedJournal(check func(context.Context) error) spend.Store {
	return vouched{stoppable{p.parts.Journal, p.killSwitch}, check, p.checker.Passed}
}

func checkPolicy(policy guard.Policy) error {
	if policy.Unbooked {
		return errors.New("USDC is counted in the ledger, so it cannot be Unbooked")
	}
	return policy.Validate()
}

// Wallet is the agent's address, in lower case. It is empty if there is none.
func (p *Purse) Wallet() string {
	if p == nil {
		return ""
	}
	return p.account.Wallet
}

// Close releases what the Purse holds, such as connections to a database.
func (p *Purse) Close() {
	if p != nil && p.parts.Close != nil {
		p.parts.Close()
	}
}

// made fails for a Purse that did not come from New.
func (p *Purse) made() error {
	if p == nil || p.killSwitch == nil {
		return fmt.Errorf("%w: a Purse comes from New, Sandbox or config.Open", ErrMissingPart)
	}
	return nil
}

// needBooks comes first in every call that reads or writes the books.
func (p *Purse) needBooks() error {
	if err := p.made(); err != nil {
		return err
	}
	return p.parts.Broken.Books
}

// needWallet is needBooks for a call that is about the agent's own wallet.
func (p *Purse) needWallet() error {
	if err := p.needBooks(); err != nil {
		return err
	}
	if err := p.parts.Broken.Wallet; err != nil {
		return &spend.RefusedError{Verdict: guard.Verdict{Reason: guard.MissingWallet, Detail: err.Error()}}
	}
	return refusal(guard.Check(guard.Question{Wallet: p.Wallet()}, ledger.Summary{}))
}

// walletUnset reports whether nobody has named a wallet, even wrongly.
func (p *Purse) walletUnset() bool {
	broken := p.parts.Broken.Wallet
	return p.Wallet() == "" && (broken == nil || errors.Is(broken, ErrNoWallet))
}

// books records in the ledger.
func (p *Purse) books() (earn.Books, error) {
	if err := p.needBooks(); err != nil {
		return earn.Books{}, err
	}
	if err := p.checker.Retired(); err != nil {
		return earn.Books{}, err
	}
	return earn.Books{
		Ledger: p.parts.Ledger, Switch: p.killSwitch, Reserve: p.parts.Policy.Reserve, StopOnSourceHalt: p.parts.StopOnSourceHalt,
		Sources: p.parts.Sources, Environ: p.parts.Environ, Now: p.parts.Now,
	}, errors.Join(p.parts.Broken.Reserve, p.parts.Broken.Recording)
}

// engine holds and settles the wallet's USDC, and sends nothing.
func (p *Purse) engine() (*spend.Engine, error) {
	if err := p.needWallet(); err != nil {
		return nil, err
	}
	if err := errors.Join(p.parts.Broken.Reserve, p.parts.Broken.Spending); err != nil {
		return nil, err
	}
	return &spend.Engine{Store: p.journal, Account: p.account, Policy: p.parts.Policy, Wait: p.parts.Wait}, nil
}

// sender is engine with the rail, if there is one.
func (p *Purse) sender() (*spend.Engine, error) {
	e, err := p.engine()
	if err != nil {
		return nil, err
	}
	if p.parts.Broken.Rail != nil {
		return nil, p.parts.Broken.Rail
	}
	if !isNil(p.parts.Rail) {
		e.Rail = p.parts.Rail
		e.CheckIncome = p.incomeCheck()
	}
	return e, nil
}

func (p *Purse) reader() (chain.Reader, error) {
	if p.parts.Broken.Reader == nil && isNil(p.parts.Reader) {
		return nil, missingPart("Reader")
	}
	return p.parts.Reader, p.parts.Broken.Reader
}

// refusal is nil if v allows.
func refusal(v guard.Verdict) error {
	if v.Allowed {
		return nil
	}
	return &spend.RefusedError{Verdict: v}
}

// verdictOf is the verdict in err, or else that of being unable to decide.
func verdictOf(err error) guard.Verdict {
	if refused, ok := errors.AsType[*spend.RefusedError](err); ok {
		return refused.Verdict
	}
	return guard.Failed(err)
}
