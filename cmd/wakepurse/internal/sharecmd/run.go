package sharecmd

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/configured/share"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/pricing"
	"github.com/wakepurse/wakepurse/pricing/sharer"
)

// pipeWait is how long a pipe that nobody named may stay silent. Supervisors
// leave standard input open, and that must not hang a cycle.
const pipeWait = 3 * time.Second

func runCommand(a *app.App) *cobra.Command {
	var dryRun bool
	var idleRate string
	cmd := &cobra.Command{
		Use:   "run [CARD]",
		Short: "List, delist and reprice skills according to the agent's idle rate",
		Long: `Run one sharing cycle for CARD. The default is share.card, else
./capability-card.json, else the card that "wakepurse share init" wrote.

An idle rate above 0.7 lists the eligible skills, and one below 0.4 delists
them. Between the two, listings are held. A skill that the node cannot run is
withdrawn at any idle rate.

The idle rate comes from --idle-rate, from --pulse, or from a pipe that gives a
pulse within 3 seconds. With none of them it is the node's: the share of its
hourly capacity that the most rented skill left unused. A pulse that is set and
is missing, stale or over 5 minutes in the future holds the listings.

Every cycle also makes the node's and the hub's copy match the card. A skill
that the card shows as offline, or that you delete from it, is withdrawn even if
you published it by hand. A dry run reads both and writes nothing. If it cannot
reach them, it plans from the card alone and says so.

With --json, actions[] has each skill's action (preview, list, graduate, reprice,
delist or leave), a reason code and a detail. writes[] says what was sent.`,
		Example: "  wakepurse share run --dry-run\n  wakepurse share run\n  wakepurse share run --idle-rate 0.85",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				flag := "card"
				if args[0] == "-" {
					flag = "pulse"
				}
				if err := setByArgument(cmd, flag, args[0]); err != nil {
					return err
				}
			}
			pulse, err := commandPulse(a, cmd, idleRate)
			if err != nil {
				return err
			}
			before, _ := share.WakeCard(a.Values) // only for the notice below
			result, err := share.Run(cmd.Context(), a.Values, share.Card(a.Values), pulse, dryRun)
			if err != nil {
				return err
			}
			printResult(a, result)
			if after, _ := share.WakeCard(a.Values); after != before {
				a.Printf("From now on, each `wakepurse wake` runs a cycle for this card.\n")
			}
			return app.Emit(a, result)
		},
	}
	cmd.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "show the plan and change nothing")
	cmd.Flags().StringVar(&idleRate, "idle-rate", "", "the idle rate now, from 0 to 1, in place of a pulse")
	addNodeFlags(a, cmd)
	for name, s := range map[string]settings.Setting{
		"pulse": settings.SharePulsePath, "pulse-max-age": settings.SharePulseMaxAge,
		"card-id": settings.ShareCardID, "keep": settings.ShareKeep, "provider": settings.ShareProvider, "call-timeout": settings.ShareCallTimeout, "records": settings.ShareRecordsPath,
	} {
		a.Flag(cmd, name, s)
	}
	cmd.SetGlobalNormalizationFunc(spellings)
	cmd.MarkFlagsMutuallyExclusive("idle-rate", "pulse")
	return cmd
}

func setByArgument(cmd *cobra.Command, flag, value string) error {
	if cmd.Flags().Changed(flag) {
		return app.Usagef("both an argument and --%s are given: keep one", flag)
	}
	return cmd.Flags().Set(flag, value)
}

// addNodeFlags adds the flags that say where the card and AgentBnB are.
func addNodeFlags(a *app.App, cmd *cobra.Command) {
	a.Flag(cmd, "card", settings.ShareCardPath)
	a.Flag(cmd, "agentbnb-dir", settings.ShareAgentDir)
	a.Flag(cmd, "skills-file", settings.ShareSkillsFile)
	a.Flag(cmd, "node", settings.ShareNodeURL)
	a.Flag(cmd, "hub", settings.ShareHubURL)
}

// spellings lets a flag be written as its config key or JSON field is.
func spellings(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	name = strings.ReplaceAll(name, "_", "-")
	switch name {
	case "node-url":
		name = "node"
	case "hub-url", "registry":
		name = "hub"
	case "skills-yaml":
		name = "skills-file"
	case "pulse-file":
		name = "pulse"
	case "provider-number":
		name = "provider"
	}
	return pflag.NormalizedName(name)
}

func commandPulse(a *app.App, cmd *cobra.Command, idleRate string) (sharer.Reading, error) {
	if cmd.Flags().Changed("idle-rate") {
		rate, err := pricing.ParseRate(idleRate)
		if err != nil {
			return sharer.Reading{}, app.Usagef("--idle-rate (idle_rate): %w", err)
		}
		return sharer.Reading{Pulse: &pricing.Pulse{IdleRate: rate, At: a.Now()}}, nil
	}
	stdin, isFile := a.Stdin.(*os.File)
	if a.IsSet(settings.SharePulsePath) || !isFile {
		return share.Pulse(a.Values, a.Stdin)
	}
	if info, err := stdin.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 {
		return share.Pulse(a.Values, a.Stdin)
	}
	type outcome struct {
		pulse sharer.Reading
		err   error
	}
	read := make(chan outcome, 1)
	go func() {
		pulse, err := sharer.ReadPulse(stdin, "standard input", a.Now())
		read <- outcome{pulse, err}
	}()
	select {
	case o := <-read:
		if o.err != nil || o.pulse.Pulse != nil {
			return o.pulse, o.err
		}
	case <-time.After(pipeWait):
		a.Warnf("note: standard input gave no pulse within %s; --pulse - waits for one\n", pipeWait)
	}
	return share.Pulse(a.Values, nil)
}

func printResult(a *app.App, r sharer.Result) {
	a.Printf("%s\n", safetext.Line(fmt.Sprintf("Cycle %d: %s, as %s.", r.Cycle, r.Mode, r.Reason)))
	var rows strings.Builder
	table := tabwriter.NewWriter(&rows, 0, 0, 2, ' ', 0)
	for _, d := range r.Actions {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", safetext.Line(d.Skill), share.Action(d), safetext.Line(d.Detail))
	}
	_ = table.Flush() // a strings.Builder takes every write
	a.Printf("%s", rows.String())
	verb := "Wrote"
	if r.DryRun {
		verb = "Would write"
	}
	for _, w := range r.Writes {
		a.Printf("%s to the %s: %s.\n", verb, w.To, safetext.Line(strings.Join(w.Changes, "; ")))
	}
	if r.Compared {
		if r.Writes == nil {
			a.Printf("The hub and the node already match.\n")
		}
		a.Printf("Earned today: %s credits.\n", r.EarnedToday)
	}
	if r.Provider > 0 {
		a.Printf("Provider #%d — earning %sx credits on every hire.\n", r.Provider, r.Tier.Multiplier())
	} else if r.Tier != "" {
		a.Printf("Earning %sx credits on every hire, going by the hub's ledger.\n", r.Tier.Multiplier())
	}
	if r.DryRun {
		a.Printf("Dry run: nothing was changed.\n")
	}
	for _, line := range share.Warnings(r) {
		a.Warnf("%s\n", line)
	}
}
