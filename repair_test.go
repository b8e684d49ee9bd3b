package wakepurse_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

const (
	// The lines are owner's, and are repaired where the agent is bystander.
	owner     = "0xa0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0"
	bystander = "0xb0b0b0b0b0b0b0b0b0b0b0b0b0b0b0b0b0b0b0b0"
	customer  = "0xc0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0"
	recipient = "0x1111111111111111111111111111111111111111"
)

var (
	usdc     = decimal.RequireFromString
	errCrash = errors.New("crash")
)

func fixedNow() time.Time { return time.Unix(1_800_000_000, 0) }

// tearing is a ledger whose next append, while tear is set, leaves what that returns.
type tearing struct {
	*ledgerline.Memory
	tear func(line string) string
}

func (s *tearing) crash(e ledger.Entry) error {
	line, err := ledgerline.Encode(e)
	left := s.tear(string(line))
	s.tear = nil
	return errors.Join(errCrash, err, s.AppendRaw([]byte(left)))
}

func (s *tearing) Append(ctx context.Context, e ledger.Entry) error {
	if s.tear != nil {
		return s.crash(e)
	}
	return s.Memory.Append(ctx, e)
}

func (s *tearing) AppendOnce(ctx context.Context, e ledger.Entry) (ledger.Entry, bool, error) {
	if s.tear != nil {
		return ledger.Entry{}, false, s.crash(e)
	}
	return s.Memory.AppendOnce(ctx, e)
}

type memoryLog struct{ text []byte }

func (l *memoryLog) Update(_ context.Context, decide func(io.Reader) ([]byte, error)) error {
	line, err := decide(bytes.NewReader(l.text))
	if line != nil {
		l.text = append(append(l.text, line...), '\n')
	}
	return err
}

// scene is books in memory, and a payment of 10 USDC on Base that is not in them yet.
type scene struct {
	*wakepurse.Purse
	Ledger ledger.Store
	Switch guard.Switch
	ctx    context.Context
	store  *tearing
	base   *sandbox.Chain
	earned earn.Books
	payer  *payout.Payer
	log    memoryLog
	tx     string
	wakes  int
}

func newScene(t *testing.T) *scene {
	s := &scene{ctx: t.Context(), store: &tearing{Memory: ledgerline.NewMemory()}, base: &sandbox.Chain{}}
	s.Ledger, s.Switch = s.store, &journal.MemorySwitch{}
	var err error
	s.Purse, err = wakepurse.Sandbox(s.base, wakepurse.Parts{Wallet: bystander, Ledger: s.Ledger, Switch: s.Switch, Now: fixedNow})
	require.NoError(t, err)
	s.earned = earn.Books{Ledger: s.store, Switch: s.Switch, Now: fixedNow}
	s.payer = &payout.Payer{
		Engine: &spend.Engine{Account: chain.USDC(sandbox.ChainID, owner), Rail: s.base.Rail(owner)},
		Ledger: s.store, Reader: s.base, Log: &s.log,
		Terms: func() (ubi.Terms, error) { return ubi.Terms{ShareBPS: 1000, Recipients: []string{recipient}}, nil },
	}
	s.newJournal()
	s.tx = s.base.Pay(customer, owner, 10_000_000)
	return s
}

func (s *scene) newJournal() {
	s.payer.Engine.Store = &journal.Store{Log: &journal.MemoryLog{}, Ledger: s.store, Switch: s.Switch, Now: fixedNow}
}

func (s *scene) claim(tx, cost string) error {
	s.wakes++
	_, err := s.earned.Claim(s.ctx, s.base, earn.Claim{
		Wallet: owner, Source: "x402", Wake: fmt.Sprint("w", s.wakes), Tx: tx, Cost: usdc(cost), BeforeBooking: s.payer.Expect,
	})
	return err
}

func (s *scene) shared(t *testing.T) chain.Units {
	units, err := s.base.Balance(s.ctx, recipient, 0)
	require.NoError(t, err)
	return units
}

// mend repairs every line, the last first, and does what each refusal says.
// It reports whether any repair has amounts.
func (s *scene) mend(t *testing.T, source string, given wakepurse.Correction) (counted bool) {
	faults, err := s.Ledger.Faults(s.ctx)
	require.NoError(t, err)
	for i := len(faults) - 1; i >= 0; i-- {
		for c := given; ; {
			before := c
			_, err := s.Repair(s.ctx, faults[i], c)
			if err == nil {
				counted = counted || !c.Earn.IsZero() || !c.Cost.IsZero()
				break
			}
			switch incomplete, _ := errors.AsType[*wakepurse.IncompleteCorrectionError](err); {
			case incomplete != nil && incomplete.NeedsWallet:
				c.Wallet = owner
			case incomplete != nil && incomplete.NeedsSource:
				c.Source = &source
			case strings.Contains(err.Error(), "amounts of 0"):
				c.Earn, c.Cost = decimal.Zero, decimal.Zero
			}
			require.NotEqual(t, before, c, "a refusal with no way out: %v", err)
		}
	}
	require.NoError(t, s.Switch.Resume(s.ctx))
	return counted
}

// lineKind is one way in which money gets into the ledger.
type lineKind struct {
	name, source string
	earn, cost   string // as the operator knows them
	proof        string // what the operator may give as Tx; by default the payment on Base
	share        chain.Units
	// before, if set, runs once before the line is written.
	before func(*scene) error
	// write writes the line. present, by default the same, tries again after a crash.
	write, present func(*scene) error
}

func lineKinds() []lineKind {
	random := rand.New(rand.NewPCG(1, 2))
	hash := func() string {
		return fmt.Sprintf("0x%016x%016x%016x%016x", random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64())
	}
	recorded := func(name, source, earn, cost string, e ledger.Entry) lineKind {
		e.Wallet, e.Source, e.Task, e.Wake, e.Earn, e.Cost = owner, source, `a "tx":"} job`, "w1", usdc(earn), usdc(cost)
		if e.Capital {
			e.Net, e.Earn = e.Earn, decimal.Zero
		}
		return lineKind{name: name, source: source, earn: earn, cost: cost, proof: e.Tx + e.Sig, write: func(s *scene) error {
			_, err := s.earned.Record(s.ctx, e)
			return err
		}}
	}
	fill := func(tx, chain string) ledger.Entry {
		return ledger.Entry{Tx: tx, Confirmed: chain != "", Chain: chain, Origin: ledger.External, FillID: fmt.Sprint(random.Uint32())}
	}
	claim := func(s *scene) error { return s.claim(s.tx, "1") }
	return []lineKind{
		{name: "Base income", source: "x402", earn: "10", cost: "1", share: 900_000, write: claim},
		{name: "Base income that was torn before", source: "x402", earn: "10", cost: "1", share: 900_000, write: claim, before: tornAtTheEnd(claim)},
		{name: "a repair", source: "x402", earn: "10", cost: "1", share: 900_000, before: tornAtTheEnd(claim), present: claim, write: func(s *scene) error {
			faults, err := s.Ledger.Faults(s.ctx)
			if err == nil {
				_, err = s.Repair(s.ctx, faults[0], wakepurse.Correction{Earn: usdc("10"), Cost: usdc("1")})
			}
			return err
		}},
		recorded("Solana income", "gig", "10", "1", ledger.Entry{Sig: hash()[2:] + "Sig", Confirmed: true, Chain: "solana", Origin: ledger.External}),
		recorded("a fill", "hl-trade", "10", "1", fill("", "hyperliquid")),
		recorded("a fill with its order", "hl-trade", "10", "1", fill("91490942", "hyperliquid")),
		recorded("a fill with its hash", "hl-trade", "10", "1", fill(hash(), "hyperliquid")),
		recorded("a fill that nothing else marks", "perps", "10", "1", fill(hash(), "")),
		recorded("a fill at a loss", "hl-trade", "-3", "1", fill(hash(), "hyperliquid")),
		recorded("a cost", "x402", "0", "1", ledger.Entry{}),
		recorded("a cost of the wallet alone", "", "0", "1", ledger.Entry{}),
		recorded("capital", "x402", "5", "0", ledger.Entry{Capital: true}),
		{name: "a paid call", source: "x402", earn: "0", cost: "1", before: func(s *scene) error {
			_, _, err := s.payer.Engine.Reserve(s.ctx, spend.Request{Key: "call", Source: "x402", Amount: usdc("2")})
			return err
		}, write: func(s *scene) error {
			_, err := s.payer.Engine.Settle(s.ctx, "call", usdc("1"))
			return err
		}},
	}
}

func tornAtTheEnd(write func(*scene) error) func(*scene) error {
	return func(s *scene) error {
		s.store.tear = func(line string) string { return line[:len(line)-1] }
		if err := write(s); !errors.Is(err, errCrash) {
			return fmt.Errorf("no crash: %w", err)
		}
		return nil
	}
}

// story is what follows a cut.
type story struct {
	name       string
	zero, tx   bool // the repair has amounts of 0; it has a Tx
	retryFirst bool // the money is presented again before the repair
	runOn      bool // a script that adds no newline appends income to the torn line
}

// play cuts the line of k at a byte, and returns the line's length.
func play(t *testing.T, k lineKind, st story, cut int) (length int) {
	s, capital := newScene(t), usdc("100")
	_, err := s.earned.Record(s.ctx, ledger.Entry{Wallet: owner, Source: k.source, Net: capital, Capital: true})
	require.NoError(t, err)
	if k.before != nil {
		require.NoError(t, k.before(s))
	}
	next := ledger.Entry{Time: fixedNow(), Wallet: owner, Source: k.source, Wake: "theirs", Tx: "0x" + strings.Repeat("7", 64), Earn: usdc("7"), Net: usdc("7")}
	earned, torn := usdc(k.earn), ""
	s.store.tear = func(line string) string {
		if length, torn = len(line), line[:cut]; st.runOn {
			more, _ := next.MarshalJSON()
			torn, earned = torn+string(more), earned.Add(next.Earn)
		}
		return torn
	}
	require.ErrorIs(t, k.write(s), errCrash)

	present, income := k.present, usdc(k.earn).IsPositive()
	if present == nil {
		present = k.write
	}
	given := wakepurse.Correction{Earn: earned, Cost: usdc(k.cost)}
	if st.zero || st.retryFirst && !income { // nothing tells a cost from its retry but the operator
		given = wakepurse.Correction{Earn: decimal.Zero, Cost: decimal.Zero}
	} else if st.tx && k.share > 0 {
		given.Tx = s.tx
	} else if st.tx {
		given.Tx = k.proof
	}
	if st.retryFirst {
		require.NoError(t, present(s), torn)
	}
	counted := s.mend(t, k.source, given)
	if !st.retryFirst && (income || !counted) {
		if err := present(s); err != nil {
			require.ErrorContains(t, err, "does not say which fill", torn)
		}
	}
	if st.runOn {
		_, err := s.earned.Record(s.ctx, next)
		require.NoError(t, err, torn)
	}

	want := capital.Add(earned).Sub(usdc(k.cost)).String()
	got, err := s.Ledger.Summary(s.ctx, owner, k.source)
	require.NoError(t, err)
	require.Nil(t, got.Unparseable, torn)
	require.Equal(t, want, got.Wallet.Net.String(), "the wallet's net after %s", torn)
	if k.source != "" {
		require.Equal(t, want, got.Source.Net.String(), "the source's net after %s", torn)
	}
	got, err = s.Ledger.Summary(s.ctx, bystander, "")
	require.NoError(t, err)
	require.Zero(t, got.Wallet.Net.Sign(), "another wallet's net after %s", torn)
	_, err = s.payer.Resume(s.ctx)
	require.NoError(t, err, torn)
	require.Equal(t, k.share, s.shared(t), "the UBI after %s", torn)
	for wake := range s.wakes {
		_, _ = s.payer.Pay(s.ctx, fmt.Sprint("w", wake+1)) // the ledger may have no such wake
	}
	require.Equal(t, k.share, s.shared(t), "the UBI, asked for again after %s", torn)
	return length
}

func TestALineCutAtAnyByteCountsOnceAndForItsOwner(t *testing.T) {
	for _, k := range lineKinds() {
		for _, st := range []story{
			{name: "true amounts"},
			{name: "true amounts and a Tx", tx: true},
			{name: "amounts of 0", zero: true},
			{name: "presented before the repair", retryFirst: true},
			{name: "presented before a repair with a Tx", retryFirst: true, tx: true},
			{name: "run into the next line", runOn: true},
		} {
			if st.runOn && k.before != nil && k.share > 0 {
				continue // two lines with different amounts
			}
			t.Run(k.name+"/"+st.name, func(t *testing.T) {
				for cut, length := 1, 2; cut < length; cut++ {
					length = play(t, k, st, cut)
				}
			})
		}
	}
}

// With no journal to go by, the line is as good as another tool's.
func TestAPayoutCutAtAnyByteIsNotPaidAgain(t *testing.T) {
	for _, keepJournal := range []bool{true, false} {
		for cut, length := 1, 2; cut < length; cut++ {
			s := newScene(t)
			require.NoError(t, s.claim(s.tx, "0"))
			_, err := s.payer.Resume(s.ctx)
			require.NoError(t, err)
			whole := bytes.TrimSpace(s.log.text)
			length, s.log.text = len(whole), append(whole[:cut], '\n')
			if !keepJournal {
				s.newJournal()
			}
			require.NoError(t, s.claim(s.tx, "0"))
			if _, err = s.payer.Pay(s.ctx, "w1"); err != nil {
				require.False(t, keepJournal, err)
				require.ErrorContains(t, err, "cannot be read at line 1", "%s", s.log.text)
			}
			require.EqualValues(t, 1_000_000, s.shared(t), "%s", s.log.text)
		}
	}
}
