package lift

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wakepurse/wakepurse/internal/settings"
	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/loop"
	"github.com/wakepurse/wakepurse/skilleval/runner"
	"github.com/wakepurse/wakepurse/skilleval/sources"
)

// RunOptions is what only the command line can ask of a run.
type RunOptions struct {
	Tasks      string   // a folder, in place of the configured one
	Skills     string   // a folder to try as one bundle, in place of the pinned ones
	Command    []string // in place of the configured agent
	Unisolated bool
	DryRun     bool
}

func (o RunOptions) tasksDir(v *settings.Values) string {
	return cmp.Or(o.Tasks, v.Get(settings.LiftTasksDir))
}

// ErrNoRole means that a folder of skills was given with no role to try it for.
var ErrNoRole = errors.New("some tasks name no role, and would run for all ten")

// Runner checks the settings of a run. It leaves empty what a loop.Loop fills in.
func Runner(v *settings.Values, o RunOptions) (r runner.Runner, err error) {
	if o.tasksDir(v) == "" {
		return r, fmt.Errorf("there are no tasks: pass --tasks or set %s; examples/lift/tasks has one for each role", settings.LiftTasksDir)
	}
	if err := v.WithStrays(settings.EnvVars{}).RefuseStrays(settings.LiftMaxCost); err != nil {
		return r, err
	}
	list, err := roles(v)
	if err != nil {
		return r, err
	}
	r.Now, err = clock(v)
	if err != nil {
		return r, err
	}
	r.Model, r.Cycle = v.Get(settings.LiftModel), v.Get(settings.LiftCycle)
	r.Tasks, err = runner.LoadTasks(o.tasksDir(v), append(list, skilleval.DefaultRoles()...))
	if err != nil {
		return r, err
	}
	r.Backend, err = backend(v, o)
	if err != nil {
		return r, err
	}
	r.Trials, err = v.Int(settings.LiftTrials, 1, 1000)
	if err != nil {
		return r, err
	}
	r.Shard, r.Shards, err = shard(v)
	if err != nil {
		return r, err
	}
	r.MaxCost, err = maxCost(v)
	if err != nil {
		return r, err
	}
	r.Price, err = tokenPrice(v)
	return r, err
}

// shard counts from 0, where the setting counts from 1.
func shard(v *settings.Values) (index, of int, err error) {
	var number int
	_, err = fmt.Sscanf(v.Get(settings.LiftShard)+"\n", "%d/%d\n", &number, &of)
	if err != nil || number < 1 || number > of || of > 1000 {
		return 0, 0, fmt.Errorf("%s is %q: set this machine's number, from 1, and how many there are, such as 2/3", settings.LiftShard, v.Get(settings.LiftShard))
	}
	return number - 1, of, nil
}

func maxCost(v *settings.Values) (limit skilleval.Optional[skilleval.USD], err error) {
	if !v.IsSet(settings.LiftMaxCost) {
		return limit, nil
	}
	dollars, err := skilleval.ParseUSD(strings.TrimPrefix(v.Get(settings.LiftMaxCost), "$"))
	if err != nil {
		return limit, fmt.Errorf("%s is %w", settings.LiftMaxCost, err)
	}
	return skilleval.Some(dollars), nil
}

// tokenPrice is nil if none is set.
func tokenPrice(v *settings.Values) (*runner.Price, error) {
	if !v.IsSet(settings.LiftTokenPrice) {
		return nil, nil
	}
	in, out, _ := strings.Cut(strings.ReplaceAll(v.Get(settings.LiftTokenPrice), "$", ""), "/")
	input, badInput := skilleval.ParseUSD(strings.TrimSpace(in))
	output, badOutput := skilleval.ParseUSD(strings.TrimSpace(out))
	if badInput != nil || badOutput != nil {
		return nil, fmt.Errorf("%s is %q: set two prices, such as 1.25/10", settings.LiftTokenPrice, v.Get(settings.LiftTokenPrice))
	}
	return &runner.Price{Input: input, Output: output}, nil
}

// folderBundles gives each of l's roles the skills in dir.
func folderBundles(v *settings.Values, l loop.Loop, dir string) ([]skilleval.Bundle, error) {
	skills, err := sources.ReadSkills(dir)
	if err != nil {
		return nil, err
	}
	if len(skills) == 0 {
		return nil, fmt.Errorf("%s holds no SKILL.md", dir)
	}
	if !v.IsSet(settings.LiftRoles) && slices.ContainsFunc(l.Runner.Tasks, func(t runner.Task) bool { return t.Role == "" }) {
		return nil, ErrNoRole
	}
	var bundles []skilleval.Bundle
	for _, role := range l.Discovery.Roles {
		bundles = append(bundles, skilleval.Bundle{Role: role.Name, Skills: skills})
	}
	return bundles, nil
}
