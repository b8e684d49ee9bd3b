package payout_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/crashsim"
	"github.com/wakepurse/wakepurse/internal/nonces"
	"github.com/wakepurse/wakepurse/ledger"
	"github.com/wakepurse/wakepurse/ubi"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

var schedules = flag.Int("schedules", 10_000, "how many seeded schedules the crash simulation runs")

// Each schedule has an income of 10 USDC whose pool of 1 goes to two people,
// and two paid calls of 0.4. The cap of 1.5 has room for only one of the calls
// beside the payout, or for both calls and no payout.
const (
	simEach = 500_000
	simCall = "0.4"
	simCap  = "1.5"
	// simSteps is more than the steps of a first wake with no faults.
	simSteps = 120
)

type simulation struct {
	*crashsim.World
	ctx    context.Context
	chain  *sandbox.Chain
	income string
	log    []byte
	calls  map[string]int // how often each paid call was made
	depth  int            // of processes that interrupt each other

	// sendFirst breaks the rule under test: it sends before the engine persists.
	sendFirst bool
	// unscheduled means a wake said that the payout takes `ubi pay`.
	unscheduled bool
}

// newSimulation gives the first simSteps × Faults seeds one fault each, at each
// step in turn. Later ones add random faults and a chain that misbehaves.
func newSimulation(ctx context.Context, seed int) *simulation {
	s := &simulation{World: crashsim.NewWorld(uint64(seed)), ctx: ctx, calls: map[string]int{}}
	s.Target, s.TargetFault = 1+seed/crashsim.Faults%simSteps, crashsim.Fault(1+seed%crashsim.Faults)
	s.chain = &sandbox.Chain{Manual: true}
	if seed >= simSteps*crashsim.Faults {
		s.Rate = []float64{0, 0.02, 0.06}[s.Rand.IntN(3)]
		s.Meanwhile = s.meanwhile
		s.chain.Depth = 2 * s.Rand.IntN(2)
		s.chain.Finality = []chain.Finality{chain.Latest, chain.Finalized}[s.Rand.IntN(2)]
	}
	s.income = s.chain.Pay(customer, agent, 10_000_000)
	s.mine(3)
	return s
}

func (s *simulation) mine(blocks int) {
	for range blocks {
		s.chain.Mine()
	}
}

func (s *simulation) meanwhile() {
	// Believing "latest" is a bet that no reorg undoes the loss of a nonce.
	// That is simulated only where that bet is not made, or holds.
	sound := s.chain.Depth == 0 || s.chain.Finality == chain.Finalized
	switch n := s.Rand.IntN(40); {
	case n < 8:
		s.chain.Mine()
	case n < 10:
		s.chain.Reorg()
	case n < 12:
		s.chain.Drop()
	case n == 12:
		s.chain.SetFee(s.Rand.Uint64N(4))
	case n < 15 && sound:
		s.chain.Pay(agent, customer, 0) // another program has the key
	case n == 15:
		s.chain.Blacklist(alice, s.Rand.IntN(2) == 0)
	case n == 16 && s.depth == 1:
		s.wake(false)
	}
}

type simRail struct {
	chain.Rail
	s    *simulation
	node nonces.Node
}

func (r simRail) Probe(ctx context.Context, payments [][]chain.Attempt) []chain.Evidence {
	return nonces.Probe(ctx, r.node, cmp.Or(r.s.chain.Finality, chain.Latest), payments)
}

func (r simRail) Sign(ctx context.Context, order chain.Order) (chain.Attempt, error) {
	attempt, err := r.Rail.Sign(ctx, order)
	if err == nil && r.s.sendFirst {
		_ = r.Broadcast(ctx, attempt)
	}
	return attempt, err
}

type simIO struct {
	s *simulation
	p *crashsim.Process
}

func (x simIO) Receipt(ctx context.Context, tx string) (chain.Receipt, error) {
	return crashsim.Call(x.p, "income receipt", func() (chain.Receipt, error) { return x.s.chain.Receipt(ctx, tx) },
		func() (chain.Receipt, error) { return chain.Receipt{}, chain.ErrPending })
}

func (x simIO) Balance(ctx context.Context, wallet string, notBefore uint64) (chain.Units, error) {
	return crashsim.Call(x.p, "balance", func() (chain.Units, error) { return x.s.chain.Balance(ctx, wallet, notBefore) }, nil)
}

func (x simIO) Update(_ context.Context, decide func(io.Reader) ([]byte, error)) error {
	return x.p.Step("UBI ledger", func(fault crashsim.Fault) error {
		line, err := decide(bytes.NewReader(x.s.log))
		if line != nil {
			if n := len(x.s.log); n > 0 && x.s.log[n-1] != '\n' {
				x.s.log = append(x.s.log, '\n')
			}
			x.s.log = append(x.s.log, x.p.Written(fault, append(line, '\n'))...)
		}
		return err
	})
}

// wake is one process doing what `wakepurse wake` and its host do, and ignoring
// every error. It reports whether there was none.
func (s *simulation) wake(ask bool) (clean bool) {
	s.depth++
	defer func() { s.depth-- }()
	p := s.Start()
	rail := s.chain.Rail(agent)
	engine := &spend.Engine{
		Store: p.Journal(), Account: chain.USDC(sandbox.ChainID, agent), Wait: 3 * time.Second, Patience: time.Second,
		Rail: simRail{p.Rail(rail), s, p.Node(rail.(nonces.Node))}, Sleep: p.Sleep(s.chain.Mine),
		Policy: guard.Policy{WindowCap: decimal.NewNullDecimal(usdc(simCap)), Window: time.Hour},
	}
	payer := &payout.Payer{Engine: engine, Ledger: p.Books(), Reader: simIO{s, p}, Log: simIO{s, p}, Terms: func() (ubi.Terms, error) {
		return ubi.Terms{ShareBPS: 1000, Recipients: []string{alice, bob}}, nil
	}}
	// The recorder's switch is apart: a failed read of the ledger turns it on
	// until a person looks, and no person looks in a simulation.
	books := earn.Books{Ledger: p.Books(), Switch: sandbox.NewBooks(nil).Switch, Now: s.Clock}
	call := func() {
		key := fmt.Sprint("call/", s.Rand.IntN(2))
		_, fresh, err := engine.Reserve(s.ctx, spend.Request{Key: key, Amount: usdc(simCall)})
		if err == nil && fresh {
			s.calls[key]++
		}
		if s.calls[key] > 0 {
			_, _ = engine.Settle(s.ctx, key, usdc(simCall))
		}
	}

	_, resumeErr := engine.Resume(s.ctx)
	result, claimErr := books.Claim(s.ctx, simIO{s, p}, earn.Claim{
		Wallet: agent, Source: "x402", Wake: "w", Tx: s.income, Amount: usdc("10"),
		BeforeBooking: func(ctx context.Context, e ledger.Entry) error {
			err := payer.Expect(ctx, e)
			s.unscheduled = s.unscheduled || err != nil && !p.Dead()
			return err
		},
	})
	if !s.Calm {
		call()
	}
	_, shareErr := payer.Share(s.ctx, result.Line)
	if ask {
		_, shareErr = payer.Pay(s.ctx, "w")
	}
	if !s.Calm {
		call()
	}
	return cmp.Or(resumeErr, claimErr, shareErr) == nil
}

func (s *simulation) balance(wallet string) chain.Units {
	balance, _ := s.chain.Balance(s.ctx, wallet, 0)
	return balance
}

// run plays the schedule, and returns the first invariant that breaks.
func (s *simulation) run() error {
	for range 3 {
		s.wake(false)
		s.Now = s.Now.Add(2 * time.Second)
		if s.balance(alice) > simEach || s.balance(bob) > simEach {
			return fmt.Errorf("paid twice: %d and %d", s.balance(alice), s.balance(bob))
		}
	}
	s.Calm = true
	s.chain.SetFee(0)
	s.mine(3)
	gone := (s.balance(alice) + s.balance(bob)).USDC()
	for key, made := range s.calls {
		gone = gone.Add(usdc(simCall))
		if made > 1 {
			return fmt.Errorf("paid twice: %s was made %d times", key, made)
		}
	}
	if gone.GreaterThan(usdc(simCap)) {
		return fmt.Errorf("past the cap: %s", gone)
	}
	return s.recover()
}

// recover lets the window pass and wakes with no faults. A person does only
// what a message told them to.
func (s *simulation) recover() error {
	s.chain.Blacklist(alice, false)
	p := s.Start()
	host := &spend.Engine{Store: p.Journal(), Account: chain.USDC(sandbox.ChainID, agent)}
	for _, key := range []string{"call/0", "call/1"} {
		if s.calls[key] == 0 {
			_, _ = host.Release(s.ctx, key)
		} else if _, err := host.Settle(s.ctx, key, usdc(simCall)); err != nil {
			return err
		}
	}
	for round, clean := 0, 0; clean < 2; round++ {
		if round == 12 {
			return fmt.Errorf("not paid after recovery:\n%s", s.log)
		}
		s.Now = s.Now.Add(2 * time.Hour)
		ask := s.unscheduled || bytes.Contains(s.log, []byte(`"over_window_cap"`))
		if ask {
			s.log = bytes.Join(slices.DeleteFunc(bytes.Split(s.log, []byte("\n")), func(line []byte) bool { return !json.Valid(line) }), []byte("\n"))
		}
		clean++
		if !s.wake(ask) || s.balance(alice) < simEach || s.balance(bob) < simEach {
			clean = 0
		}
		s.mine(3)
	}
	if a, b := s.balance(alice), s.balance(bob); a != simEach || b != simEach {
		return fmt.Errorf("paid twice: %d and %d", a, b)
	}
	standing, err := host.Standing(s.ctx, "")
	if want := usdc("9").Sub(usdc(simCall).Mul(decimal.NewFromInt(int64(len(s.calls))))); err != nil || !host.Policy.Spendable(standing).Equal(want) {
		return fmt.Errorf("the books say %s is spendable, not %s (%w)", host.Policy.Spendable(standing), want, err)
	}
	done := 0
	for line := range bytes.Lines(s.log) {
		if json.Valid(line) && bytes.Contains(line, []byte(`"outcome":"done"`)) {
			done++
		}
	}
	if done != 1 {
		return fmt.Errorf("%d lines say done:\n%s", done, s.log)
	}
	return nil
}

func TestNoScheduleOfCrashesPaysTwiceOrPassesTheCap(t *testing.T) {
	calm := newSimulation(t.Context(), 0)
	calm.Target = 0
	require.True(t, calm.wake(false))
	require.LessOrEqual(t, calm.Steps, simSteps, "the schedules must reach the last step of a wake")

	const workers = 2
	var mu sync.Mutex
	var wg sync.WaitGroup
	hits := map[crashsim.Hit]int{}
	steps := map[string]bool{}
	faults := 0
	for worker := range workers {
		wg.Go(func() {
			for seed := worker; seed < *schedules && !t.Failed(); seed += workers {
				s := newSimulation(t.Context(), seed)
				assert.NoError(t, s.run(), "seed %d", seed)
				mu.Lock()
				for hit, n := range s.Hits {
					hits[hit] += n
					steps[hit.Step] = true
					if hit.Fault != crashsim.None {
						faults += n
					}
				}
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	require.Len(t, steps, 17)
	for step := range steps {
		for fault := range crashsim.Faults {
			require.Positive(t, hits[crashsim.Hit{Step: step, Fault: crashsim.Fault(fault + 1)}], "fault %d never hit %q", fault+1, step)
		}
	}
	t.Logf("%d schedules, %d faults, at %d kinds of step", *schedules, faults, len(steps))
}

// The simulation can fail: with bytes sent before they are stored, it finds a
// double payment among the single-fault schedules.
func TestSimulationCatchesSendingBeforePersisting(t *testing.T) {
	caught := 0
	for seed := range simSteps * crashsim.Faults {
		s := newSimulation(t.Context(), seed)
		s.sendFirst = true
		if err := s.run(); err != nil && strings.Contains(err.Error(), "paid twice") {
			caught++
		}
	}
	require.Positive(t, caught)
	t.Logf("%d of %d schedules paid twice", caught, simSteps*crashsim.Faults)
}
