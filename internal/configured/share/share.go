// Package share turns the share.* settings into a sharer.Sharer and a step of a wake.
package share

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"time"

	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/pricing/agentbnb"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

// Sharer checks the settings and the card. It leaves Market nil.
func Sharer(v *settings.Values, card string) (s sharer.Sharer, err error) {
	s = sharer.Sharer{
		Card: card, Dir: v.State("share"), Records: v.Get(settings.ShareRecordsPath),
		ListingID: v.Get(settings.ShareCardID), Keep: v.List(settings.ShareKeep), Now: v.Now,
	}
	if err := v.CheckSection("share"); err != nil {
		return s, err
	}
	s.Provider, err = Provider(v)
	if err != nil {
		return s, err
	}
	s.MaxPulseAge, err = span(v, settings.SharePulseMaxAge)
	if err != nil {
		return s, err
	}
	s.CallTimeout, err = span(v, settings.ShareCallTimeout)
	if err != nil {
		return s, err
	}
	_, err = sharer.ReadCard(card)
	if errors.Is(err, fs.ErrNotExist) {
		return s, errNoCard(card)
	}
	return s, err
}

func span(v *settings.Values, s settings.Setting) (time.Duration, error) {
	d, err := v.Duration(s)
	if err == nil && d == 0 {
		err = fmt.Errorf("%s is zero: set a time such as %s", s, s.Default)
	}
	return d, err
}

// Provider is the agent's provider number, or 0 if none is set.
func Provider(v *settings.Values) (int, error) {
	if !v.IsSet(settings.ShareProvider) {
		return 0, nil
	}
	return v.Int(settings.ShareProvider, 1, math.MaxInt32)
}

// Market is the configured AgentBnB node and hub.
func Market(v *settings.Values) (sharer.Market, error) {
	client, err := newClient(v)
	if err != nil {
		return nil, err
	}
	return client, nil
}

func newClient(v *settings.Values) (*agentbnb.Client, error) {
	return agentbnb.New(agentbnb.Options{
		Dir: v.Get(settings.ShareAgentDir), Skills: v.Get(settings.ShareSkillsFile),
		Node: v.Get(settings.ShareNodeURL), Hub: v.Get(settings.ShareHubURL),
	})
}

// PulseOnStdin reports whether the pulse is set to "-".
func PulseOnStdin(v *settings.Values) bool { return v.Raw(settings.SharePulsePath) == "-" }

// Pulse reads the configured pulse. With a nil stdin, a pulse of "-" is missing.
// The node is asked only if no pulse is set: one that is set and missing may
// mean that the agent is dead, and the cycle holds.
func Pulse(v *settings.Values, stdin io.Reader) (sharer.Reading, error) {
	switch {
	case PulseOnStdin(v) && stdin == nil:
		return sharer.Reading{Missing: fmt.Sprintf("this program reads none from standard input: set %s to a file", settings.SharePulsePath)}, nil
	case PulseOnStdin(v):
		return sharer.ReadPulse(stdin, "standard input", v.Now())
	case v.IsSet(settings.SharePulsePath):
		return sharer.ReadPulseFile(v.Get(settings.SharePulsePath))
	}
	askNode, err := v.Bool(settings.ShareIdleFromNode)
	if askNode {
		return sharer.Reading{AskNode: true}, nil
	}
	return sharer.Reading{Missing: fmt.Sprintf("set %s, or turn on %s", settings.SharePulsePath, settings.ShareIdleFromNode)}, err
}

// Run does one cycle for card. A dry run makes its plan even with no market to
// compare it with, and says so in the result.
func Run(ctx context.Context, v *settings.Values, card string, pulse sharer.Reading, dryRun bool) (sharer.Result, error) {
	s, err := Sharer(v, card)
	if err != nil {
		return sharer.Result{}, err
	}
	market, noMarket := Market(v)
	s.Market = market
	if dryRun {
		result, err := s.DryRun(ctx, pulse)
		if noMarket != nil {
			result.Unreachable = noMarket.Error()
		}
		return result, err
	}
	if noMarket != nil {
		return sharer.Result{}, noMarket
	}
	return s.Run(ctx, pulse)
}
