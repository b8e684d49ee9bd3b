package sharecmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/share"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

// doctor plans a cycle, which touches everything that a real one reads.
func doctor(ctx context.Context, a *app.App) []app.Finding {
	card, err := share.WakeCard(a.Values)
	if err != nil {
		return []app.Finding{app.Found("share card", "", err, "restore that file, or remove it and run `wakepurse share run`")}
	}
	if card == "" {
		return nil
	}
	var findings []app.Finding
	check := func(name string, err error, detail, fix string) bool {
		findings = append(findings, app.Found("share "+name, detail, err, fix))
		return err == nil
	}
	s, err := share.Sharer(a.Values, card)
	if err != nil {
		return cardFindings(card, err)
	}
	check("card", nil, card, "")
	var pulse sharer.Reading
	if !share.PulseOnStdin(a.Values) {
		pulse, err = share.Pulse(a.Values, nil)
		detail := a.Get(settings.SharePulsePath)
		switch {
		case err != nil:
		case pulse.AskNode:
			detail = "none is set, so the idle rate comes from the node"
		case pulse.Pulse == nil:
			err = errors.New("there is no pulse, so every cycle holds: " + pulse.Missing)
		case a.Now().Sub(pulse.Pulse.At) > s.MaxPulseAge:
			err = fmt.Errorf("the pulse is older than %s, so cycles hold", s.MaxPulseAge)
		}
		check("pulse", err, detail, fmt.Sprintf("have the agent write idle_rate and timestamp to the file in %s before each wake", settings.SharePulsePath))
	}
	s.Market, err = share.Market(a.Values)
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
	for _, obstacle := range share.Obstacles(result) {
		check("skill", errors.New(obstacle), "", "do that, or remove the skill from "+card)
	}
	return findings
}

// cardFindings gives each of a card's problems a finding, which is one line.
func cardFindings(card string, err error) (findings []app.Finding) {
	const fix = "make that change; `wakepurse share run --dry-run` checks it"
	_, list, several := strings.Cut(err.Error(), "\n  ")
	if !several {
		return []app.Finding{app.Found("share card", "", err, fix)}
	}
	for problem := range strings.SplitSeq(list, "\n  ") {
		findings = append(findings, app.Finding{Check: "share card", Detail: card + ": " + problem, Fix: fix})
	}
	return findings
}
