package pairing

import (
	"context"
	"os"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/journal"
)

// Backing implements journal.Backed.
func (s *Store) Backing(account chain.Account) (*journal.Store, string, error) {
	_, lost := s.lostJournal(account)
	return s.journal(), lost, nil
}

// ReplaceLost implements journal.Replacer.
func (s *Store) ReplaceLost(ctx context.Context, account chain.Account) error {
	pointer, lost := s.lostJournal(account)
	if lost == "" {
		return nil
	}
	if exists(lost) { // it was emptied, and stands in for itself
		return journal.NoteLoss(ctx, lost, lost)
	}
	_, err := pointer.claim(ctx, s.Path, "")
	return err
}

// lostJournal is the account's pointer and the journal that it names, if that is
// lost. A pointer that cannot be read is left for byPointers to report.
func (s *Store) lostJournal(account chain.Account) (_ Pointer, lost string) {
	if !inLedger(account) {
		if s.WalletPointer == nil {
			return "", ""
		}
		pointer := s.WalletPointer(account.Wallet)
		lost, _ = pointer.Lost(s.Path)
		return pointer, lost
	}
	pointer, namesThis := s.ledgersPointer()
	mayHaveMoved := hasRecords(s.Path) // a ledger's pointer comes with the first record
	if exception := pointer.Except(account.Wallet); exists(string(exception)) {
		pointer = exception
		mayHaveMoved = mayHaveMoved && s.Chosen // otherwise this is the other wallets' journal
	} else if namesThis && mayHaveMoved {
		return "", ""
	}
	movedTo := ""
	if mayHaveMoved {
		movedTo = s.Path
	}
	lost, _ = pointer.Lost(movedTo)
	return pointer, lost
}

func hasRecords(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Size() > 0
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
