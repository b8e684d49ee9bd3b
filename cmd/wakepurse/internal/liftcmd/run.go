package liftcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/runner"
	"github.com/wakepurse/wakepurse/skilleval/sources"
)

// runOptions is what only the command line can ask of a run.
type runOptions struct {
	tasks, skills      string
	command            []string
	unisolated, dryRun bool
}

const noCostFix = "if it reports tokens, pass --token-price INPUT/OUTPUT in dollars a million; otherwise set no cap"

type runResult struct {
	runner.Result
	Remaining int        `json:"remaining"`
	D1        *exchanged `json:"d1,omitzero"`
	Error     string     `json:"error,omitempty"`
}

func runFlags(a *app.App, cmd *cobra.Command, o *runOptions) {
	cmd.Flags().BoolVar(&o.unisolated, "no-isolation", false, "run without bubblewrap: the agent and its skills can then read your keys and the verifier")
	bind(a, cmd, settings.LiftTasksDir, settings.LiftRoles, settings.LiftMaxSkills, settings.LiftLockPath, settings.LiftBackendName, settings.LiftAgentName, settings.LiftAgentCommand, settings.LiftModel, settings.LiftProvider, settings.LiftTrials, settings.LiftTimeout, settings.LiftMaxCost, settings.LiftTokenPrice, settings.LiftCycle, settings.LiftShard, settings.LiftPassEnv, settings.LiftMounts, settings.LiftHomeTemplate, settings.LiftOffline)
}

func runCommand(a *app.App) *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run [TASKS] [-- PROGRAM ARGS...]",
		Short: "Run each task without and with each bundle, going on from where the last run stopped",
		RunE: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, o.command = args[:dash], args[dash:]
			}
			if len(args) > 1 {
				return app.Usagef("name one folder of tasks; an agent's command goes after --")
			}
			o.tasks = strings.Join(args, "")
			result, err := run(cmd.Context(), a, o)
			if err != nil && result.Ran == 0 {
				return err
			}
			return errors.Join(err, app.Emit(a, result))
		},
	}
	runFlags(a, cmd, &o)
	cmd.Flags().StringVar(&o.skills, "skills", "", "a folder of skills to try as one bundle, in place of the lock file's")
	cmd.Flags().BoolVarP(&o.dryRun, "dry-run", "n", false, "count the trials, and run none")
	return cmd
}

// newRunner checks the settings. It leaves Store and Bundles empty.
func newRunner(a *app.App, o runOptions) (r runner.Runner, err error) {
	dir := cmp.Or(o.tasks, a.Get(settings.LiftTasksDir))
	if dir == "" {
		return r, fmt.Errorf("there are no tasks: pass --tasks or set %s; examples/lift/tasks has one for each role", settings.LiftTasksDir)
	}
	list, err := roles(a)
	if err != nil {
		return r, err
	}
	zone, err := location(a)
	if err != nil {
		return r, err
	}
	r = runner.Runner{Dir: a.State("lift", "run"), Cycle: a.Get(settings.LiftCycle), Now: func() time.Time { return a.Now().In(zone) }, Clean: a.Clean}
	if r.Tasks, err = runner.LoadTasks(dir, append(list, skilleval.DefaultRoles()...)); err != nil {
		return r, err
	}
	if r.Backend, err = backend(a, o.command, o.unisolated); err != nil {
		return r, err
	}
	if local, ok := r.Backend.(runner.Local); ok {
		local.Hidden = append(local.Hidden, dir, o.skills)
		if info, err := os.Stat(o.skills); err == nil && !info.IsDir() {
			local.Hidden = append(local.Hidden, filepath.Dir(o.skills))
		}
		r.Backend = local
	}
	// With no model named, the agent's name keeps two agents' trials from being paired.
	r.Model = cmp.Or(a.Get(settings.LiftModel), r.Backend.Name())
	if r.Trials, err = a.Int(settings.LiftTrials, 1, 1000); err != nil {
		return r, err
	}
	if _, err := fmt.Sscanf(a.Get(settings.LiftShard)+"\n", "%d/%d\n", &r.Shard, &r.Shards); err != nil || r.Shard < 1 || r.Shard > r.Shards || r.Shards > 1000 {
		return r, fmt.Errorf("%s is %q: set this machine's number, from 1, and how many there are, such as 2/3", settings.LiftShard, a.Get(settings.LiftShard))
	}
	r.Shard--
	if r.MaxCost.Known = a.IsSet(settings.LiftMaxCost); r.MaxCost.Known {
		if r.MaxCost.Value, err = skilleval.ParseUSD(strings.TrimPrefix(a.Get(settings.LiftMaxCost), "$")); err != nil {
			return r, fmt.Errorf("%s is %w", settings.LiftMaxCost, err)
		}
	}
	if a.IsSet(settings.LiftTokenPrice) {
		in, out, _ := strings.Cut(strings.ReplaceAll(a.Get(settings.LiftTokenPrice), "$", ""), "/")
		input, err1 := skilleval.ParseUSD(strings.TrimSpace(in))
		output, err2 := skilleval.ParseUSD(strings.TrimSpace(out))
		if errors.Join(err1, err2) != nil {
			return r, fmt.Errorf("%s is %q: set two prices, such as 1.25/10", settings.LiftTokenPrice, a.Get(settings.LiftTokenPrice))
		}
		r.Price = &runner.Price{Input: input, Output: output}
	}
	return r, nil
}

// bundles is what a run tries: a folder of skills for each role with a task, or the lock file's.
func bundles(a *app.App, dir string, tasks []runner.Task) (list []skilleval.Bundle, err error) {
	wanted, err := roles(a)
	if err != nil {
		return nil, err
	}
	limit, err := skillCap(a)
	if err != nil {
		return nil, err
	}
	if dir != "" {
		skills, err := sources.ReadSkills(dir)
		if err != nil || len(skills) == 0 {
			return nil, cmp.Or(err, fmt.Errorf("%s holds no SKILL.md", dir))
		}
		if !a.IsSet(settings.LiftRoles) && slices.ContainsFunc(tasks, func(t runner.Task) bool { return t.Role == "" }) {
			return nil, app.Usagef("some tasks name no role, and would run for all ten: say which with --role")
		}
		for _, role := range wanted {
			list = append(list, skilleval.Bundle{Role: role.Name, Skills: skills})
		}
	} else {
		pinned, err := library(a).Pinned()
		if err != nil || pinned == nil {
			return nil, cmp.Or(err, errors.New("no bundle is pinned: run `wakepurse lift discover`, or pass --skills FOLDER"))
		}
		for _, p := range pinned {
			if slices.ContainsFunc(wanted, func(r skilleval.Role) bool { return r.Name == p.Role }) {
				b, err := library(a).Bundle(p)
				if err != nil {
					return nil, err
				}
				list = append(list, b)
			}
		}
	}
	for _, b := range list {
		if err := b.Check(limit); err != nil {
			return nil, fmt.Errorf("%w: see %s", err, settings.LiftMaxSkills)
		}
		for _, s := range b.Skills {
			if err := s.Loadable(); err != nil {
				return nil, fmt.Errorf("the skill %s: %w", s.Name(), err)
			}
		}
	}
	return list, nil
}

func run(ctx context.Context, a *app.App, o runOptions) (result runResult, err error) {
	r, err := newRunner(a, o)
	if err != nil {
		return result, err
	}
	if r.Bundles, err = bundles(a, o.skills, r.Tasks); err != nil {
		return result, err
	}
	s, err := openStores(ctx, a)
	if err != nil {
		return result, err
	}
	defer s.Close()
	r.Store, r.Progress = s, progress(a)
	if r.MaxCost.Known {
		a.Warnf("The cost cap is $%s a day. A cost is known only once it is spent, so one trial can pass it; for a hard limit, set one on the model's key.\n", r.MaxCost.Value)
	}
	if o.dryRun {
		result.Result, err = r.Plan(ctx)
	} else {
		result.D1 = s.exchange(ctx, a, true) // another machine may have done some
		if result.Result, err = r.Run(ctx); result.Ran > 0 && ctx.Err() == nil {
			result.D1 = s.exchange(ctx, a, false)
		}
	}
	result.Remaining = result.Result.Remaining()
	switch {
	case errors.Is(err, runner.ErrNoSandbox):
		err = fmt.Errorf("%w; install it, or pass --no-isolation to let the agent see all that you can", err)
	case errors.Is(err, runner.ErrNoCost):
		err = fmt.Errorf("%w: %s", err, noCostFix)
	case err == nil && result.Lost > 0 && result.Lost == result.Ran:
		err = fmt.Errorf("every trial was lost, the last to %s", result.LastLoss)
	}
	if err != nil {
		if result.Error = err.Error(); result.Ran == 0 {
			return result, err
		}
	}
	a.Printf("%d trials planned: %d done before, %d run now (%d failed, %d lost), %d given up, %d left. Cost $%s.\n",
		result.Planned, result.Done, result.Ran, result.Failed, result.Lost, result.GivenUp, result.Remaining, result.Cost)
	if result.Planned == 0 {
		a.Warnf("warning: no task of this shard is for a role that has a bundle\n")
	}
	if result.NoCost {
		result.Stopped += ": " + noCostFix
	}
	if result.Stopped != "" {
		a.Warnf("Stopped: %s.\n", result.Stopped)
	}
	if result.Unpriced > 0 {
		a.Warnf("warning: %d of these trials reported no cost; the cap counts each as the day's dearest, which may be too little\n", result.Unpriced)
	}
	if result.OverCap > 0 {
		a.Warnf("warning: the cost cap was passed by $%s\n", result.OverCap)
	}
	return result, err
}

// progress draws a bar on a terminal, and writes a line for each trial to a log.
func progress(a *app.App) func(skilleval.Trial, int) {
	var bar *progressbar.ProgressBar
	done := 0
	return func(t skilleval.Trial, total int) {
		done++
		what := safetext.Line(fmt.Sprintf("%s %s %s", t.Role, t.Task, t.Variant))
		if f, ok := a.Stderr.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
			if bar == nil {
				bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(f), progressbar.OptionShowCount(), progressbar.OptionSetWidth(20),
					progressbar.OptionOnCompletion(func() { a.Warnf("\n") }))
			}
			bar.Describe(safetext.Clip(what, 40))
			_ = bar.Add(1) // a bar that cannot be drawn must not stop the run
			return
		}
		a.Warnf("[%d/%d] %s: %s\n", done, total, what, cmp.Or(safetext.Line(t.Notes), fmt.Sprint(t.Correctness.Value)))
	}
}
