package crashsim_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse/chain"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/internal/crashsim"
	"github.com/wakepurse/wakepurse/internal/debt"
	"github.com/wakepurse/wakepurse/ubi"
)

// A schedule on profit has a second income of 4 USDC, so that there are several
// payouts. What each person is owed depends on which costs came before each of them.
const (
	secondIncome = 4_000_000
	mostOnProfit = eachShare + secondIncome/20
)

type profitSchedule struct {
	*schedule
	incomes []string
}

func (s *schedule) onProfit() profitSchedule {
	s.basis = ubi.OnProfit
	s.mine(4) // the first income is final: lost income has a test of its own
	second := s.chain.Pay(customer, agent, secondIncome)
	s.mine(5)
	return profitSchedule{s, []string{s.income, second}}
}

func (s profitSchedule) checkPaidAtMostOnce() error {
	if a, b := s.balance(alice), s.balance(bob); a > mostOnProfit || b > mostOnProfit {
		return fmt.Errorf("%w: %d and %d", errPaidTwice, a, b)
	}
	return nil
}

func (s profitSchedule) run() error {
	backups := []crashsim.Backup{{}}
	for range 4 {
		s.income = s.incomes[s.random(2)]
		s.wakeAnyMachine()
		s.pass([]time.Duration{2 * time.Second, time.Hour, 25 * time.Hour}[s.random(3)])
		if s.mishap == filesLost && !s.chain.Plain && s.random(2) == 0 {
			if err := s.lose(backups, s.someFiles()); err != nil {
				return err
			}
		}
		backups = append(backups, s.machines[0].Backup())
	}
	s.chain.SetFee(0)
	s.chain.Blacklist(alice, false)
	for _, m := range s.machines {
		m.Calm = true
	}
	for _, m := range s.machines {
		if err := s.recover(m); err != nil {
			return err
		}
	}
	for _, a := range s.public {
		s.sendAgain(a)
	}
	s.mine(4)
	return s.checkPaidAtMostOnce()
}

// recover presents both incomes until nothing is left to do. If the mark is lost, the
// owner restarts it.
func (s profitSchedule) recover(m *machine) error {
	p := s.start(m)
	for round := range 12 {
		s.pass(25 * time.Hour)
		s.mine(4)
		s.attend(p)
		s.closeCalls(p)
		m.UBI = bytes.Join(slices.DeleteFunc(bytes.SplitAfter(m.UBI, []byte("\n")), func(line []byte) bool { return !json.Valid(line) }), nil)
		s.income = s.incomes[round%2]
		clean := s.wake(p)
		accrual, err := p.AccruedUBI(s.ctx)
		if err := errors.Join(err, s.checkPaidAtMostOnce()); err != nil {
			return err
		}
		switch {
		case accrual.MarkLost && s.mishap == noMishap && !s.paidUnseen(p):
			return errors.New("no file was lost, but " + accrual.Detail)
		case round == 0, !clean, !s.allFinal(p):
		case accrual.MarkLost:
			if err := p.RestartUBI(s.ctx); err != nil {
				return err
			}
		case accrual.Short != "":
			return s.checkPaidInFull(p, accrual.Mark)
		}
	}
	return fmt.Errorf("not finished after recovery: %d and %d arrived\n%s%s", s.balance(alice), s.balance(bob), s.unfinished(p), m.UBI)
}

// paidUnseen reports whether a stranger submitted a share while the node gave no log of it.
// The books cannot tell that from a payout by other books.
func (s profitSchedule) paidUnseen(p process) bool {
	holds, _ := p.Holds(s.ctx, false)
	return slices.ContainsFunc(holds, func(h spend.Hold) bool { return h.Task == debt.Task && h.AmountUnknown })
}

// checkPaidInFull holds whole books to their promise: each person has a twentieth of
// the profit up to the mark, and no income is left out of that.
func (s profitSchedule) checkPaidInFull(p process, mark decimal.Decimal) error {
	if s.mishap != noMishap || s.paidUnseen(p) {
		return nil
	}
	owed, err := chain.ToUnits(mark.Div(decimal.NewFromInt(20)))
	var costs decimal.Decimal
	for line := range s.machines[0].Ledger.Lines(s.ctx) {
		costs = costs.Add(decimal.Max(line.Entry.Cost, decimal.Zero))
	}
	if a, b := s.balance(alice), s.balance(bob); err != nil || a != owed || b != owed || mark.Add(costs).LessThan(decimal.NewFromInt(14)) {
		return fmt.Errorf("%d and %d arrived, at a mark of %s", a, b, mark)
	}
	return nil
}

// profitSeed spreads the schedules over those with one fault and those with many.
func profitSeed(n int) int {
	if n%2 == 0 {
		return n / 2 * 3 % singleFaults
	}
	return singleFaults + n
}

func TestNoScheduleOfCrashesSharesProfitTwice(t *testing.T) {
	const workers, mostFailures = 2, 10
	for worker := range workers {
		t.Run(fmt.Sprint(worker), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				failures := 0
				for n := *firstSeed; n < *firstSeed+*onProfit && failures < mostFailures; n++ {
					if n/2%workers == worker && !assert.NoError(t, newSchedule(t.Context(), profitSeed(n)).onProfit().run(), "seed %d", n) {
						failures++
					}
				}
			})
		})
	}
}

func TestSimulationOnProfitCatchesAForgottenDebt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		caught := false
		for seed := singleFaults; seed < 2*singleFaults && !caught; seed++ {
			s := newSchedule(t.Context(), seed)
			s.flaw = forgetsTheDebt
			caught = errors.Is(s.onProfit().run(), errPaidTwice)
		}
		require.True(t, caught)
	})
}
