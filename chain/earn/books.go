package earn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/grace"
	"github.com/wakepurse/wakepurse/internal/inflow"
	"github.com/wakepurse/wakepurse/ledger"
)

// ErrBookedDifferently means income names a transaction that is in the ledger
// with other amounts. Nothing was added.
var ErrBookedDifferently = errors.New("it is booked already, with other amounts")

// Books is a ledger under the guard. Ledger and Switch are required.
type Books struct {
	Ledger ledger.Store
	Switch guard.Switch
	// Reserve is the least net that a wallet and each of its sources must keep.
	Reserve decimal.Decimal
	// StopOnSourceHalt turns the switch on when a single source halts, too. It
	// is for a switch that belongs to one source's process.
	StopOnSourceHalt bool

	// Sources, unless empty, lists the only sources that may be recorded.
	Sources []string
	// Environ, if set, turns on the identity check: nothing is recorded by a
	// process whose variables give it a user's mail, calendar or contacts.
	// Pass os.Environ().
	Environ []string
	// UnprovenRepairs lets a repair give income to a line that has lost its proof,
	// never had one, or cannot be told from another fill of its transaction. The
	// caller vouches that it is not booked in another way.
	UnprovenRepairs bool

	// OwnWallets are the owner's. What they send is capital, even if it is claimed.
	OwnWallets []string
	// Reconciler, if set, keeps a claim from counting what reconciling has.
	Reconciler Reconciler

	// Now defaults to the system clock.
	Now func() time.Time
}

// Result is what recording did.
type Result struct {
	Line       ledger.Entry `json:"line"`
	Profitable bool         `json:"profitable"` // Line is new and meets GATE-0
	// Halt says to start nothing new for Line's source, and Verdict says why.
	Halt    bool          `json:"halt"`
	Verdict guard.Verdict `json:"verdict"`
	// Duplicate means nothing was added, and Line is the one from before.
	Duplicate bool `json:"duplicate"`
	// Notes are what a person should hear, such as a claim that was too high.
	Notes []string `json:"notes"`
}

func (b Books) now() time.Time {
	if b.Now == nil {
		return time.Now()
	}
	return b.Now()
}

// Check asks whether wallet may spend an amount on source, which may be empty.
// With a zero amount it asks whether a wake may start. It counts the ledger and
// the kill switch; to count payouts and holds too, and to keep two workers
// from passing on the same money, reserve with chain/spend.
func (b Books) Check(ctx context.Context, wallet, source string, spend decimal.Decimal) guard.Verdict {
	return b.withSwitch(ctx, b.solvency(ctx, wallet, source, spend))
}

func (b Books) solvency(ctx context.Context, wallet, source string, spend decimal.Decimal) guard.Verdict {
	q := guard.Question{Wallet: wallet, Source: source, Reserve: b.Reserve, Spend: spend}
	if v := guard.Check(q, ledger.Summary{}); v.Reason == guard.MissingWallet {
		return v
	}
	summary, err := b.Ledger.Summary(ctx, wallet, source)
	if err != nil {
		return guard.Failed(err)
	}
	return guard.Check(q, summary)
}

func (b Books) withSwitch(ctx context.Context, v guard.Verdict) guard.Verdict {
	if !v.Allowed {
		return v
	}
	state, err := b.Switch.Read(ctx)
	stop := state.Verdict()
	if err != nil {
		stop = guard.Failed(err)
	}
	stop.Wallet, stop.Source = v.Wallet, v.Source
	return stop
}

// Record completes e and appends it, taking its word for any proof. Income or a
// cost that names a transaction, signature or fill is booked once, so a retry is
// safe. An error means that the line was not added, or not surely.
func (b Books) Record(ctx context.Context, e ledger.Entry) (Result, error) {
	e, err := e.Complete(b.now())
	if err == nil {
		err = b.Admit(e)
	}
	if err == nil && e.Repairs != "" && e.Earn.IsPositive() {
		e, err = b.prepareRepair(ctx, e)
	}
	if err == nil && e.FillID != "" && e.Earn.IsPositive() {
		err = b.checkFill(ctx, e)
	}
	if err != nil {
		return Result{}, err
	}
	if isProvenCost(e) {
		return b.recordCost(ctx, e)
	}
	booked, added := e, true
	if e.Earn.IsPositive() {
		booked, added, err = b.Ledger.AppendOnce(ctx, e)
	} else {
		err = b.Ledger.Append(ctx, e)
	}
	if err == nil && !added && e.Repairs != "" { // booked since the check
		err = errBooked(e.ID(), "another line", booked)
	} else if err == nil && !added && booked.Earn.IsZero() {
		booked, err = b.repairOf(ctx, booked)
		if err == nil {
			booked, err = b.withSecondLook(ctx, booked)
		}
	}
	if err != nil {
		return Result{}, err
	}
	if !added && (!booked.Earn.Equal(e.Earn) || !booked.Cost.Equal(e.Cost)) {
		remedy := "record the difference as a line with no proof"
		if booked.Earn.IsZero() && booked.Status == ledger.StatusSuccess && inflow.OnBase(booked) {
			remedy = "claim the transaction again, which books what the chain shows"
		}
		return Result{}, fmt.Errorf("%s: %w (earn %s, cost %s); %s", e.ID(), ErrBookedDifferently, booked.Earn, booked.Cost, remedy)
	}
	return b.conclude(ctx, Result{Line: booked, Duplicate: !added}), nil
}

// concludeGrace is how long conclude goes on once its context has ended.
const concludeGrace = 2 * time.Second

// conclude adds the guard's verdict to a line that is in the ledger.
func (b Books) conclude(ctx context.Context, r Result) Result {
	// The line is written. A caller that gives up now should not leave a halted
	// wallet with its switch off, so this goes on for a little longer.
	graced, endGrace := grace.Extend(ctx, concludeGrace)
	defer endGrace()
	ctx, cancel := context.WithTimeout(graced, 5*time.Minute)
	defer cancel()
	v := b.solvency(ctx, r.Line.Wallet, r.Line.Source, decimal.Zero)
	if v.Reason == guard.Undecided { // one dropped connection must not stop a fleet until a person comes
		v = b.solvency(ctx, r.Line.Wallet, r.Line.Source, decimal.Zero)
	}
	mending := r.Line.Capital || r.Line.Repairs != ""
	// A read that the caller cut short says nothing of the books. As after a
	// crash, the next check reads them afresh.
	cutShort := v.Reason == guard.Undecided && graced.Err() != nil
	if !v.Allowed && !mending && !cutShort && (!v.SourceOnly() || b.StopOnSourceHalt) {
		if err := b.Switch.Stop(ctx, v.Note(b.now())); err != nil {
			r.Notes = append(r.Notes, "the kill switch could not be turned on: "+err.Error())
		}
	}
	r.Verdict = b.withSwitch(ctx, v)
	r.Halt, r.Profitable = !r.Verdict.Allowed, !r.Duplicate && r.Line.Profitable()
	return r
}
