package wakepurse_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/earn"
	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/ledger"
)

// damage appends unreadable lines, and lists all that there are.
func (s *scene) damage(t *testing.T, lines ...string) []ledger.Fault {
	for _, line := range lines {
		require.NoError(t, s.store.AppendRaw([]byte(line)))
	}
	faults, err := s.Faults(s.ctx)
	require.NoError(t, err)
	return faults
}

func (s *scene) netOf(t *testing.T, wallet string) string {
	summary, err := s.Ledger.Summary(s.ctx, wallet, "")
	require.NoError(t, err)
	return summary.Wallet.Net.String()
}

func lossLine(net string) string {
	return fmt.Sprintf(`{"wallet":%q,"source":"x402","earn_usdc":0,"cost_usdc":60,"net_usdc":%s}`, owner, net)
}

func TestARepairKeepsALossWithItsWallet(t *testing.T) {
	s := newScene(t)
	faults := s.damage(t, lossLine(`"-60"`), `{"ts":1`)
	repair := func(fault int, wallet string) error {
		_, err := s.Repair(s.ctx, faults[fault], wakepurse.Correction{Cost: usdc("60"), Wallet: wallet, Source: new("")})
		return err
	}
	require.ErrorContains(t, repair(0, bystander), "is that of "+owner)
	for _, wallet := range []string{owner[:41], owner + "0", strings.Repeat("a1", 20)[1:], "me"} {
		require.ErrorContains(t, repair(1, wallet), "not an address", wallet)
	}
	require.NoError(t, repair(0, "0x"+strings.ToUpper(owner[2:])))
	require.NoError(t, repair(1, "FwNLuU3KfM3C4JESxa3UZWxBrU5y5ExneEs3kd39wk1n"))
	require.Equal(t, "-60", s.netOf(t, owner))
}

func TestARepairIsForTheLineThatWasNamed(t *testing.T) {
	s := newScene(t)
	faults := s.damage(t, `{"ts":1`, `{"ts":1`, `{"ts":2`)
	_, err := s.Repair(s.ctx, faults[1], wakepurse.Correction{})
	require.ErrorContains(t, err, "same text as line 1")
	_, err = s.Repair(s.ctx, ledger.Fault{Line: 3, Hash: faults[0].Hash}, wakepurse.Correction{})
	require.ErrorIs(t, err, ledger.ErrNothingToRepair)
	for _, fault := range faults[:2] {
		_, err = s.Repair(s.ctx, fault, wakepurse.Correction{})
		require.NoError(t, err)
	}
	require.Equal(t, faults[2:], s.damage(t))
}

func TestARepairDropsNoWholeLineUnseen(t *testing.T) {
	loss := lossLine("-60")
	for _, line := range []string{"\x00\x00" + loss, `{"ts":1,"wal` + loss, loss + `{"ts`, strings.Join(strings.Split(loss, ""), "\x00")} {
		s := newScene(t)
		fault := s.damage(t, line)[0]
		require.Contains(t, fault.Problem, loss)
		for _, c := range []wakepurse.Correction{
			{},
			{Cost: usdc("6"), Wallet: owner, Source: new("x402")},
			{Cost: usdc("60"), Wallet: owner, Source: new("other")},
		} {
			_, err := s.Repair(s.ctx, fault, c)
			require.ErrorIs(t, err, wakepurse.ErrSwallowed)
		}
		_, err := s.Repair(s.ctx, fault, wakepurse.Correction{Cost: usdc("60"), Wallet: owner, Source: new("x402")})
		require.NoError(t, err)
		require.Equal(t, "-60", s.netOf(t, owner))
	}
	s := newScene(t)
	r, err := s.Repair(s.ctx, s.damage(t, "\x00"+loss)[0], wakepurse.Correction{DropSwallowed: true})
	require.NoError(t, err)
	require.Contains(t, r.Notes[0], loss)
}

func TestAPaidCallCutAtAnyByteCostsOnce(t *testing.T) {
	for _, settleFirst := range []bool{false, true} {
		for cut, length := 1, 2; cut < length; cut++ {
			s := newScene(t)
			_, err := s.AddCapital(s.ctx, usdc("50"), "x402")
			require.NoError(t, err)
			_, err = s.Reserve(s.ctx, spend.Request{Key: "call", Source: "x402", Amount: usdc("5")})
			require.NoError(t, err)
			settle := func() error {
				_, err := s.Settle(s.ctx, "call", usdc("5"))
				return err
			}
			s.store.tear = func(line string) string {
				length = len(line)
				return line[:cut]
			}
			require.ErrorIs(t, settle(), errCrash)
			if settleFirst {
				require.NoError(t, settle())
			}
			fault := s.damage(t)[0]
			_, err = s.Repair(s.ctx, fault, wakepurse.Correction{Cost: usdc("5"), Wallet: bystander, Source: new("x402")})
			if err != nil {
				require.ErrorContains(t, err, "amounts of 0")
				_, err = s.Repair(s.ctx, fault, wakepurse.Correction{})
				require.NoError(t, err)
			}
			require.NoError(t, settle())
			require.Equal(t, "45", s.netOf(t, bystander), "cut at %d", cut)
		}
	}
}

func TestATornCostThatWasRecordedAgainNeedsVouching(t *testing.T) {
	s := newScene(t)
	cost := ledger.Entry{Wallet: owner, Source: "x402", Cost: usdc("1"), Tx: s.tx}
	require.NoError(t, tornAtTheEnd(func(s *scene) error {
		_, err := s.Record(s.ctx, cost)
		return err
	})(s))
	_, err := s.Record(s.ctx, cost)
	require.NoError(t, err)
	fault := s.damage(t)[0]
	_, err = s.Repair(s.ctx, fault, wakepurse.Correction{Cost: usdc("1")})
	require.ErrorIs(t, err, earn.ErrUnproven)
	_, err = s.Repair(s.ctx, fault, wakepurse.Correction{Cost: usdc("1"), Unproven: true})
	require.NoError(t, err)
	require.Equal(t, "-2", s.netOf(t, owner))
}
