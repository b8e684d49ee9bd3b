package liftcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakepurse/wakepurse/cmd/wakepurse/internal/app"
	"github.com/wakepurse/wakepurse/internal/disk"
	"github.com/wakepurse/wakepurse/skilleval"
	"github.com/wakepurse/wakepurse/skilleval/results"
)

type input struct {
	path string
	arm  skilleval.Variant
}

func importCommand(a *app.App) *cobra.Command {
	var labels results.Labels
	var arm string
	var baselines, withSkills []string
	cmd := &cobra.Command{
		Use:   "import FOLDER|FILE...",
		Short: "Store the results of BenchFlow or Harbor, or a file of skill_lift rows",
		Long: `Store the results of BenchFlow or Harbor, or a file of rows as "wakepurse lift score"
reads them. Each row needs a run_id, and may be 32 KiB. After a bad row, nothing is stored.

Harbor does not record the arm, so name its folders like with-skills and
without-skills, or pass --baseline and --skill.

The table skill_lift has run_id (the primary key), ts (Unix seconds), agent_role,
repo, task_id, variant, skill_ids (a JSON array, NULL for a baseline), model,
correctness, regressions, latency_ms, input_tokens, output_tokens, cost_usd, failed
and notes. The first row under a run_id stays.`,
		Example: "  wakepurse lift import trials.csv\n  wakepurse lift import --baseline jobs/plain --skill jobs/helped --role tester --skills pytest-tips",
		RunE: func(cmd *cobra.Command, paths []string) error {
			given := skilleval.Variant(strings.ToLower(arm))
			if given != "" && given != skilleval.Baseline && given != skilleval.WithSkill {
				return app.Usagef("--arm is %q: give baseline or skill", arm)
			}
			var inputs []input
			for i, paths := range [][]string{paths, baselines, withSkills} {
				for _, path := range paths {
					inputs = append(inputs, input{disk.ExpandHome(path), []skilleval.Variant{given, skilleval.Baseline, skilleval.WithSkill}[i]})
				}
			}
			if inputs == nil {
				return app.Usagef("name a folder of results, or a file of rows")
			}
			result, err := jobs(a).Import(cmd.Context(), func(add func(skilleval.Trial) error) error {
				for _, in := range inputs {
					if err := in.read(cmd.Context(), a, labels, add); err != nil {
						return err
					}
				}
				return nil
			})
			if err != nil {
				return err
			}
			a.Printf("Read %d trials: %d new, %d already stored. %d were lost to infrastructure errors and count only against coverage.\n", result.Read, result.Imported, result.Already, result.Lost)
			return app.Emit(a, result)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&labels.Role, "roles", "", "the role that these trials were for (default: the agent's name)")
	flags.StringVar(&labels.Repo, "repo", "", "the repository of the tasks")
	flags.StringVar(&labels.Model, "model", "", "the model, in place of the recorded one")
	flags.StringSliceVar(&labels.SkillIDs, "skills", nil, "IDs of the skills that the skill arm had")
	flags.StringVar(&arm, "arm", "", "baseline or skill, for Harbor results whose folder does not say")
	flags.StringArrayVar(&baselines, "baseline", nil, "a folder of results without skills")
	flags.StringArrayVar(&withSkills, "skill", nil, "a folder of results with skills")
	return cmd
}

// read gives add the trials of one input, with the owner's labels.
func (in input) read(ctx context.Context, a *app.App, labels results.Labels, add func(skilleval.Trial) error) error {
	empty := true
	label := func(t skilleval.Trial) error {
		empty = false
		t.Role = cmp.Or(labels.Role, t.Role)
		t.Repo = cmp.Or(labels.Repo, t.Repo)
		t.Model = cmp.Or(labels.Model, t.Model)
		return add(t)
	}
	var err error
	if info, missing := os.Stat(in.path); missing == nil && info.IsDir() {
		labels.Variant = in.arm
		err = results.ReadFolder(in.path, labels, label)
	} else {
		err = readRows(ctx, a, in.path, label)
	}
	switch {
	case errors.Is(err, results.ErrNoArm):
		return fmt.Errorf("%w: give the folders as --baseline DIR and --skill DIR", err)
	case err == nil && empty:
		return fmt.Errorf("%s holds no trial: expected rows, or folders with a result.json", in.path)
	}
	return err
}
