package ledgertest_test

import (
	"context"
	"iter"
	"slices"
	"sync"
	"testing"

	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ledger/ledgertest"
)

func TestAStoreOfYourOwn(t *testing.T) {
	ledgertest.Run(t, func(*testing.T) ledgertest.Subject {
		store := &ownStore{}
		return ledgertest.Subject{Open: func() ledger.Store { return store }}
	})
}

// ownStore is the least that passes, from the exported API alone. It holds only
// what it wrote itself, so no line is unreadable. A real one is durable too.
type ownStore struct {
	mu      sync.Mutex
	entries []ledger.Entry
}

func (s *ownStore) all() []ledger.Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.entries)
}

func first(entries []ledger.Entry, id string) (ledger.Entry, bool) {
	for _, e := range entries {
		if id != "" && e.ID() == id {
			return e, true
		}
	}
	return ledger.Entry{}, false
}

func (s *ownStore) add(e ledger.Entry, unlessID string) (ledger.Entry, bool, error) {
	if err := e.Validate(); err != nil {
		return ledger.Entry{}, false, err
	}
	if e.Repairs != "" {
		return ledger.Entry{}, false, ledger.ErrNothingToRepair
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if prior, found := first(s.entries, unlessID); found {
		return prior, false, nil
	}
	s.entries = append(s.entries, e)
	return e, true, nil
}

func (s *ownStore) Append(_ context.Context, e ledger.Entry) error {
	_, _, err := s.add(e, "")
	return err
}

func (s *ownStore) AppendOnce(_ context.Context, e ledger.Entry) (ledger.Entry, bool, error) {
	return s.add(e, e.ID())
}

func (s *ownStore) Find(_ context.Context, id string) (ledger.Entry, bool, error) {
	e, found := first(s.all(), id)
	return e, found, nil
}

func (s *ownStore) Summary(_ context.Context, wallet, source string) (sum ledger.Summary, _ error) {
	wallet, source = ledger.WalletKey(wallet), ledger.SourceKey(source)
	for _, e := range s.all() {
		if ledger.WalletKey(e.Wallet) != wallet {
			continue
		}
		sum.Wallet.Net = sum.Wallet.Net.Add(e.Net)
		if source != "" && ledger.SourceKey(e.Source) == source {
			sum.Source.Net = sum.Source.Net.Add(e.Net)
		}
	}
	return sum, nil
}

func (s *ownStore) Faults(context.Context) ([]ledger.Fault, error) { return nil, nil }

func (s *ownStore) Lines(context.Context) iter.Seq2[ledger.Line, error] {
	return func(yield func(ledger.Line, error) bool) {
		for i, e := range s.all() {
			if !yield(ledger.Line{Number: int64(i + 1), Entry: e}, nil) {
				return
			}
		}
	}
}
