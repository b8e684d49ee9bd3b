package wakepurse_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/chain/spend/spendfile"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/ledger/jsonl"
	"github.com/wakepurse/wakepurse/ubi"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

// agent is a Purse in a sandbox, with what it logs and notifies.
type agent struct {
	*wakepurse.Purse
	t       *testing.T
	network *sandbox.Chain
	inbox   *inbox
}

// inbox is a Notifier that fails while it is down.
type inbox struct {
	mu      sync.Mutex
	down    bool
	notices []wakepurse.Notice
}

func (i *inbox) Notify(_ context.Context, n wakepurse.Notice) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.down {
		return errors.New("down")
	}
	i.notices = append(i.notices, n)
	return nil
}

func (i *inbox) kinds() (kinds []string) {
	for _, n := range i.notices {
		kinds = append(kinds, n.Kind)
	}
	return kinds
}

func tenPercent() (ubi.Terms, error) {
	return ubi.Terms{ShareBPS: 1000, Recipients: []string{recipient}}, nil
}

func dailyCap(amount string) guard.Policy {
	return guard.Policy{WindowCap: decimal.NewNullDecimal(usdc(amount)), Window: 24 * time.Hour}
}

func newAgent(t *testing.T, parts wakepurse.Parts) *agent {
	a := &agent{t: t, network: &sandbox.Chain{}, inbox: &inbox{}}
	parts.Notifier = a.inbox
	var err error
	a.Purse, err = wakepurse.Sandbox(a.network, parts)
	require.NoError(t, err)
	return a
}

// inFiles is parts whose books are in dir.
func inFiles(dir string, parts wakepurse.Parts) wakepurse.Parts {
	parts.Ledger = jsonl.New(filepath.Join(dir, "ledger"))
	parts.Switch = killswitch.File{Path: filepath.Join(dir, "KILL")}
	parts.Journal = spendfile.New(filepath.Join(dir, "journal"), parts.Ledger, parts.Switch, nil)
	parts.UBILog = payout.File(filepath.Join(dir, "ubi"))
	return parts
}

func (a *agent) withCapital(amount string) *agent {
	_, err := a.AddCapital(a.t.Context(), usdc(amount), "")
	require.NoError(a.t, err)
	return a
}

// sale is a claim of a payment that has just arrived.
func (a *agent) sale(units chain.Units) wakepurse.Claim {
	return wakepurse.Claim{Tx: a.network.Pay(customer, a.Wallet(), units), Source: "x402"}
}

func (a *agent) shared() chain.Units {
	units, err := a.network.Balance(a.t.Context(), recipient, 0)
	require.NoError(a.t, err)
	return units
}

func (a *agent) reserve(key, amount string) error {
	_, err := a.Reserve(a.t.Context(), spend.Request{Key: key, Amount: usdc(amount)})
	return err
}

func (a *agent) spendable() string {
	status, err := a.Status(a.t.Context())
	require.NoError(a.t, err)
	return status.Budgets[0].Spendable.Decimal.String()
}

func requireRefused(t *testing.T, reason guard.Reason, err error) {
	t.Helper()
	var refused *spend.RefusedError
	require.ErrorAs(t, err, &refused)
	require.Equal(t, reason, refused.Verdict.Reason)
}

func TestNewNamesEveryMissingPart(t *testing.T) {
	_, err := wakepurse.New(wakepurse.Parts{})
	require.ErrorIs(t, err, wakepurse.ErrMissingPart)
	require.ErrorContains(t, err, "Parts.Wallet, Parts.Ledger, Parts.Journal, Parts.Switch")

	books := sandbox.NewBooks(nil)
	parts := wakepurse.Parts{Wallet: owner, Ledger: (*jsonl.Store)(nil), Journal: books.Journal, Switch: books.Switch, UBITerms: tenPercent}
	_, err = wakepurse.New(parts)
	require.ErrorContains(t, err, "set Parts.Ledger, Parts.UBILog, Parts.Reader, Parts.Rail")

	_, err = wakepurse.Sandbox(nil, wakepurse.Parts{})
	require.ErrorIs(t, err, wakepurse.ErrMissingPart)
	_, err = wakepurse.Sandbox(&sandbox.Chain{}, wakepurse.Parts{Policy: guard.Policy{WindowCap: decimal.NewNullDecimal(usdc("1"))}})
	require.ErrorContains(t, err, "needs a window")
}

func TestAPurseWithNoChainHoldsAndWakesButEarnsNothing(t *testing.T) {
	ctx, books := t.Context(), sandbox.NewBooks(nil)
	purse, err := wakepurse.New(wakepurse.Parts{Wallet: owner, Ledger: books.Ledger, Journal: books.Journal, Switch: books.Switch})
	require.NoError(t, err)
	_, err = purse.AddCapital(ctx, usdc("1"), "")
	require.NoError(t, err)
	hold, err := purse.Reserve(ctx, spend.Request{Key: "call", Amount: usdc("1")})
	require.NoError(t, err)
	require.Equal(t, chain.USDC(chain.Base, owner), hold.Account, "the account is the one that the command uses")
	_, err = purse.Wake(ctx, wakepurse.WakeOptions{})
	require.NoError(t, err)

	_, err = purse.Earn(ctx, wakepurse.Claim{Tx: "0x" + strings.Repeat("1", 64)})
	require.ErrorIs(t, err, wakepurse.ErrMissingPart)
	_, err = purse.PayUBI(ctx, "1")
	require.ErrorIs(t, err, wakepurse.ErrMissingPart)
}

// Every method is called, so that one added later is covered too.
func TestAPurseThatWasNotMadeRefusesAndNeverPanics(t *testing.T) {
	for _, purse := range []*wakepurse.Purse{nil, {}} {
		value := reflect.ValueOf(purse)
		for method := range value.Type().Methods() {
			call := value.Method(method.Index)
			var args []reflect.Value
			for in := range call.Type().Ins() {
				args = append(args, reflect.Zero(in))
				if in == reflect.TypeFor[context.Context]() {
					args[len(args)-1] = reflect.ValueOf(t.Context())
				}
			}
			for _, result := range call.Call(args) {
				if result.Type() == reflect.TypeFor[error]() {
					require.False(t, result.IsNil(), method.Name)
				}
				if v, ok := reflect.TypeAssert[guard.Verdict](result); ok {
					require.False(t, v.Allowed, method.Name)
				}
			}
		}
	}
}

func TestABrokenLimitStopsSpendingAndNotRecording(t *testing.T) {
	mistyped := errors.New("the cap is mistyped")
	a := newAgent(t, wakepurse.Parts{Broken: wakepurse.Broken{Spending: mistyped}})
	earning, err := a.Earn(t.Context(), a.sale(5_000_000))
	require.NoError(t, err)
	require.Equal(t, wakepurse.Booked, earning.Status)
	require.ErrorIs(t, a.reserve("call", "1"), mistyped)
	require.Equal(t, guard.Failed(mistyped), a.Check(t.Context(), guard.Payment{}))
}

func TestWorkersOfTwoPursesNeverPassTheCapOrShareTwice(t *testing.T) {
	dir, network := t.TempDir(), &sandbox.Chain{}
	var purses [2]*wakepurse.Purse
	for i := range purses {
		var err error
		purses[i], err = wakepurse.Sandbox(network, inFiles(dir, wakepurse.Parts{Policy: dailyCap("6"), UBITerms: tenPercent, Notifier: &inbox{}}))
		require.NoError(t, err)
	}
	together := func(work func(purse *wakepurse.Purse, n int)) {
		var workers sync.WaitGroup
		for n := range 16 {
			workers.Go(func() { work(purses[n%2], n) })
		}
		workers.Wait()
	}
	ctx, sale := t.Context(), wakepurse.Claim{Tx: network.Pay(customer, purses[0].Wallet(), 10_000_000)}
	together(func(purse *wakepurse.Purse, _ int) {
		_, err := purse.Earn(ctx, sale)
		assert.NoError(t, err)
	})
	var calls atomic.Int32
	together(func(purse *wakepurse.Purse, n int) {
		_, _ = purse.Spend(ctx, spend.Request{Key: fmt.Sprint("call/", n/2), Amount: usdc("1")}, func(context.Context) (decimal.Decimal, error) {
			calls.Add(1)
			return usdc("1"), nil
		})
		_, err := purse.Wake(ctx, wakepurse.WakeOptions{})
		assert.NoError(t, err)
		_, err = purse.Status(ctx)
		assert.NoError(t, err)
	})
	shared, err := network.Balance(ctx, recipient, 0)
	require.NoError(t, err)
	require.EqualValues(t, 1_000_000, shared)
	require.EqualValues(t, 5, calls.Load(), "a cap of 6, less 1 of UBI")
}

func TestEveryWaitForALockEndsWithItsContext(t *testing.T) {
	dir := t.TempDir()
	a := newAgent(t, inFiles(dir, wakepurse.Parts{UBITerms: tenPercent})).withCapital("5")
	require.NoError(t, a.reserve("open", "1"))
	for _, file := range []string{"journal", "ledger"} {
		unlock, err := disk.Lock(t.Context(), filepath.Join(dir, file))
		require.NoError(t, err)
		defer unlock()
	}
	sale := a.sale(1_000_000)
	calls := map[string]func(context.Context) error{
		"Reserve": func(ctx context.Context) error {
			return errorOf(a.Reserve(ctx, spend.Request{Key: "call", Amount: usdc("1")}))
		},
		"Settle":  func(ctx context.Context) error { return errorOf(a.Settle(ctx, "open", usdc("1"))) },
		"Release": func(ctx context.Context) error { return errorOf(a.Release(ctx, "open")) },
		"Earn":    func(ctx context.Context) error { return errorOf(a.Earn(ctx, sale)) },
		"Wake":    func(ctx context.Context) error { return errorOf(a.Wake(ctx, wakepurse.WakeOptions{})) },
		"Status":  func(ctx context.Context) error { return errorOf(a.Status(ctx)) },
	}
	// The clock is the bubble's own, so the test takes no time and cannot flake.
	synctest.Test(t, func(t *testing.T) {
		patient, giveUp := context.WithCancel(t.Context())
		defer giveUp()
		go calls["Reserve"](patient) //nolint:errcheck // it only stands in the queue
		synctest.Wait()
		for name, call := range calls {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			start := time.Now()
			require.ErrorIs(t, call(ctx), context.DeadlineExceeded, name)
			require.LessOrEqual(t, time.Since(start), 2*time.Second, name)
			cancel()
		}
	})
}

func errorOf[T any](_ T, err error) error { return err }

func TestTheLoggerHearsOfEachChangeOfMoney(t *testing.T) {
	var log bytes.Buffer
	a := newAgent(t, wakepurse.Parts{UBITerms: tenPercent, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	require.NoError(t, errorOf(a.Earn(t.Context(), a.sale(5_000_000))))
	require.NoError(t, a.reserve("call", "1"))
	require.NoError(t, errorOf(a.Settle(t.Context(), "call", usdc("0.5"))))
	require.Error(t, a.reserve("dear", "100"))
	require.Regexp(t, `msg=booked .*net=5 .*\n.*"payout done".* paid=0.5 .*\n.*"hold reserved" key=call .*\n.*"hold settled" .*cost=0.5\n.*msg=refused key=dear reason=cumulative`, log.String())
}
