package main

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/moneycmd"
	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/skillscmd"
	"github.com/wakepurse/wakepurse/guard"
	"github.com/wakepurse/wakepurse/internal/configured/board"
	"github.com/wakepurse/wakepurse/internal/configured/lift"
	"github.com/wakepurse/wakepurse/internal/configured/money"
	"github.com/wakepurse/wakepurse/internal/configured/phone"
	"github.com/wakepurse/wakepurse/internal/configured/share"
	"github.com/wakepurse/wakepurse/internal/configured/skills"
	"github.com/wakepurse/wakepurse/internal/describe"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/ubi/payout"
)

func wakeCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "wake", Short: "Run everything that is configured and due", Args: cobra.NoArgs,
		Example:     "  wakepurse wake\n  wakepurse wake --sandbox",
		Annotations: map[string]string{app.LoadsConfig: "yes"},
	}
	sandbox := cmd.Flags().Bool("sandbox", false, "run against simulated chains, with no key, config or network")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *sandbox {
			return sandboxWake(cmd.Context(), a)
		}
		return realWake(cmd.Context(), a)
	}
	return cmd
}

func realWake(ctx context.Context, a *app.App) error {
	if err := a.Load(); err != nil {
		return err
	}
	p, err := money.Open(ctx, a.Values)
	if err != nil {
		return err
	}
	defer p.Close()
	if unbooked := p.UnbookedTx(); unbooked != "" {
		a.Log.Warn(unbooked)
	}
	options := p.WakeOptions()
	if a.IsSet(settings.TelegramToken) { // otherwise the steps stay as they were released, each in its place
		options.Before = []wakepurse.Step{phone.Step(a.Values)}
	}
	options.Steps = []wakepurse.Step{board.Step(a.Values), share.StepReading(a.Values, a.Stdin), skillscmd.Step(a), lift.Step(a.Values)}
	return wake(ctx, a, p.Values, p.Purse, options)
}

func sandboxWake(ctx context.Context, a *app.App) error {
	dir := a.State("sandbox", "wake")
	unlock, err := money.FreshSandbox(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()
	a.Printf("SANDBOX: simulated chains and made-up money, no network. Its files are in %s\n", dir)
	v := a.Sandboxed(dir)
	purse, options, err := money.Sandbox(v)
	if err != nil {
		return err
	}
	options.Steps = append(options.Steps, board.SandboxStep(v), share.SandboxStep(v), skills.SandboxStep(v), lift.SandboxStep(v))
	return wake(ctx, a, v, purse, options)
}

func wake(ctx context.Context, a *app.App, v *settings.Values, purse *wakepurse.Purse, options wakepurse.WakeOptions) error {
	options.Progress = func(r wakepurse.StepReport) {
		printStep(ctx, a, purse, r)
		if v.IsSet(settings.EarnTx) { // a script has presented income by the Node scripts' variables
			printForScripts(a, r)
		}
	}
	reports, failures := purse.Wake(ctx, options)
	ran := false
	for i, r := range reports {
		reports[i].Error = app.Explain(r.Err)
		ran = ran || r.Status != wakepurse.StepSkipped
	}
	if !ran {
		a.Printf("Nothing is configured and due. `wakepurse init` writes a config; `wakepurse wake --sandbox` shows a whole wake.\n")
	}
	err := app.Emit(a, struct {
		OK      bool                   `json:"ok"`
		Sandbox bool                   `json:"sandbox"`
		Dir     string                 `json:"dir"`
		Steps   []wakepurse.StepReport `json:"steps"`
	}{failures == nil, v.InSandbox, v.Dir, reports})
	if err == nil && failures != nil {
		return app.ErrReported
	}
	return err
}

func printStep(ctx context.Context, a *app.App, purse *wakepurse.Purse, r wakepurse.StepReport) {
	for _, line := range r.Lines {
		a.Printf("[%s] %s\n", r.Name, line)
	}
	var earned struct {
		Halt    bool          `json:"halt"`
		Verdict guard.Verdict `json:"verdict"`
	}
	if r.Name == "earn" && json.Unmarshal(r.Result, &earned) == nil && earned.Halt {
		moneycmd.WarnOfHalt(ctx, a, purse, earned.Verdict)
	}
	if r.Err != nil {
		a.Warnf("[%s] %s\n", r.Name, app.Explain(r.Err))
	}
}

// printForScripts adds the words by which the Node scripts' callers know of profit and UBI.
func printForScripts(a *app.App, r wakepurse.StepReport) {
	var result struct {
		Profitable bool            `json:"profitable"`
		Payouts    []payout.Report `json:"payouts"`
	}
	_ = json.Unmarshal(r.Result, &result) // the other steps have neither key
	if result.Profitable {
		a.Printf("[%s] GATE-0 MET\n", r.Name)
	}
	for _, paid := range result.Payouts {
		a.Printf("[%s] %s\n", r.Name, describe.PayoutsForScripts(paid)[0])
	}
}
