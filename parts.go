package wakepurse

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/reconcile"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// ErrMissingPart means that [Parts] lacks something that New, or a call, needs.
var ErrMissingPart = errors.New("a part of the purse is missing")

// ErrNoWallet is what Broken.Wallet wraps if nobody named a wallet, as opposed
// to naming one wrongly.
var ErrNoWallet = errors.New("no wallet is set")

// Parts is what a Purse is made of. Wallet, Ledger, Switch and Journal are
// required. The rest is needed only by the calls that use it.
type Parts struct {
	// Wallet is the agent's address.
	Wallet string
	// WalletOptional makes a Purse without a wallet. It refuses to earn or
	// spend, and its wakes obey the kill switch and run their other steps.
	WalletOptional bool
	// ChainID is that of the wallet's USDC. The default is Base.
	ChainID uint64

	Ledger ledger.Store
	// Journal keeps the holds. It must be one on Ledger, such as from
	// spendfile.New or postgres.DB.Journal.
	Journal spend.Store
	// Switch is this machine's kill switch.
	Switch guard.Switch
	// FleetSwitch, if set, is the kill switch that several machines share.
	// Either switch stops spending. A stop turns on FleetSwitch alone, so that a
	// resume on any machine ends it, unless StopBoth is set.
	FleetSwitch guard.Switch
	StopBoth    bool
	// StopOnSourceHalt stops the agent when a single source halts, too.
	StopOnSourceHalt bool

	// Policy is the reserve and the limits on spending.
	Policy guard.Policy
	// Source is the earning source of a wake or a claim that names none.
	Source string
	// Sources and Environ limit what may be recorded, as in [earn.Books].
	Sources, Environ []string

	// OwnWallets are the owner's. What they send is capital, and never income.
	OwnWallets []string
	// Reconciling needs a Reader that is a chain.History too, as evm's and the sandbox's are.
	Reconciling reconcile.Options

	// Reader verifies income, and Rail sends transfers from Wallet.
	Reader chain.Reader
	Rail   chain.Rail
	// Wait is how long to wait for the chain before leaving a transfer to the
	// next wake. The default is 30 seconds.
	Wait time.Duration

	// UBITerms, if set, says how profit is shared. It is called for each income,
	// and needs Reader, Rail and UBILog.
	UBITerms func() (ubi.Terms, error)
	// UBILog is the UBI ledger. Other tools' payouts in it count as spent.
	UBILog payout.Log
	// UBIDryRun logs each split and sends nothing.
	UBIDryRun bool
	// UBIBasis is what is shared: by default each income, or else cumulative profit.
	UBIBasis ubi.Basis
	// UBIEvery is the least time between two payouts on profit.
	UBIEvery time.Duration

	// OtherAccounts are covered by wakes, lists of holds and Status as well: a
	// wallet that bids in SOL, say. Each gives nil if it is not configured.
	OtherAccounts []func(context.Context) (*spend.Engine, error)

	// Logger gets each change of money at level Info, and at level Warn what a
	// person should hear of. By default nothing is logged.
	Logger *slog.Logger
	// Notifier, if set, hears of each event that needs the owner.
	Notifier Notifier
	// Outbox is the file in which notices wait until they are delivered.
	// Without one they wait in memory.
	Outbox string
	// DailyDigest has the first wake of each day, in UTC, send the Notifier a digest.
	DailyDigest bool
	// WakeLog is the file in which wakes remember when they ran, and what has been amiss
	// since when. Without one they remember it in memory.
	WakeLog string
	// Redact, if set, removes secrets from the text of notices and warnings.
	Redact func(string) string

	// Now defaults to the system clock.
	Now func() time.Time
	// Close, if set, is called by Purse.Close.
	Close func()

	Broken Broken
}

// Broken says why parts could not be set up, as when a setting is mistyped. A
// call that needs such a part fails with its error, and all others work: a bad
// cap must not keep income out of the books.
type Broken struct {
	Books       error // Ledger, Journal or a switch; only Stop is still tried
	Wallet      error
	Reserve     error // Policy.Reserve
	Recording   error // Sources or Environ
	OwnWallets  error
	Reconciling error
	Spending    error // ChainID, Wait, or the rest of Policy
	Reader      error
	Rail        error
	UBI         error // UBIDryRun, UBIBasis or UBIEvery
	Notifier    error
}

// missing names what New cannot do without.
func (p Parts) missing() (names []string) {
	hasWallet := ledger.WalletKey(p.Wallet) != ""
	hasBooks := p.Broken.Books == nil
	paysUBI := p.UBITerms != nil && hasWallet && hasBooks
	for _, part := range []struct {
		name            string
		needed, missing bool
	}{
		{"Wallet", !p.WalletOptional && p.Broken.Wallet == nil, !hasWallet},
		{"Ledger", hasBooks, isNil(p.Ledger)},
		{"Journal", hasBooks, isNil(p.Journal)},
		{"Switch", true, isNil(p.Switch)},
		{"UBILog", paysUBI, isNil(p.UBILog)},
		{"Reader", paysUBI && p.Broken.Reader == nil, isNil(p.Reader)},
		{"Rail", paysUBI && p.Broken.Rail == nil, isNil(p.Rail)},
	} {
		if part.needed && part.missing {
			names = append(names, part.name)
		}
	}
	return names
}

// isNil is also true of a nil pointer within an interface, which is what a
// constructor's failure leaves if its error is ignored.
func isNil[Interface any](part Interface) bool {
	v := reflect.ValueOf(part)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

func missingPart(names ...string) error {
	return fmt.Errorf("%w: set Parts.%s", ErrMissingPart, strings.Join(names, ", Parts."))
}
