package crashsim_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/crashsim"
	"github.com/wakepurse/wakepurse/internal/nonces"
	"github.com/wakepurse/wakepurse/ubi"
)

const (
	agent    = "0xa0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0"
	customer = "0xc0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0"
	alice    = "0x1111111111111111111111111111111111111111"
	bob      = "0x2222222222222222222222222222222222222222"
)

// Each schedule has an income of 10 USDC whose pool of 1 goes to two people,
// and two paid calls of 0.4. The cap of 1.5 has room for only one of the calls
// beside the payout, or for both calls and no payout.
const (
	eachShare = 500_000
	// wakeSteps is more than the steps of a first wake with no faults.
	wakeSteps = 200
	// singleFaults is how many seeds have one fault and nothing else: each fault,
	// at each step, with each kind of token.
	singleFaults = 2 * wakeSteps * crashsim.Faults
)

var (
	callCost  = decimal.RequireFromString("0.4")
	windowCap = decimal.RequireFromString("1.5")
	callKeys  = []string{"call/0", "call/1"}
)

// mishap is what befalls the books in a schedule.
type mishap int

const (
	noMishap    mishap = iota
	filesLost          // some are deleted, or restored from a backup
	twoMachines        // a second machine has the key, and shares nothing else
)

// flaw breaks a rule on purpose, to show that the simulation can fail.
type flaw int

const (
	noFlaw         flaw = iota
	sendsFirst          // it sends before the engine persists
	forgetsTheDebt      // each signature has a token nonce of its own
	forgetsTheKey       // each try of a purchase has a key of its own
)

// machine is one disk, and what its host and its owner know.
type machine struct {
	*crashsim.World
	calls map[string]int // how often each paid call was made
	// unscheduled means that the owner was told that the payout takes `ubi pay`.
	unscheduled bool
}

// schedule is one seed's story. It runs in a synctest bubble, so pauses take no time.
type schedule struct {
	ctx      context.Context
	machines []*machine
	chain    *sandbox.Chain
	shops    []*shop
	mishap   mishap
	flaw     flaw
	basis    ubi.Basis

	now      time.Time
	lastTick time.Time // of the bubble
	income   string
	public   []chain.Attempt // all that was ever sent, which anyone may send again
	depth    int             // of processes that interrupt each other
	// unwatched means that the journal was lost while a reorg could still undo a
	// transfer that was logged. A rebuild takes that for paid.
	unwatched bool
}

// newSchedule gives the first seeds one fault each. Later ones add random faults,
// a chain that misbehaves, and mishaps.
func newSchedule(ctx context.Context, seed int) *schedule {
	first := &machine{World: crashsim.NewWorld(uint64(seed)), calls: map[string]int{}}
	s := &schedule{ctx: ctx, machines: []*machine{first}, now: first.Now, lastTick: time.Now()}
	s.chain = &sandbox.Chain{Manual: true, Plain: seed%2 == 1, Now: func() time.Time { return s.now }}
	s.openShops()
	first.Target = 1 + seed/2/crashsim.Faults%wakeSteps
	first.TargetFault = crashsim.Fault(1 + seed/2%crashsim.Faults)
	incomeDepth := 4
	if seed >= singleFaults {
		s.unsettle(seed)
		incomeDepth = []int{1, 4, 4, 4}[first.Rand.IntN(4)] // at 1, a reorg can remove it
	}
	s.chain.Pay(customer, agent, 3_000_000) // the owner's, so that a lost income leaves money to misspend
	s.mine(4)
	s.income = s.chain.Pay(customer, agent, 10_000_000)
	s.mine(incomeDepth)
	return s
}

func (s *schedule) unsettle(seed int) {
	first := s.machines[0]
	random := first.Rand
	s.chain.Plain = random.IntN(3) == 0
	s.chain.Depth = random.IntN(4)
	s.chain.Finality = []chain.Finality{chain.Latest, chain.Latest, chain.Finalized}[random.IntN(3)]
	s.mishap = mishap(random.IntN(3))
	if s.mishap == twoMachines && s.chain.Plain {
		s.mishap = noMishap // only the token can keep two machines apart
	}
	if s.mishap == twoMachines {
		s.machines = append(s.machines, &machine{World: crashsim.NewWorld(^uint64(seed)), calls: map[string]int{}})
	}
	rate := []float64{0, 0.01, 0.04}[random.IntN(3)]
	for _, m := range s.machines {
		m.Rate = rate
		m.Meanwhile = s.meanwhile
	}
}

func (s *schedule) random(n int) int { return s.machines[0].Rand.IntN(n) }

func (s *schedule) mine(blocks int) {
	for range blocks {
		s.chain.Mine()
	}
}

func (s *schedule) pass(d time.Duration) {
	s.now = s.now.Add(d)
	for _, m := range s.machines {
		m.Now = s.now
	}
}

// tick makes a block if an engine has paused since the last, and lets twenty times
// that pause pass.
func (s *schedule) tick() {
	if paused := time.Since(s.lastTick); paused > 0 {
		s.lastTick = time.Now()
		s.pass(20 * paused)
		s.chain.Mine()
	}
}

// meanwhile is what the rest of the world does before a call of the node.
func (s *schedule) meanwhile() {
	switch n := s.random(60); {
	case n < 10:
		s.chain.Mine()
	case n < 13:
		s.chain.ReorgLast(1 + s.random(3))
	case n < 16:
		s.chain.Drop()
	case n == 16:
		s.chain.SetFee(uint64(s.random(4)))
	case n == 17:
		s.chain.Pay(agent, customer, 0) // another program has the key
	case n == 18:
		s.chain.Drop()
		s.chain.Pay(agent, customer, 0) // and takes the nonce of what was dropped
		s.chain.Mine()
	case n == 19:
		s.chain.Blacklist(alice, s.random(2) == 0)
	case n < 23 && s.public != nil:
		s.sendAgain(s.public[s.random(len(s.public))])
	case n == 23 && s.depth == 1 && s.random(2) == 0:
		s.wakeAnyMachine()
	case n > 54:
		s.meanwhileInAShop()
	}
}

// sendAgain is a stranger who kept a transaction.
func (s *schedule) sendAgain(a chain.Attempt) {
	if a.Authorization != nil && s.random(2) == 0 {
		_, _ = s.chain.Relay(a)
		return
	}
	_ = s.chain.Rail(agent).Broadcast(s.ctx, a)
}

// publicRail notes what is sent. It is inside the faults.
type publicRail struct {
	chain.Rail
	s *schedule
}

func (r publicRail) Broadcast(ctx context.Context, a chain.Attempt) error {
	r.s.public = append(r.s.public, a)
	return r.Rail.Broadcast(ctx, a)
}

// probingRail runs the real reasoning about nonces on a faulty node.
type probingRail struct {
	chain.Rail
	buyingRail
	s *schedule
}

func (r probingRail) Probe(ctx context.Context, payments [][]chain.Attempt) []chain.Evidence {
	r.s.tick()
	return nonces.Probe(ctx, r.node, cmp.Or(r.s.chain.Finality, chain.Latest), payments)
}

func (r probingRail) Sign(ctx context.Context, order chain.Order) (chain.Attempt, error) {
	if r.s.flaw == forgetsTheDebt {
		order.TokenNonce = fmt.Sprint(r.s.random(1 << 30))
	}
	attempt, err := r.Rail.Sign(ctx, order)
	if err == nil && r.s.flaw == sendsFirst {
		_ = r.Broadcast(ctx, attempt)
	}
	return attempt, err
}

// process is a Purse on its machine.
type process struct {
	*wakepurse.Purse
	m       *machine
	journal spend.Store
	wire    wire
}

// start is a new process on m.
func (s *schedule) start(m *machine) process {
	p := m.Start()
	journal := p.Journal()
	rail := s.chain.Rail(agent)
	buying := buyingRail{rail.(chain.PurchaseRail), p, p.Node(rail.(nonces.Node)), s.chain.Finality}
	purse, err := wakepurse.New(wakepurse.Parts{
		Wallet: agent, Source: "x402", Ledger: p.Books(), Journal: journal, Switch: &m.Switch, UBILog: crashsim.UBILog{Process: p},
		Reader: p.Reader(s.chain), Rail: probingRail{p.Rail(publicRail{rail, s}), buying, s},
		Policy: guard.Policy{WindowCap: decimal.NewNullDecimal(windowCap), Window: 24 * time.Hour},
		Wait:   20 * time.Second, Now: m.Clock, Notifier: owner{m, p}, UBIBasis: s.basis,
		UBITerms: func() (ubi.Terms, error) { return ubi.Terms{ShareBPS: 1000, Recipients: []string{alice, bob}}, nil },
	})
	if err != nil {
		panic(err)
	}
	return process{purse, m, journal, wire{s, p}}
}

// owner hears only from a process that is alive.
type owner struct {
	m *machine
	p *crashsim.Process
}

func (o owner) Notify(_ context.Context, n wakepurse.Notice) error {
	if !o.p.Dead() && strings.HasPrefix(n.ID, "unscheduled/") {
		o.m.unscheduled = true
	}
	return nil
}

// wake presents the income, and makes a paid call and a purchase before and after.
// It reports whether the wake had no error.
func (s *schedule) wake(p process) (clean bool) {
	s.depth++
	defer func() { s.depth-- }()
	s.call(p)
	s.buy(p)
	_, err := p.Wake(s.ctx, wakepurse.WakeOptions{ID: "w", Claim: func() (wakepurse.Claim, error) { return wakepurse.Claim{Tx: s.income}, nil }})
	s.call(p)
	s.buy(p)
	return err == nil
}

func (s *schedule) wakeAnyMachine() { s.wake(s.start(s.machines[s.random(len(s.machines))])) }

func (s *schedule) call(p process) {
	if p.m.Calm {
		return
	}
	key := callKeys[s.random(len(callKeys))]
	_, err := p.Spend(s.ctx, spend.Request{Key: key, Amount: callCost}, func(context.Context) (decimal.Decimal, error) {
		p.m.calls[key]++
		return callCost, nil
	})
	if errors.Is(err, wakepurse.ErrReservedBefore) && p.m.calls[key] > 0 {
		_, _ = p.Settle(s.ctx, key, callCost)
	}
}
