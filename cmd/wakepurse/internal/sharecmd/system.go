// Package sharecmd is the `wakepurse share` commands.
package sharecmd

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/pricing/agentbnb"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

var (
	cardPath = app.Setting{Key: "share.card", Env: "WAKEPURSE_SHARE_CARD", Kind: app.Path,
		Doc: "The agent's capability-card.json; with it set, each wake runs a sharing cycle."}
	pulsePath = app.Setting{Key: "share.pulse", Env: "WAKEPURSE_SHARE_PULSE", Kind: app.Path,
		Doc: "JSON file with the agent's latest idle_rate and timestamp, or - for standard input."}
	pulseMaxAge = app.Setting{Key: "share.pulse_max_age", Env: "WAKEPURSE_SHARE_PULSE_MAX_AGE", Default: "1h",
		Doc: "Age at which a pulse is stale, and the cycle holds."}
	agentDir = app.Setting{Key: "share.agentbnb_dir", Env: "AGENTBNB_DIR", Kind: app.Path, Default: "~/.agentbnb",
		Doc: "AgentBnB's own folder, with config.json and private.key."}
	nodeURL = app.Setting{Key: "share.node_url", Env: "WAKEPURSE_SHARE_NODE_URL", Kind: app.URL, Default: agentbnb.DefaultNode,
		Doc: "The API of your own AgentBnB node, at its --registry-port."}
	hubURL = app.Setting{Key: "share.hub_url", Env: "WAKEPURSE_SHARE_HUB_URL", Kind: app.URL,
		Doc: "The hub, in place of the registry in AgentBnB's config.json."}
	cardID = app.Setting{Key: "share.card_id", Env: "WAKEPURSE_SHARE_CARD_ID",
		Doc: "UUID of the hub card to manage, if the node has several."}
	keep = app.Setting{Key: "share.keep", Env: "WAKEPURSE_SHARE_KEEP", Kind: app.List,
		Doc: "Ids of the skills that stay listed when the agent is busy."}
	provider = app.Setting{Key: "share.provider", Env: "WAKEPURSE_SHARE_PROVIDER",
		Doc: "Your provider number, which sets the bonus tier."}
	callTimeout = app.Setting{Key: "share.call_timeout", Env: "WAKEPURSE_SHARE_CALL_TIMEOUT", Default: "5m",
		Doc: "Age at which a call that never ended stops keeping its skill listed."}
	recordsPath = app.Setting{Key: "share.records", Env: "WAKEPURSE_SHARE_RECORDS", Kind: app.Path,
		Doc: "File that gets the pricing_adjusted and idle_sharer_report records; by default share/records.jsonl in the state folder."}
)

// System is this package as the program sees it.
func System() app.System {
	return app.System{
		Settings: []app.Setting{cardPath, pulsePath, pulseMaxAge, agentDir, nodeURL, hubURL, cardID, keep, provider, callTimeout, recordsPath},
		Commands: func(a *app.App) []*cobra.Command {
			group := &cobra.Command{Use: "share", Short: "Rent out idle skills on AgentBnB, and price them"}
			group.AddCommand(runCommand(a), quoteCommand(a))
			return []*cobra.Command{group}
		},
		Steps:  []app.Step{{Name: "share", Run: wakeStep, Sandbox: sandboxStep}},
		Doctor: doctor,
	}
}

func wakeStep(ctx context.Context, a *app.App) (app.Outcome, error) {
	if !a.IsSet(cardPath) {
		return app.Outcome{}, nil
	}
	s, err := newSharer(a, a.Get(cardPath))
	if err != nil {
		return app.Outcome{}, err
	}
	pulse, err := configuredPulse(a)
	if err != nil {
		return app.Outcome{}, err
	}
	if s.Market, err = market(a); err != nil {
		return app.Outcome{}, err
	}
	result, err := s.Run(ctx, pulse)
	if err != nil {
		return app.Outcome{}, err
	}
	return app.Done(result, append([]string{summary(result)}, warnings(result)...)...)
}

// newSharer checks the settings and the card. It leaves Market nil.
func newSharer(a *app.App, card string) (s sharer.Sharer, err error) {
	s = sharer.Sharer{Card: card, Dir: a.State("share"), Records: a.Get(recordsPath), ListingID: a.Get(cardID), Keep: a.List(keep), Now: a.Now}
	if s.Provider, err = providerNumber(a); err != nil {
		return s, err
	}
	if s.MaxPulseAge, err = span(a, pulseMaxAge); err != nil {
		return s, err
	}
	if s.CallTimeout, err = span(a, callTimeout); err != nil {
		return s, err
	}
	_, err = sharer.ReadCard(card)
	return s, err
}

func span(a *app.App, s app.Setting) (time.Duration, error) {
	d, err := a.Duration(s)
	if err == nil && d == 0 {
		err = fmt.Errorf("%s is zero: set a time such as %s", s, s.Default)
	}
	return d, err
}

// providerNumber is 0 if none is set.
func providerNumber(a *app.App) (int, error) {
	if !a.IsSet(provider) {
		return 0, nil
	}
	return a.Int(provider, 1, math.MaxInt32)
}

func market(a *app.App) (sharer.Market, error) {
	client, err := agentbnb.New(agentbnb.Options{Dir: a.Get(agentDir), Node: a.Get(nodeURL), Hub: a.Get(hubURL)})
	if err != nil {
		return nil, err
	}
	return client, nil
}

func pulseOnStdin(a *app.App) bool { return a.Raw(pulsePath) == "-" }

func configuredPulse(a *app.App) (sharer.Reading, error) {
	switch {
	case pulseOnStdin(a):
		return sharer.ReadPulse(a.Stdin, "standard input", a.Now())
	case a.IsSet(pulsePath):
		return sharer.ReadPulseFile(a.Get(pulsePath))
	}
	return sharer.Reading{Missing: fmt.Sprintf("set %s, or give `share run` --pulse or --idle-rate", pulsePath)}, nil
}

// doctor plans a cycle, which touches everything that a real one reads.
func doctor(ctx context.Context, a *app.App) []app.Finding {
	if !a.IsSet(cardPath) {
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
	s, err := newSharer(a, a.Get(cardPath))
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
		check("pulse", err, a.Get(pulsePath), fmt.Sprintf("have the agent write idle_rate and timestamp to the file in %s before each wake", pulsePath))
	}
	s.Market, err = market(a)
	if !check("AgentBnB folder", err, a.Get(agentDir), fmt.Sprintf("point %s at the folder of an agent that has a registry", agentDir)) {
		return findings
	}
	result, err := s.DryRun(ctx, pulse)
	if !check("journal", err, fmt.Sprintf("next is cycle %d", result.Cycle), "restore the journal, or move it away to start again from the card's present prices") {
		return findings
	}
	if !result.Compared {
		err = errors.New(result.Unreachable)
	}
	check("node and hub", err, "both answer, for card "+result.ListingID, fmt.Sprintf("start `agentbnb serve`, and check %s and the registry in config.json", nodeURL))
	return findings
}
