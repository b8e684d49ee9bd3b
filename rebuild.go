package wakepurse

import (
	"cmp"
	"context"
	"errors"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/vouch"
)

// Rebuilt counts what [Purse.Rebuild] appended to each of the books.
type Rebuilt struct {
	LedgerLines    int `json:"ledger_lines"`
	JournalRecords int `json:"journal_records"`
	UBILines       int `json:"ubi_lines"`
	// Unknown says what could not be rebuilt, because no other book records it.
	Unknown []string `json:"unknown"`
}

// Rebuild ends a halt for [guard.BooksBehind]. It appends to the ledger, the
// journal and the UBI ledger whatever the others prove that they have lost. It
// calls no chain, and adds nothing to books that agree.
//
// It is the owner's to call, and not the agent's: a recent copy of the lost file
// has more than can be rebuilt.
func (p *Purse) Rebuild(ctx context.Context) (Rebuilt, error) {
	if err := p.needBooks(); err != nil {
		return Rebuilt{}, err
	}
	var rebuilt vouch.Rebuilt
	walletErr := p.needWallet()
	if walletErr == nil {
		var err error
		rebuilt, err = p.checker.Rebuild(ctx)
		if err != nil {
			return Rebuilt(rebuilt), err
		}
		walletErr = p.checkBooks(ctx)
	}
	if walletErr != nil && !p.walletUnset() {
		return Rebuilt(rebuilt), walletErr
	}
	hasOthers, err := p.acceptOtherLosses(ctx, &rebuilt)
	if !hasOthers {
		err = cmp.Or(err, walletErr)
	}
	p.parts.Logger.InfoContext(ctx, "rebuilt", "ledger_lines", rebuilt.LedgerLines, "journal_records", rebuilt.JournalRecords, "ubi_lines", rebuilt.UBILines)
	return Rebuilt(rebuilt), err
}

// acceptOtherLosses is Rebuild for the other accounts, of which no ledger proves anything.
func (p *Purse) acceptOtherLosses(ctx context.Context, rebuilt *vouch.Rebuilt) (hasOthers bool, failures error) {
	for _, open := range p.parts.OtherAccounts {
		e, err := open(ctx)
		if err == nil && e != nil {
			hasOthers = true
			err = rebuilt.AcceptLoss(ctx, e.Store, e.Account)
		}
		failures = errors.Join(failures, err)
	}
	return hasOthers, failures
}

// checkBooks refuses if one of the books is behind the others. It is for a call
// that may write: a question asks p.checker.Check.
func (p *Purse) checkBooks(ctx context.Context) error {
	if err := p.checker.CheckAndSave(ctx); err != nil {
		return &spend.RefusedError{Verdict: verdictOf(err)}
	}
	return nil
}

// vouched is a journal whose standing is unknown while one of the books is behind
// the others, so that nothing is reserved, signed or sent.
type vouched struct {
	spend.Store
	check  func(context.Context) error
	passed func() bool
}

func (s vouched) Read(ctx context.Context, q spend.Query) (spend.View, error) {
	v, err := s.Store.Read(ctx, q)
	if err == nil && q.Standing && v.StandingErr == nil {
		v.StandingErr = s.check(ctx)
	}
	return v, err
}

// Update relies on the last check if that passed. Each paid call and each round
// of sending begins with one, and a round may sign thousands of transfers.
func (s vouched) Update(ctx context.Context, q spend.Query, decide func(spend.View) (spend.Change, error)) error {
	var behind error
	if q.Standing && !s.passed() {
		behind = s.check(ctx)
	}
	return s.Store.Update(ctx, q, func(v spend.View) (spend.Change, error) {
		v.StandingErr = cmp.Or(v.StandingErr, behind)
		return decide(v)
	})
}
