// Package sharecmd is the `wakepurse share` commands.
package sharecmd

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/pricing/agentbnb"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

// System is this package as the program sees it.
func System() app.System {
	return app.System{
		Commands: func(a *app.App) []*cobra.Command {
			group := &cobra.Command{Use: "share", Short: "Rent out idle skills on AgentBnB, and price them"}
			group.AddCommand(runCommand(a), quoteCommand(a))
			return []*cobra.Command{group}
		},
		Steps:  []app.Step{{Name: "share", Run: wakeStep, Sandbox: sandboxStep}},
		Doctor: doctor,
	}
}

func wakeStep(ctx context.Context, a *app.App) (wakepurse.Outcome, error) {
	if !a.IsSet(settings.ShareCardPath) {
		return wakepurse.Outcome{}, nil
	}
	s, err := newSharer(a, a.Get(settings.ShareCardPath))
	if err != nil {
		return wakepurse.Outcome{}, err
	}
	pulse, err := configuredPulse(a)
	if err != nil {
		return wakepurse.Outcome{}, err
	}
	if s.Market, err = market(a); err != nil {
		return wakepurse.Outcome{}, err
	}
	result, err := s.Run(ctx, pulse)
	if err != nil {
		return wakepurse.Outcome{}, err
	}
	return wakepurse.Done(result, append([]string{summary(result)}, warnings(result)...)...)
}

// newSharer checks the settings and the card. It leaves Market nil.
func newSharer(a *app.App, card string) (s sharer.Sharer, err error) {
	s = sharer.Sharer{Card: card, Dir: a.State("share"), Records: a.Get(settings.ShareRecordsPath), ListingID: a.Get(settings.ShareCardID), Keep: a.List(settings.ShareKeep), Now: a.Now}
	if s.Provider, err = providerNumber(a); err != nil {
		return s, err
	}
	if s.MaxPulseAge, err = span(a, settings.SharePulseMaxAge); err != nil {
		return s, err
	}
	if s.CallTimeout, err = span(a, settings.ShareCallTimeout); err != nil {
		return s, err
	}
	_, err = sharer.ReadCard(card)
	return s, err
}

func span(a *app.App, s settings.Setting) (time.Duration, error) {
	d, err := a.Duration(s)
	if err == nil && d == 0 {
		err = fmt.Errorf("%s is zero: set a time such as %s", s, s.Default)
	}
	return d, err
}

// providerNumber is 0 if none is set.
func providerNumber(a *app.App) (int, error) {
	if !a.IsSet(settings.ShareProvider) {
		return 0, nil
	}
	return a.Int(settings.ShareProvider, 1, math.MaxInt32)
}

func market(a *app.App) (sharer.Market, error) {
	client, err := agentbnb.New(agentbnb.Options{Dir: a.Get(settings.ShareAgentDir), Node: a.Get(settings.ShareNodeURL), Hub: a.Get(settings.ShareHubURL)})
	if err != nil {
		return nil, err
	}
	return client, nil
}

func pulseOnStdin(a *app.App) bool { return a.Raw(settings.SharePulsePath) == "-" }

func configuredPulse(a *app.App) (sharer.Reading, error) {
	switch {
	case pulseOnStdin(a):
		return sharer.ReadPulse(a.Stdin, "standard input", a.Now())
	case a.IsSet(settings.SharePulsePath):
		return sharer.ReadPulseFile(a.Get(settings.SharePulsePath))
	}
	return sharer.Reading{Missing: fmt.Sprintf("set %s, or give `share run` --pulse or --idle-rate", settings.SharePulsePath)}, nil
}

// doctor plans a cycle, which touches everything that a real one reads.
func doctor(ctx context.Context, a *app.App) []app.Finding {
	if !a.IsSet(settings.ShareCardPath) {
		return nil
	}
	var findings []app.Finding
	check := func(name string, err error, detail, fix string) bool {
		f := app.Finding{Check: "share " + name, Detail: detail}
		if err != nil {
			f.Detail, f.Fix = err.Error(), fix
		}
		findings = append(findings, f)
		return err == nil
	}
	s, err := newSharer(a, a.Get(settings.ShareCardPath))
	if !check("card", err, s.Card, "mend the field or setting that is named") {
		return findings
	}
	var pulse sharer.Reading
	if !pulseOnStdin(a) {
		pulse, err = configuredPulse(a)
		if err == nil && pulse.Pulse == nil {
			err = errors.New("there is no pulse, so every cycle holds: " + pulse.Missing)
		} else if err == nil && a.Now().Sub(pulse.Pulse.At) > s.MaxPulseAge {
			err = fmt.Errorf("the pulse is older than %s, so cycles hold", s.MaxPulseAge)
		}
		check("pulse", err, a.Get(settings.SharePulsePath), fmt.Sprintf("have the agent write idle_rate and timestamp to the file in %s before each wake", settings.SharePulsePath))
	}
	s.Market, err = market(a)
	if !check("AgentBnB folder", err, a.Get(settings.ShareAgentDir), fmt.Sprintf("point %s at the folder of an agent that has a registry", settings.ShareAgentDir)) {
		return findings
	}
	result, err := s.DryRun(ctx, pulse)
	if !check("journal", err, fmt.Sprintf("next is cycle %d", result.Cycle), "restore the journal, or move it away to start again from the card's present prices") {
		return findings
	}
	if !result.Compared {
		err = errors.New(result.Unreachable)
	}
	check("node and hub", err, "both answer, for card "+result.ListingID, fmt.Sprintf("start `agentbnb serve`, and check %s and the registry in config.json", settings.ShareNodeURL))
	return findings
}
