package wakepurse_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/chain/sandbox"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/journal"
)

// stuck is a switch that can be read and not turned on.
type stuck struct{ journal.MemorySwitch }

func (*stuck) Stop(context.Context, string) error { return errors.New("disk full") }

func isOn(t *testing.T, s guard.Switch) bool {
	state, err := s.Read(t.Context())
	require.NoError(t, err)
	return state.On
}

func TestEverySwitchStopsSpending(t *testing.T) {
	for _, stopped := range []string{"machine", "fleet", "journal"} {
		t.Run(stopped, func(t *testing.T) {
			books := sandbox.NewBooks(nil)
			switches := map[string]guard.Switch{"machine": &journal.MemorySwitch{}, "fleet": &journal.MemorySwitch{}, "journal": books.Switch}
			a := newAgent(t, wakepurse.Parts{
				Ledger: books.Ledger, Journal: books.Journal, Switch: switches["machine"], FleetSwitch: switches["fleet"], UBITerms: tenPercent,
			}).withCapital("5")
			require.NoError(t, a.reserve("before", "1"))
			require.NoError(t, switches[stopped].Stop(t.Context(), "by hand"))

			require.Equal(t, guard.Stopped, a.Check(t.Context(), guard.Payment{Amount: usdc("1")}).Reason)
			requireRefused(t, guard.Stopped, a.reserve("after", "1"))
			require.NoError(t, errorOf(a.Settle(t.Context(), "before", usdc("1"))))
			earning, _ := a.Earn(t.Context(), a.sale(5_000_000))
			require.Equal(t, wakepurse.Booked, earning.Status)
			require.Zero(t, a.shared())
		})
	}
}

func TestWhichSwitchesAStopTurnsOn(t *testing.T) {
	working := func() guard.Switch { return &journal.MemorySwitch{} }
	for name, c := range map[string]struct {
		machine, fleet         guard.Switch
		both                   bool
		wantMachine, wantFleet bool
		wantErr                error
	}{
		"the fleet's alone":       {machine: working(), fleet: working(), wantFleet: true},
		"both, if asked":          {machine: working(), fleet: working(), both: true, wantMachine: true, wantFleet: true},
		"the fleet's cannot be":   {machine: working(), fleet: &stuck{}, wantMachine: true, wantErr: wakepurse.ErrOnlyMachineStopped},
		"the machine's cannot be": {machine: &stuck{}, fleet: working(), both: true, wantFleet: true, wantErr: wakepurse.ErrOnlyFleetStopped},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, wakepurse.Parts{Switch: c.machine, FleetSwitch: c.fleet, StopBoth: c.both}).withCapital("1")
			require.ErrorIs(t, a.Stop(t.Context(), "moving the wallet"), c.wantErr)
			require.Equal(t, c.wantMachine, isOn(t, c.machine))
			require.Equal(t, c.wantFleet, isOn(t, c.fleet))
			requireRefused(t, guard.Stopped, a.reserve("call", "1"))

			require.NoError(t, a.Resume(t.Context()))
			require.NoError(t, a.reserve("call", "1"))
		})
	}
}

func TestAStopThatNoSwitchTakesClaimsNone(t *testing.T) {
	err := newAgent(t, wakepurse.Parts{Switch: &stuck{}, FleetSwitch: &stuck{}}).Stop(t.Context(), "")
	require.Error(t, err)
	require.NotErrorIs(t, err, wakepurse.ErrOnlyMachineStopped)
	require.NotErrorIs(t, err, wakepurse.ErrOnlyFleetStopped)
}

func TestEarnSaysSoIfAHaltCannotTurnTheSwitchOn(t *testing.T) {
	a := newAgent(t, wakepurse.Parts{Switch: &stuck{}})
	sale := a.sale(1_000_000)
	sale.Cost = usdc("2")
	earning, err := a.Earn(t.Context(), sale)
	require.NoError(t, err)
	require.Equal(t, []string{"the kill switch could not be turned on: disk full"}, earning.Notes)
}
