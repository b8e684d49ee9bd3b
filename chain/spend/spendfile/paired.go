package spendfile

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/pairing"
	"github.com/wakepurse/wakepurse/ledger"
)

// paired is a journal that starts nothing for a wallet whose holds are in
// another journal of the same ledger. What it has itself can still be closed.
type paired struct {
	*journal.Store
	path, ledgerPath string
	open             func(path string) *journal.Store

	// confirmed is set once the ledger's pointer is known to name this journal.
	confirmed atomic.Pointer[confirmation]
}

// confirmation saves reading a pointer that is still the same file.
type confirmation struct {
	pointer pairing.Pointer
	file    fs.FileInfo
}

func (c *confirmation) stands() bool {
	if c == nil {
		return false
	}
	now, err := os.Stat(string(c.pointer))
	return err == nil && os.SameFile(now, c.file) && now.ModTime().Equal(c.file.ModTime())
}

func (s *paired) Read(ctx context.Context, q spend.Query) (spend.View, error) {
	if !inLedger(q.Account) {
		return s.Store.Read(ctx, q)
	}
	s.claimByHistory(ctx, q.Account)
	v, err := s.Store.Read(ctx, q)
	if err == nil && q.Standing && v.StandingErr == nil {
		v.StandingErr = s.pair(ctx, q.Account, false)
	}
	return v, err
}

func (s *paired) Update(ctx context.Context, q spend.Query, decide func(spend.View) (spend.Change, error)) error {
	if !inLedger(q.Account) {
		return s.Store.Update(ctx, q, decide)
	}
	s.claimByHistory(ctx, q.Account)
	// The pointers are read under this journal's lock, so that no other journal
	// can take the wallet between the look and the write.
	return s.Store.Update(ctx, q, func(v spend.View) (spend.Change, error) {
		if q.Standing && v.StandingErr == nil {
			v.StandingErr = s.pair(ctx, q.Account, false)
		}
		change, err := decide(v)
		if err != nil || !startsAnything(change, v) {
			return change, err
		}
		if err := s.pair(ctx, q.Account, true); err != nil {
			return spend.Change{}, &spend.RefusedError{Verdict: guard.Failed(err)}
		}
		return change, nil
	})
}

// inLedger reports whether a ledger counts the account's asset.
func inLedger(a chain.Account) bool { return a.Asset == "USDC" }

// sameWallet matches the wallet's USDC on every chain, as a ledger does.
func sameWallet(account chain.Account) func(chain.Account) bool {
	return func(a chain.Account) bool {
		return inLedger(a) && ledger.WalletKey(a.Wallet) == ledger.WalletKey(account.Wallet)
	}
}

// startsAnything reports whether change has a new hold or memo. Another tool's
// payout is not one: any journal can learn of it again.
func startsAnything(change spend.Change, v spend.View) bool {
	for _, h := range change.Holds {
		if _, known := v.Holds[h.Key]; !known && h.Kind != spend.Adopted {
			return true
		}
	}
	for _, m := range change.Memos {
		if _, known := v.Memos[m.Key]; !known {
			return true
		}
	}
	return false
}

// claimByHistory gives a ledger with no pointer to this journal, if the wallet
// has records here already. Otherwise an empty journal could take its place.
func (s *paired) claimByHistory(ctx context.Context, account chain.Account) {
	if s.confirmed.Load() != nil {
		return
	}
	pointer := pairing.OfLedger(s.ledgerPath)
	if named, err := pointer.Journal(""); named != "" || err != nil {
		return
	}
	if has, _ := s.HasRecords(ctx, sameWallet(account), nil); has {
		_, _ = pointer.Claim(ctx, s.path) // the next hold claims too, and reports a failure
	}
}

// pair fails unless account may spend from this journal. For a caller that is
// writing, it leaves a pointer that keeps every other journal out.
func (s *paired) pair(ctx context.Context, account chain.Account, writing bool) error {
	if c := s.confirmed.Load(); c.stands() {
		_, err := s.byException(c.pointer, account)
		return err
	}
	pointer := pairing.OfLedger(s.ledgerPath)
	if decided, err := s.byException(pointer, account); decided {
		return err
	}
	file, noPointer := os.Stat(string(pointer))
	ledgersJournal, err := pointer.Resolve(ctx, s.path, writing)
	if err != nil {
		return err
	}
	if !pairing.SameJournal(ledgersJournal, s.path) {
		return s.makeException(ctx, pointer, ledgersJournal, account, writing)
	}
	if noPointer == nil && writing {
		s.confirmed.Store(&confirmation{pointer, file})
	}
	return nil
}

// byException decides for a wallet that has a pointer of its own.
func (s *paired) byException(pointer pairing.Pointer, account chain.Account) (decided bool, err error) {
	named, err := pointer.Except(account.Wallet).Journal("")
	if err != nil || named == "" {
		return err != nil, err
	}
	return true, s.refuseUnlessThis(named, account)
}

// makeException lets a wallet use this journal although its ledger names
// another, if that one has nothing of the wallet's. It decides under that
// journal's lock, so that the wallet cannot begin there meanwhile.
func (s *paired) makeException(ctx context.Context, pointer pairing.Pointer, ledgersJournal string, account chain.Account, writing bool) error {
	named := ledgersJournal
	_, err := s.open(ledgersJournal).HasRecords(ctx, sameWallet(account), func() (err error) {
		named, err = pointer.Except(account.Wallet).Resolve(ctx, s.path, writing)
		return err
	})
	if err != nil {
		return err
	}
	return s.refuseUnlessThis(named, account)
}

func (s *paired) refuseUnlessThis(named string, account chain.Account) error {
	if pairing.SameJournal(named, s.path) {
		return nil
	}
	return fmt.Errorf("wallet %s of the ledger %s keeps its holds in %s, and the journal %s would allow the same money again: close any hold that is open in the latter, and then use only the former",
		account.Wallet, s.ledgerPath, named, s.path)
}
