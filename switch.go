package wakepurse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wakepurse/wakepurse/chain/spend"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/guard/killswitch"
	"github.com/wakepurse/wakepurse/internal/paste"
	"github.com/wakepurse/wakepurse/internal/safetext"
)

// Errors of a [Purse.Stop] that turned on one of two switches.
var (
	// ErrOnlyFleetStopped means that every machine is stopped, although this
	// machine's own switch could not be written.
	ErrOnlyFleetStopped = errors.New("this machine's own kill switch could not be turned on")
	// ErrOnlyMachineStopped means that the other machines still run. Stop again
	// when FleetSwitch works, and later resume on this machine.
	ErrOnlyMachineStopped = errors.New("only this machine's kill switch is ON")
)

// Stop turns the kill switch on: nothing new is spent until Resume. What has
// already happened is still recorded and settled.
func (p *Purse) Stop(ctx context.Context, reason string) error {
	if err := p.made(); err != nil {
		return err
	}
	return p.stop(ctx, "the operator", cmp.Or(reason, "no reason given"))
}

func (p *Purse) stop(ctx context.Context, by, reason string) error {
	reason = paste.Defuse(safetext.Line(reason))
	note := fmt.Sprintf("stopped by %s (%s): %s", by, p.parts.Now().UTC().Format(time.RFC3339), reason)
	err := p.killSwitch.Stop(ctx, note)
	if err == nil {
		p.parts.Logger.InfoContext(ctx, "stopped", "reason", p.parts.Redact(reason))
	}
	if err == nil || isNil(p.parts.FleetSwitch) {
		return err
	}
	if fleet, readErr := p.parts.FleetSwitch.Read(ctx); readErr == nil && fleet.On {
		return errors.Join(err, ErrOnlyFleetStopped)
	}
	// Otherwise this machine would spend again once the fleet's books are back.
	return errors.Join(err, cmp.Or(p.parts.Switch.Stop(ctx, note), ErrOnlyMachineStopped))
}

// Resume turns every kill switch off. It is the owner's to call, and not the agent's.
func (p *Purse) Resume(ctx context.Context) error {
	if err := p.needBooks(); err != nil {
		return err
	}
	if err := p.killSwitch.Resume(ctx); err != nil {
		return err
	}
	p.parts.Logger.InfoContext(ctx, "resumed")
	return nil
}

// KillSwitch says whether any kill switch is on, and why.
func (p *Purse) KillSwitch(ctx context.Context) (guard.SwitchState, error) {
	if err := p.made(); err != nil {
		return guard.SwitchState{}, err
	}
	return p.killSwitch.Read(ctx)
}

func joinSwitches(parts Parts) guard.Switch {
	switch {
	case isNil(parts.FleetSwitch):
		return parts.Switch
	case parts.StopBoth:
		return killswitch.All{parts.FleetSwitch, parts.Switch}
	}
	return killswitch.All{parts.FleetSwitch, neverStopped{parts.Switch}}
}

// neverStopped is a switch that is read and cleared, and never turned on. A stop
// of the whole fleet must not leave a file that a resume elsewhere cannot clear.
type neverStopped struct{ guard.Switch }

func (neverStopped) Stop(context.Context, string) error { return nil }

// stoppable is a journal that obeys the Purse's kill switch as well as the one
// that it was made with, in case the two differ.
type stoppable struct {
	spend.Store
	killSwitch guard.Switch
}

// withSwitch reads the switch now, since nothing may be read under a journal's
// lock, and returns a function that shows it in a view.
func (s stoppable) withSwitch(ctx context.Context, q spend.Query) func(spend.View) spend.View {
	var state guard.SwitchState
	var err error
	if q.Standing {
		state, err = s.killSwitch.Read(ctx)
	}
	return func(v spend.View) spend.View {
		v.StandingErr = cmp.Or(v.StandingErr, err)
		if state.On {
			v.Standing.Switch = state
		}
		return v
	}
}

func (s stoppable) Read(ctx context.Context, q spend.Query) (spend.View, error) {
	v, err := s.Store.Read(ctx, q)
	if err != nil {
		return v, err
	}
	return s.withSwitch(ctx, q)(v), nil
}

func (s stoppable) Update(ctx context.Context, q spend.Query, decide func(spend.View) (spend.Change, error)) error {
	withSwitch := s.withSwitch(ctx, q)
	return s.Store.Update(ctx, q, func(v spend.View) (spend.Change, error) { return decide(withSwitch(v)) })
}
