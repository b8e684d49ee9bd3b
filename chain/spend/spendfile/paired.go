package spendfile

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/pairing"
)

// paired is a journal that allows no new spending for a wallet whose holds are
// in another journal of the same ledger. What it has itself can still be closed.
type paired struct {
	spend.Store
	path, ledgerPath string
	open             func(path string) spend.Store

	// confirmed is set once the ledger's pointer is known to name this journal.
	confirmed atomic.Pointer[confirmation]
}

// confirmation saves reading a pointer that is still the same file.
type confirmation struct {
	pointer pairing.Pointer
	file    fs.FileInfo
}

func (c *confirmation) holds() bool {
	if c == nil {
		return false
	}
	now, err := os.Stat(string(c.pointer))
	return err == nil && os.SameFile(now, c.file) && now.ModTime().Equal(c.file.ModTime())
}

func (s *paired) Read(ctx context.Context, q spend.Query) (spend.View, error) {
	v, err := s.Store.Read(ctx, q)
	if err == nil && q.Standing && inLedger(q.Account) {
		_, refusal := s.pair(ctx, q.Account, false)
		v.StandingErr = cmp.Or(v.StandingErr, refusal)
	}
	return v, err
}

func (s *paired) Update(ctx context.Context, q spend.Query, decide func(spend.View) (spend.Change, error)) error {
	if !inLedger(q.Account) {
		return s.Store.Update(ctx, q, decide)
	}
	pointer, refusal := s.pair(ctx, q.Account, true)
	return s.Store.Update(ctx, q, func(v spend.View) (spend.Change, error) {
		if q.Standing && refusal == nil { // another journal may have taken the wallet while this waited for the lock
			_, refusal = s.byException(pointer, q.Account)
		}
		if q.Standing {
			v.StandingErr = cmp.Or(v.StandingErr, refusal)
		}
		return decide(v)
	})
}

// inLedger reports whether a ledger counts the account's asset.
func inLedger(a chain.Account) bool { return a.Asset == "USDC" }

// pair fails unless account may spend from this journal. For a caller that is
// writing, it leaves a pointer that keeps every other journal out. It returns
// the ledger's pointer.
func (s *paired) pair(ctx context.Context, account chain.Account, writing bool) (pairing.Pointer, error) {
	if c := s.confirmed.Load(); c.holds() {
		_, err := s.byException(c.pointer, account)
		return c.pointer, err
	}
	pointer := pairing.OfLedger(s.ledgerPath)
	if decided, err := s.byException(pointer, account); decided {
		return pointer, err
	}
	file, noPointer := os.Stat(string(pointer))
	ledgersJournal, err := pointer.Resolve(ctx, s.path, writing)
	if err != nil {
		return pointer, err
	}
	if !s.isThis(ledgersJournal) {
		return pointer, s.makeException(ctx, pointer, ledgersJournal, account, writing)
	}
	if noPointer == nil && writing {
		s.confirmed.Store(&confirmation{pointer, file})
	}
	return pointer, nil
}

// byException decides for a wallet that has a pointer of its own.
func (s *paired) byException(pointer pairing.Pointer, account chain.Account) (decided bool, err error) {
	journal, err := pointer.Except(account.Wallet).Journal("")
	if err != nil || journal == "" {
		return err != nil, err
	}
	return true, s.refuseUnlessThis(journal, account)
}

// makeException lets a wallet use this journal although its ledger names
// another, if that one has nothing of the wallet's.
func (s *paired) makeException(ctx context.Context, pointer pairing.Pointer, ledgersJournal string, account chain.Account, writing bool) error {
	const forever = 200 * 365 * 24 * time.Hour
	everything := spend.Query{Account: account, Unfinished: true, Standing: true, Unbooked: true, Window: forever}
	decide := func(v spend.View) (spend.Change, error) {
		if len(v.Holds) > 0 || len(v.Memos) > 0 || !v.Standing.InWindow.IsZero() || !v.Standing.Paid.IsZero() {
			return spend.Change{}, s.refuseUnlessThis(ledgersJournal, account)
		}
		journal, err := pointer.Except(account.Wallet).Resolve(ctx, s.path, writing)
		if err != nil {
			return spend.Change{}, err
		}
		return spend.Change{}, s.refuseUnlessThis(journal, account)
	}
	// Under that journal's lock, so that the wallet cannot begin there meanwhile.
	return s.open(ledgersJournal).Update(ctx, everything, decide)
}

func (s *paired) refuseUnlessThis(journal string, account chain.Account) error {
	if s.isThis(journal) {
		return nil
	}
	return fmt.Errorf("wallet %s of the ledger %s keeps its holds in %s, and the journal %s would allow the same money again: open that journal instead",
		account.Wallet, s.ledgerPath, journal, s.path)
}

func (s *paired) isThis(journal string) bool {
	theirs, _ := os.Stat(journal)
	ours, _ := os.Stat(s.path)
	return journal == s.path || os.SameFile(theirs, ours)
}
