package pairing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"sync"
	"sync/atomic"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/ledger"
)

// Store is a journal that starts nothing for a wallet whose holds are in another
// journal of the same ledger. What it has itself can still be closed.
type Store struct {
	Path, LedgerPath string
	// Open gives the journal at a path.
	Open func(path string) *journal.Store
	// Chosen says that a host named Path as the wallet's journal, and will use no
	// other. Such a journal may have been in use with no pointer, and may serve a
	// wallet whose ledger points elsewhere. Otherwise the caller follows pointers.
	Chosen bool
	// WalletPointer, if set, names the journal of a wallet that has no ledger.
	WalletPointer func(wallet string) Pointer

	once     sync.Once
	own      *journal.Store
	examined sync.Map // the wallets that claimByHistory has looked at
	// confirmed is set once the ledger's pointer is known to name this journal.
	confirmed atomic.Pointer[confirmation]
}

func (s *Store) journal() *journal.Store {
	s.once.Do(func() { s.own = s.Open(s.Path) })
	return s.own
}

// confirmation saves reading a pointer that is still the same file.
type confirmation struct {
	pointer Pointer
	file    fs.FileInfo
}

func (c *confirmation) stands() bool {
	if c == nil {
		return false
	}
	now, err := os.Stat(string(c.pointer))
	return err == nil && os.SameFile(now, c.file) && now.ModTime().Equal(c.file.ModTime())
}

func (s *Store) Holds(ctx context.Context, all bool) iter.Seq2[spend.Hold, error] {
	return s.journal().Holds(ctx, all)
}

func (s *Store) Read(ctx context.Context, q spend.Query) (spend.View, error) {
	refusal := s.examine(ctx, q)
	v, err := s.journal().Read(ctx, q)
	v.StandingErr = cmp.Or(v.StandingErr, refusal)
	if q.Standing && v.StandingErr == nil {
		if _, lost := s.lostJournal(q.Account); lost != "" {
			v.StandingErr = journal.Lost(lost)
		}
	}
	return v, err
}

func (s *Store) Update(ctx context.Context, q spend.Query, decide func(spend.View) (spend.Change, error)) error {
	// This comes first, since an Update creates the file, and that would hide its loss.
	if err := s.ReplaceLost(ctx, q.Account); err != nil {
		return err
	}
	refusal := s.examine(ctx, q)
	var unpaired error
	decideIfPaired := func(v spend.View) (spend.Change, error) {
		v.StandingErr = cmp.Or(v.StandingErr, refusal)
		change, err := decide(v)
		if err != nil || !inLedger(q.Account) || !startsAnything(change, v) {
			return change, err
		}
		// This is under the journal's lock, so that no other journal can take the
		// wallet between the look at the pointers and the write.
		unpaired = s.byPointers(ctx, q.Account, true)
		if unpaired != nil {
			return spend.Change{}, &spend.RefusedError{Verdict: guard.Failed(unpaired)}
		}
		return change, nil
	}
	err := s.journal().Update(ctx, q, decideIfPaired)
	// An exception takes another journal's lock, so it is made with none held.
	if unpaired != nil && s.pair(ctx, q.Account, true) == nil {
		return s.journal().Update(ctx, q, decideIfPaired)
	}
	return err
}

// examine comes before each use. For a query of the standing, it says why the
// account may not spend from this journal, if it may not.
func (s *Store) examine(ctx context.Context, q spend.Query) error {
	if !inLedger(q.Account) {
		return nil
	}
	if s.Chosen {
		s.claimByHistory(ctx, q.Account)
	}
	if !q.Standing {
		return nil
	}
	return s.pair(ctx, q.Account, false)
}

// inLedger reports whether a ledger counts the account's asset.
func inLedger(a chain.Account) bool { return a.Asset == "USDC" }

// sameWallet matches the wallet's USDC on every chain, as a ledger does.
func sameWallet(account chain.Account) func(chain.Account) bool {
	return func(a chain.Account) bool {
		return inLedger(a) && ledger.WalletKey(a.Wallet) == ledger.WalletKey(account.Wallet)
	}
}

// startsAnything reports whether change has a new hold or memo.
func startsAnything(change spend.Change, v spend.View) bool {
	for _, h := range change.Holds {
		if _, known := v.Holds[h.Key]; !known {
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

// claimByHistory leaves a pointer to this journal if the wallet has records here
// already. Otherwise an empty journal could take its place.
func (s *Store) claimByHistory(ctx context.Context, account chain.Account) {
	if _, before := s.examined.Load(account.Wallet); before {
		return
	}
	if s.isNamed(account) {
		s.examined.Store(account.Wallet, true)
		return
	}
	has, err := s.journal().HasRecords(ctx, sameWallet(account), nil)
	if has {
		_ = s.pair(ctx, account, true) // the next hold pairs too, and reports a failure
	}
	if err == nil && ctx.Err() == nil {
		s.examined.Store(account.Wallet, true)
	}
}

// isNamed reports whether a pointer gives the wallet to this journal already.
func (s *Store) isNamed(account chain.Account) bool {
	named, err := OfLedger(s.LedgerPath).JournalOf(account.Wallet, "")
	return err == nil && SameJournal(named, s.Path)
}

// elsewhereError refuses a wallet whose journal is another one.
type elsewhereError struct {
	store         *Store
	wallet, named string
	// byDefault means that only the ledger's pointer says so, and none of the wallet's own.
	byDefault bool
}

func (e *elsewhereError) Error() string {
	return fmt.Sprintf("wallet %s of the ledger %s keeps its holds in %s, and the journal %s would allow the same money again: close any hold that is open in the latter, and then use only the former",
		e.wallet, e.store.LedgerPath, e.named, e.store.Path)
}

// pair is byPointers, except that a chosen journal gets a wallet of which the
// ledger's journal has no record. That is decided under that journal's lock, so
// that the wallet cannot begin there meanwhile.
func (s *Store) pair(ctx context.Context, account chain.Account, writing bool) error {
	refusal := s.byPointers(ctx, account, writing)
	elsewhere, ok := errors.AsType[*elsewhereError](refusal)
	if !ok || !elsewhere.byDefault || !s.Chosen {
		return refusal
	}
	_, err := s.Open(elsewhere.named).HasRecords(ctx, sameWallet(account), func() error {
		named, err := OfLedger(s.LedgerPath).Except(account.Wallet).Resolve(ctx, s.Path, writing)
		if err == nil {
			refusal = s.refuseUnlessThis(named, account, false)
		}
		return err
	})
	return cmp.Or(err, refusal)
}

// byPointers fails if they name another journal for the account. If they name
// none and the caller is writing, the ledger's names this one from now on.
func (s *Store) byPointers(ctx context.Context, account chain.Account, writing bool) error {
	pointer, confirmed := s.ledgersPointer()
	named, err := pointer.Except(account.Wallet).Journal("")
	switch {
	case err != nil:
		return err
	case named != "":
		return s.refuseUnlessThis(named, account, false)
	case confirmed:
		return nil
	}
	file, noPointer := os.Stat(string(pointer))
	named, err = pointer.Resolve(ctx, s.Path, writing)
	if err := cmp.Or(err, s.refuseUnlessThis(named, account, true)); err != nil {
		return err
	}
	if noPointer == nil && writing {
		s.confirmed.Store(&confirmation{pointer, file})
	}
	return nil
}

func (s *Store) ledgersPointer() (_ Pointer, namesThis bool) {
	if c := s.confirmed.Load(); c.stands() {
		return c.pointer, true
	}
	return OfLedger(s.LedgerPath), false
}

func (s *Store) refuseUnlessThis(named string, account chain.Account, byDefault bool) error {
	if SameJournal(named, s.Path) {
		return nil
	}
	return &elsewhereError{store: s, wallet: account.Wallet, named: named, byDefault: byDefault}
}
