package crashsim

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/internal/journal"
	"github.com/wakepurse/wakepurse/internal/ledgerline"
	"github.com/wakepurse/wakepurse/internal/nonces"
)

// Fault is how a step goes wrong.
type Fault int

const (
	None        Fault = iota
	Fail              // nothing happens, and the caller is told: a full disk, a refused connection
	LoseReply         // it happens, and the caller is told that it failed
	Tear              // a write happens in part and fails; a read is answered by a node that lags
	CrashBefore       // the process dies just before it
	CrashAfter        // the process dies just after it, and a write is not synced
	CrashTorn         // the process dies in the middle of a write
	PowerCut          // as CrashAfter, but every process dies and what is not synced is lost
	faultCount
)

// Faults is every Fault but None.
const Faults = int(faultCount) - 1

// ErrInjected is what a faulty step returns.
var ErrInjected = errors.New("injected fault")

// Hit is a fault at a kind of step.
type Hit struct {
	Step  string
	Fault Fault
}

// World is one machine's disk and clock, and the schedule of its faults.
type World struct {
	Rand *rand.Rand
	Now  time.Time

	// The step numbered Target gets TargetFault. Any other gets a fault with
	// probability Rate. Calm turns both off.
	Target      int
	TargetFault Fault
	Rate        float64
	Calm        bool
	// Meanwhile, if set, runs before each network step: that is when the chain
	// moves and other processes get their turn.
	Meanwhile func()

	Steps int
	Hits  map[Hit]int

	Ledger  *ledgerline.Memory
	Switch  journal.MemorySwitch
	UBI     []byte // the UBI ledger
	journal []byte
	synced  int
	boots   int
	heads   map[chain.Finality][]nonces.Block
}

// NewWorld is the world of one seed.
func NewWorld(seed uint64) *World {
	return &World{
		Rand: rand.New(rand.NewPCG(seed, 1)), Now: time.Unix(1_800_000_000, 0), Hits: map[Hit]int{},
		Ledger: ledgerline.NewMemory(), heads: map[chain.Finality][]nonces.Block{},
	}
}

// Clock reads the world's time.
func (w *World) Clock() time.Time { return w.Now }

// Process is one run of a program. Once it is dead, every step of it fails and
// has no effect, which is all that the world can tell of a crash.
type Process struct {
	*World
	boot int
	dead bool
}

// Start begins a process.
func (w *World) Start() *Process { return &Process{World: w, boot: w.boots} }

// Dead reports whether p has crashed.
func (p *Process) Dead() bool { return p.dead || p.boot != p.boots }

func (p *Process) draw(step string) Fault {
	if p.Dead() {
		return CrashBefore
	}
	p.Steps++
	fault := None
	switch {
	case p.Calm:
	case p.Steps == p.Target:
		fault = p.TargetFault
	case p.Rand.Float64() < p.Rate:
		fault = Fault(1 + p.Rand.IntN(Faults))
	}
	p.Hits[Hit{step, fault}]++
	return fault
}

// Step runs do under the step's fault, if it has one. do is not called if the
// fault comes first.
func (p *Process) Step(step string, do func(Fault) error) error {
	fault := p.draw(step)
	var err error
	if fault != Fail && fault != CrashBefore {
		err = do(fault)
	}
	p.dead = p.dead || fault >= CrashBefore
	if fault == PowerCut {
		p.boots++
		p.journal = p.journal[:p.synced+p.Rand.IntN(len(p.journal)-p.synced+1)]
	}
	if fault != None {
		return ErrInjected
	}
	return err
}

// Call is a Step over the network. Under Tear, it answers from lagging, if there is one.
func Call[T any](p *Process, step string, do, lagging func() (T, error)) (result T, err error) {
	if p.Meanwhile != nil && !p.Dead() && !p.Calm {
		p.Meanwhile()
	}
	lagged := false
	stepErr := p.Step(step, func(fault Fault) error {
		if lagged = fault == Tear && lagging != nil; lagged {
			do = lagging
		}
		result, err = do()
		return nil
	})
	if stepErr != nil && !lagged {
		return *new(T), stepErr
	}
	return result, err
}

// Written is the part of data that a write under fault leaves.
func (p *Process) Written(fault Fault, data []byte) []byte {
	if fault == Tear || fault == CrashTorn {
		return data[:p.Rand.IntN(len(data))]
	}
	return data
}
