package vouch

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/ctxlock"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// Books are those of one wallet. UBILog may be nil.
type Books struct {
	Account chain.Account
	Ledger  ledger.Store
	Journal spend.Store
	UBILog  payout.Log
}

// indivisible is a journal that can only be lost or restored together with the
// other books, as in one database.
type indivisible interface {
	KeptWith(ledger.Store, payout.Log) bool
}

// Checker checks one set of Books. It is safe for concurrent use.
type Checker struct {
	Books

	passed atomic.Bool // the last check did

	mu      ctxlock.Mutex
	checked places
	saved   savedPlaces
	// toSkip is how many checks pass before long books that cannot be read from
	// the middle, such as a host's own, are read again.
	toSkip int
}

// entriesPerCheck is the most that a check reads of such books, on average.
const entriesPerCheck = 2000

// trace is what a check may leave on disk.
type trace int

const (
	nothing trace = iota
	indexes
	indexesAndPlaces
)

// Check fails with a journal.BehindError if a book lacks what another proves.
// Like any reader, it may leave an index beside a long journal.
func (c *Checker) Check(ctx context.Context) error { return c.check(ctx, indexes) }

// CheckWithoutTrace is Check, and creates no file.
func (c *Checker) CheckWithoutTrace(ctx context.Context) error { return c.check(ctx, nothing) }

// CheckAndSave is Check for a caller that may write. It spares later processes
// the reading of what has been checked.
func (c *Checker) CheckAndSave(ctx context.Context) error { return c.check(ctx, indexesAndPlaces) }

// Passed reports whether there has been a check, and the last found nothing.
func (c *Checker) Passed() bool { return c.passed.Load() }

func (c *Checker) check(ctx context.Context, leaves trace) (err error) {
	defer func() { c.passed.Store(err == nil) }()
	if c.inOnePiece() {
		return nil
	}
	if err := c.mu.Lock(ctx); err != nil {
		return err
	}
	defer c.mu.Unlock()
	if c.toSkip > 0 {
		c.toSkip--
		return nil
	}
	r, err := c.open(leaves)
	if err != nil {
		return err
	}
	if r.lostJournal != "" {
		return journal.Lost(r.lostJournal)
	}
	if c.saved.load(r) {
		c.checked = c.saved.places
	}
	found, err := r.compare(ctx, c.checked)
	if errors.Is(err, disk.ErrRewritten) || err == nil && found.any() && c.checked != (places{}) {
		c.checked = places{}
		found, err = r.compare(ctx, places{})
	}
	if err != nil {
		return err
	}
	if !found.any() {
		c.checked = found.reached
		c.toSkip = r.entriesListed / entriesPerCheck
	}
	if leaves == indexesAndPlaces {
		c.saved.saveIfDue(r, c.checked)
	}
	return r.describe(found)
}

func (b Books) inOnePiece() bool {
	whole, ok := b.Journal.(indivisible)
	return ok && whole.KeptWith(b.Ledger, b.UBILog)
}

// Retired fails if the books are files that were, or are being, imported into a
// database.
func (b Books) Retired() error {
	backed, ok := b.Journal.(journal.Backed)
	if !ok {
		return nil
	}
	store, _, _ := backed.Backing(b.Account) // a damaged pointer must not stop recording
	return retired(store)
}

func retired(store *journal.Store) error {
	if store == nil || store.Path() == "" {
		return nil
	}
	return journal.Retired(store.Path())
}

// ledgerPath is empty unless the ledger is a file.
func (b Books) ledgerPath() string {
	if file, ok := b.Ledger.(interface{ Path() string }); ok {
		return file.Path()
	}
	return ""
}

// ubiPath is empty unless the UBI ledger is a file.
func (b Books) ubiPath() string {
	file, _ := b.UBILog.(payout.File)
	return string(file)
}

func (b Books) wallet() string { return ledger.WalletKey(b.Account.Wallet) }

// owns matches the wallet's USDC on every chain, as a ledger does.
func (b Books) owns(a chain.Account) bool {
	return a.Asset == b.Account.Asset && (a.Wallet == b.Account.Wallet || ledger.WalletKey(a.Wallet) == b.wallet())
}
