package crashsim_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/crashsim"
	"github.com/wakepurse/wakepurse/internal/debt"
)

var (
	schedules = flag.Int("schedules", 8000, "how many seeded schedules the simulation runs")
	onProfit  = flag.Int("profit-schedules", 1500, "how many more it runs with UBI on profit")
	firstSeed = flag.Int("seed", 0, "the first of them")
)

var errPaidTwice = errors.New("paid twice")

func (s *schedule) balance(wallet string) chain.Units {
	balance, _ := s.chain.Balance(s.ctx, wallet, 0)
	return balance
}

func (s *schedule) checkPaidOnce() error {
	if a, b := s.balance(alice), s.balance(bob); a > eachShare || b > eachShare {
		return fmt.Errorf("%w: %d and %d", errPaidTwice, a, b)
	}
	return s.checkBoughtOnce()
}

// run plays the schedule, and returns the first promise that breaks.
func (s *schedule) run() error {
	first := s.machines[0]
	backups := []crashsim.Backup{{}}
	for range 3 {
		s.wakeAnyMachine()
		if err := s.checkPaidOnce(); err != nil {
			return err
		}
		s.pass([]time.Duration{2 * time.Second, 2 * time.Second, time.Hour}[s.random(3)])
		if s.mishap == filesLost && !s.chain.Plain && s.random(2) == 0 {
			lost := s.someFiles()
			s.unwatched = s.unwatched || lost&crashsim.JournalFile != 0 && bytes.Contains(first.UBI, []byte("amount_base"))
			if err := s.lose(backups, lost); err != nil {
				return err
			}
		}
		backups = append(backups, first.Backup())
	}
	for _, m := range s.machines {
		m.Calm = true
	}
	s.chain.SetFee(0)
	s.chain.Blacklist(alice, false)
	s.mine(4)
	if s.random(2) == 0 {
		s.shopsTakeAll()
	}
	if err := s.checkCalls(); err != nil {
		return err
	}
	if _, err := s.chain.Receipt(s.ctx, s.income); err != nil {
		return s.checkNothingFollowsLostIncome()
	}
	if err := s.recoverAll(); err != nil || s.mishap != filesLost {
		return err
	}
	lost := s.someFiles()
	// Only the journal and the UBI ledger know of a plain transfer, so one of them must stay.
	if s.chain.Plain && (lost&crashsim.UBIFile != 0 || s.chain.Depth > 0 && s.signedAgain()) {
		lost &^= crashsim.JournalFile
	}
	return errors.Join(s.lose(backups, lost), s.recoverAll())
}

func (s *schedule) someFiles() crashsim.Files {
	return crashsim.Files(1 + s.random(int(crashsim.AllFiles)))
}

// signedAgain reports whether a share had a second transaction. The UBI ledger may
// then name one that a reorg removed, and an old journal agree with it.
func (s *schedule) signedAgain() bool {
	holds, _ := s.start(s.machines[0]).Holds(s.ctx, false)
	return slices.ContainsFunc(holds, func(h spend.Hold) bool {
		return h.Task == debt.Task && (len(h.Attempts) > 1 || h.State != spend.Settled)
	})
}

// lose deletes or restores files, and half of the time the owner sees the halt at once.
func (s *schedule) lose(backups []crashsim.Backup, files crashsim.Files) error {
	first := s.machines[0]
	err := first.Restore(backups[s.random(len(backups))], files)
	if s.random(2) == 0 {
		s.attend(s.start(first))
	}
	return err
}

// attend is an owner who does what the messages say, and no more.
func (s *schedule) attend(p process) {
	if s.mishap == filesLost && p.Check(s.ctx, guard.Payment{}).Reason == guard.BooksBehind {
		_, _ = p.Rebuild(s.ctx)
	}
	_ = p.Resume(s.ctx) // a failed read of the ledger turns the switch on
}

// checkCalls holds the calls, the purchases and the cap to their promise, which is of books that are whole.
func (s *schedule) checkCalls() error {
	if s.mishap != noMishap {
		return s.checkPaidOnce()
	}
	gone := (s.balance(alice) + s.balance(bob) + s.bought()).USDC()
	for key, made := range s.machines[0].calls {
		gone = gone.Add(callCost)
		if made > 1 {
			return fmt.Errorf("%w: %s was made %d times", errPaidTwice, key, made)
		}
	}
	if gone.GreaterThan(windowCap) {
		return fmt.Errorf("past the cap: %s", gone)
	}
	return s.checkPaidOnce()
}

func (s *schedule) checkNothingFollowsLostIncome() error {
	before := s.balance(alice) + s.balance(bob)
	for range 2 {
		for _, m := range s.machines {
			s.pass(25 * time.Hour)
			p := s.start(m)
			s.attend(p)
			s.wake(p)
			s.mine(4)
		}
	}
	if after := s.balance(alice) + s.balance(bob); after != before {
		return fmt.Errorf("%d was paid from income that is off the chain", after-before)
	}
	return nil
}

func (s *schedule) recoverAll() error {
	for _, m := range s.machines {
		if err := s.recover(m); err != nil {
			return err
		}
	}
	for _, a := range s.public { // nothing that is out there may pay again
		s.sendAgain(a)
	}
	bought := s.bought()
	s.shopsTakeAll()
	if s.bought() != bought {
		return errors.New("a purchase was paid after its hold was released")
	}
	return s.checkPaidOnce()
}

// recover lets the window pass and wakes with no faults, until all is paid and final.
func (s *schedule) recover(m *machine) error {
	p := s.start(m)
	for round := 0; ; round++ {
		if round == 12 {
			return fmt.Errorf("not paid after recovery: %d and %d arrived\n%s%s", s.balance(alice), s.balance(bob), s.unfinished(p), m.UBI)
		}
		s.pass(25 * time.Hour)
		s.mine(4)
		s.attend(p)
		s.closeCalls(p)
		if round > 0 || s.mishap == filesLost { // a torn line stops a payout, with a message that says to remove it
			m.UBI = bytes.Join(slices.DeleteFunc(bytes.SplitAfter(m.UBI, []byte("\n")), func(line []byte) bool { return !json.Valid(line) }), nil)
		}
		clean := s.wake(p)
		// Income whose note was lost with the journal is like another tool's.
		if m.unscheduled || s.mishap == filesLost {
			_, err := p.PayUBI(s.ctx, "w")
			clean = clean && err == nil
		}
		if err := s.checkPaidOnce(); err != nil {
			return err
		}
		paid := s.balance(alice)+s.balance(bob) == 2*eachShare
		if clean && (paid || s.unwatched) && s.allFinal(p) {
			return s.checkBooks(p)
		}
	}
}

func (s *schedule) unfinished(p process) (list string) {
	v, _ := p.journal.Read(s.ctx, spend.Query{Account: chain.USDC(chain.Base, agent), Unfinished: true})
	for _, h := range v.Holds {
		list += fmt.Sprintf("%s is %s after %d attempts: %s\n", h.Key, h.State, len(h.Attempts), h.Note)
	}
	return list
}

func (s *schedule) closeCalls(p process) {
	open, _ := p.Holds(s.ctx, true)
	for _, h := range open {
		switch {
		case h.Kind != spend.Call:
		case p.m.calls[h.Key] == 0:
			_, _ = p.Release(s.ctx, h.Key)
		default:
			_, _ = p.Settle(s.ctx, h.Key, callCost)
		}
	}
}

func (s *schedule) allFinal(p process) bool {
	v, err := p.journal.Read(s.ctx, spend.Query{Account: chain.USDC(chain.Base, agent), Unfinished: true})
	return err == nil && len(v.Holds)+len(v.Memos) == 0
}

func (s *schedule) checkBooks(p process) error {
	m := p.m
	status, err := p.Status(s.ctx)
	if err != nil {
		return err
	}
	budget := status.Budgets[0]
	if !budget.Paid.Equal(decimal.NewFromInt(1)) {
		return fmt.Errorf("the books say that %s of UBI was paid", budget.Paid)
	}
	purchases, err := s.bookedPurchases(p)
	if err != nil {
		return err
	}
	want := decimal.NewFromInt(9).Sub(purchases).Sub(callCost.Mul(decimal.NewFromInt(int64(len(m.calls)))))
	if s.mishap != filesLost && !budget.Spendable.Decimal.Equal(want) {
		return fmt.Errorf("the books say that %s is spendable, not %s", budget.Spendable.Decimal, want)
	}
	done := 0
	for line := range bytes.Lines(m.UBI) {
		if json.Valid(line) && bytes.Contains(line, []byte(`"outcome":"done"`)) {
			done++
		}
	}
	if done != 1 {
		return fmt.Errorf("%d lines say done:\n%s", done, m.UBI)
	}
	return nil
}

func TestNoScheduleOfCrashesPaysTwiceOrPassesTheCap(t *testing.T) {
	const workers, mostFailures = 2, 10
	var mu sync.Mutex
	hits := map[crashsim.Hit]int{}
	t.Run("workers", func(t *testing.T) {
		for worker := range workers {
			t.Run(fmt.Sprint(worker), func(t *testing.T) {
				t.Parallel()
				synctest.Test(t, func(t *testing.T) {
					own := map[crashsim.Hit]int{}
					failures := 0
					for seed := *firstSeed + worker; seed < *firstSeed+*schedules && failures < mostFailures; seed += workers {
						s := newSchedule(t.Context(), seed)
						if !assert.NoError(t, s.run(), "seed %d", seed) {
							failures++
						}
						addHits(own, s.machines[0].Hits)
					}
					mu.Lock()
					defer mu.Unlock()
					addHits(hits, own)
				})
			})
		}
	})
	steps := map[string]bool{}
	faults := 0
	for hit, n := range hits {
		steps[hit.Step] = true
		if hit.Fault != crashsim.None {
			faults += n
		}
	}
	require.Len(t, steps, 23)
	for step := range steps {
		kinds := 0
		for fault := range crashsim.Faults {
			kinds += min(1, hits[crashsim.Hit{Step: step, Fault: crashsim.Fault(fault + 1)}])
		}
		// The rarest steps need a long run to meet every kind.
		require.True(t, kinds == crashsim.Faults || kinds > 0 && *schedules < 100_000, "%d kinds of fault hit %q", kinds, step)
	}
	t.Logf("%d schedules, %d faults, at %d kinds of step", *schedules, faults, len(steps))
}

func addHits(total, more map[crashsim.Hit]int) {
	for hit, n := range more {
		total[hit] += n
	}
}

func TestSimulationReachesTheLastStepOfAWake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for seed := range 2 {
			s := newSchedule(t.Context(), seed)
			m := s.machines[0]
			m.Target = 0
			require.True(t, s.wake(s.start(m)))
			require.LessOrEqual(t, m.Steps, wakeSteps)
		}
	})
}

// The simulation can fail: with a rule broken, it finds a double payment.
func TestSimulationCatchesABrokenRule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for flaw, from := range map[flaw]int{sendsFirst: 0, forgetsTheDebt: singleFaults, forgetsTheKey: 0} {
			caught := false
			for seed := from; seed < from+singleFaults && !caught; seed++ {
				s := newSchedule(t.Context(), seed)
				s.flaw = flaw
				caught = errors.Is(s.run(), errPaidTwice)
				if caught {
					t.Logf("flaw %d paid twice at seed %d", flaw, seed)
				}
			}
			require.True(t, caught, "flaw %d", flaw)
		}
	})
}
